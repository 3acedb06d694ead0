//! Builds the twins of a run, once for all its targets.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::Schedule;
use crate::build::{BuiltCode, Code};
use crate::case::Case;
use crate::guest::{Conventions, Layout, Platform};
use crate::kind::Fault;
use crate::link::HostLibrary;
use crate::toolchain::{Target, Toolset};
use crate::trial::{Oracle, Testbed, Twin, TwinBuild};

/// They come last. The sections let a twin leave out the rest of its file.
const FLAGS: [&str; 3] = ["-ffp-contract=off", "-ffunction-sections", "-fdata-sections"];
/// In the agent's file, its symbol table follows its code.
const ROOM_FOR_SYMBOLS: u64 = 1 << 16;

impl Schedule {
    /// Gives the case of each of these symbols its twin, if it has one.
    pub(super) fn build_twins<'a>(&self, symbols: impl Iterator<Item = &'a String>) -> Result<()> {
        let mut oracles: Vec<_> =
            symbols.unique().map(|it| self.workload.oracle(it)).try_collect()?;
        oracles.retain(|oracle| oracle.case.twin.is_some());
        let Some(first) = oracles.first() else { return Ok(()) };
        let place = |case: &Case| format!("{case}: cannot build its twin");
        let testbeds = self.workers.install(|| self.twin_testbeds());
        let (plain, flushing) = testbeds.with_context(|| place(&first.case))?;
        for oracle @ Oracle { case, .. } in oracles.into_iter().unique_by(|it| &it.case.name) {
            let symbol = case.twin.as_ref().expect("just selected");
            let linked = plain.code.linked(case, symbol).with_context(|| place(case))?;
            let build = |testbed: &Arc<Testbed>| match testbed.plan_of(&linked)? {
                Ok(plan) => Ok(TwinBuild { testbed: testbed.clone(), plan }),
                Err(Fault { message, .. }) => bail!(
                    "{} {}. Correct the case's `twin`, or give the twin's `sources`, `includes` and \
                     `defines` under `twin` in {}\n{}",
                    place(case),
                    symbol.name,
                    self.workload.suite.root.join("suite.yaml").display(),
                    message.replace("the code under test", "the twin's code")
                ),
            };
            let flushing = flushing.as_ref().map(build).transpose()?;
            oracle.set_twin(Twin::new(build(&plain)?, flushing, self.workload.patience));
        }
        Ok(())
    }

    /// The second flushes subnormals, and is there if a target does.
    fn twin_testbeds(&self) -> Result<(Arc<Testbed>, Option<Arc<Testbed>>)> {
        let selection = &self.options.selection;
        let mut pair = selection.catalog()?.host()?;
        let suite = Arc::new(self.workload.suite.twin()?);
        let mut code = Code { cflags: FLAGS.map(Into::into).into(), ..Code::default() };
        pair.builds_cxx = code.has_cxx(&suite, &pair);
        let toolset = selection.toolsets(&[pair])?.remove(0)?;
        let Toolset { target, compiler, .. } = &toolset;

        let (library, conventions) = (HostLibrary::find()?, Conventions::load(&selection.config)?);
        let table = Layout::new(target).agent.end + ROOM_FOR_SYMBOLS;
        let imports = tempfile::NamedTempFile::new()?;
        if let Some(HostLibrary { functions, .. }) = &library {
            let flags = [format!("-DTABLE={table}"), format!("-DIMPORTS={}", functions.join(","))];
            std::fs::write(&imports, compiler.compile_own(target, "imports.S", &flags)?)?;
            code.libraries.push(imports.path().into());
        }
        let code = Arc::new(BuiltCode::new(target, compiler, compiler.name(), &suite, &code)?);

        let testbed = |agent_flags: &[&str]| {
            let mut target = Target::clone(target);
            target.agent_flags.extend(agent_flags.iter().map(|&flag| flag.into()));
            let toolset = Toolset { target: target.into(), ..toolset.clone() };
            let mut platform = Platform::new(toolset, &conventions, false)?;
            library.iter().try_for_each(|it| it.add_to(&mut platform.agent.executable, table))?;
            Testbed::new(platform, code.clone()).map(Arc::new)
        };
        let flushes = self.configurations.iter().any(|it| it.pair.target.flushes_subnormals);
        Ok((testbed(&[])?, flushes.then(|| testbed(&["-DAGENT_FLUSHES"])).transpose()?))
    }
}
