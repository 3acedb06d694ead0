//! One target with one toolchain, and the building of its code.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rayon::prelude::*;

use super::Options;
use super::schedule::{Scheduled, Task};
use crate::audit::Auditor;
use crate::build::BuiltCode;
use crate::case::Suite;
use crate::guest::{Conventions, Platform};
use crate::kind::Kind;
use crate::toolchain::{Compiler, Missing, Pair, Program, Tools, Toolset};
use crate::trial::Testbed;

/// The toolchain's name in trials, where no source is compiled.
const PREBUILT: &str = "prebuilt";

pub struct Configuration {
    pub pair: Pair,
    /// As trials name it.
    pub toolchain: String,
    /// Set only under `--skip-missing`.
    pub missing: Option<Missing>,
    /// If so, a shard that only skips its trials builds it too, since `merge` compares the builds.
    pub runs_in_a_shard: bool,
    pub code: Option<Arc<BuiltCode>>,
    /// Absent too where nothing would look at what it reads.
    pub auditor: Option<Auditor>,
    /// Absent too where the code is only built.
    pub testbed: Option<Testbed>,
}

impl Configuration {
    pub fn name(&self) -> String {
        format!("{}::{}", self.pair.target.name, self.toolchain)
    }

    /// A trial of its own. `index` is its place among the configurations.
    pub(super) fn schedule(
        &self,
        index: usize,
        symbol: &str,
        task: Task,
        skip: Option<String>,
    ) -> Scheduled {
        Scheduled {
            name: format!("{}::{symbol}", self.name()),
            skip: self.missing.as_ref().map(ToString::to_string).or(skip),
            symbol: symbol.into(),
            configuration: index,
            task,
            enumerated: None,
        }
    }

    /// Whether an audit would find this kind of fault in the symbol, also if the run reads nothing.
    pub(super) fn has_flaw(&self, symbol: &str, kind: Kind) -> bool {
        let finds = |auditor: &Auditor| {
            auditor.read(symbol).is_some_and(|it| it.code.faults().iter().any(|it| it.kind == kind))
        };
        let anew = || Auditor::new(&self.pair.target, self.code.clone()?).ok();
        self.auditor.as_ref().map_or_else(|| anew().as_ref().is_some_and(finds), finds)
    }

    /// Whether a trial's name can contain the filter, whatever its symbol.
    fn may_match(&self, filter: &str) -> bool {
        let name = self.name();
        let Some((start, _)) = filter.rsplit_once("::") else { return true };
        name.ends_with(start) || format!("{name}::").contains(filter)
    }

    /// The selected configurations, with nothing built yet.
    pub fn select(options: &Options, suite: &Suite) -> Result<Vec<Self>> {
        let catalog = options.selection.catalog()?;
        let targets = catalog.targets().map(|it| it.name.as_str()).collect_vec();
        let toolchains = catalog.toolchains().map(|it| it.name.as_str()).collect_vec();
        suite.check_patterns(&targets, &toolchains)?;

        let is_prebuilt = options.code.is_prebuilt(suite);
        let configuration = |mut pair: Pair| {
            pair.builds_cxx = options.code.has_cxx(suite, &pair);
            let toolchain = if is_prebuilt { PREBUILT.into() } else { pair.toolchain.name.clone() };
            Self {
                pair,
                toolchain,
                missing: None,
                runs_in_a_shard: false,
                code: None,
                auditor: None,
                testbed: None,
            }
        };
        let pairs = options.pairs(&catalog, suite)?;
        let mut configurations =
            pairs.into_iter().map(configuration).unique_by(Self::name).collect_vec();
        // A filter that names a configuration spares the others their tools and their building. Shards
        // are cut before a later filter, so they need every configuration.
        let later = options.later_filter.as_slice();
        for filters in [&options.filters[..], if options.shard.is_none() { later } else { &[] }] {
            let selected = configurations.iter().map(Self::name).join(", ");
            let is_known = |filter: &&String| configurations.iter().any(|it| it.may_match(filter));
            if let Some(filter) = filters.iter().find(|filter| !is_known(filter)) {
                bail!(
                    "no trial's name contains `{filter}`; the names start with {selected}, and \
                     --target and --toolchain select others"
                );
            }
            configurations
                .retain(|it| filters.is_empty() || filters.iter().any(|f| it.may_match(f)));
        }
        if options.skip_missing {
            let pairs =
                configurations.iter().map(|configuration| configuration.pair.clone()).collect_vec();
            let toolsets = tools(options, &pairs)?;
            configurations
                .iter_mut()
                .zip(toolsets)
                .for_each(|(configuration, toolset)| configuration.missing = toolset.err());
        }
        Ok(configurations)
    }

    /// Builds the code that these configurations still lack.
    pub fn build<'a>(
        configurations: impl Iterator<Item = &'a mut Self>,
        options: &Options,
        suite: &Arc<Suite>,
    ) -> Result<()> {
        let configurations =
            configurations.filter(|it| it.code.is_none() && it.missing.is_none()).collect_vec();
        // A wrong path should not wait for an installation.
        for configuration in &configurations {
            options.code.files(suite, &configuration.pair.target.name)?;
        }
        let pairs =
            configurations.iter().map(|configuration| configuration.pair.clone()).collect_vec();
        let toolsets = tools(options, &pairs)?;
        if let Some(missing) = Missing::among(&toolsets) {
            let lacking =
                configurations.iter().zip(&toolsets).filter(|(_, toolset)| toolset.is_err());
            let lacking = lacking
                .map(|(configuration, _)| &configuration.pair.target.name)
                .unique()
                .join(", ");
            bail!("{missing}\nTo go on without {lacking}, see --target and --skip-missing.");
        }
        let conventions = Conventions::load(&options.selection.config)?;
        let built: Vec<Result<()>> = (configurations.into_par_iter().zip(toolsets))
            .map(|(configuration, toolset)| {
                let ((compiler, emulator), target) = (toolset?, configuration.pair.target.clone());
                let toolset = |emulator| Toolset {
                    target: target.clone(),
                    compiler: compiler.clone(),
                    emulator,
                };
                let platform = emulator
                    .map(|it| Platform::new(toolset(it), &conventions, !options.no_trace))
                    .transpose()?;
                let code = BuiltCode::new(
                    &target,
                    &compiler,
                    &configuration.toolchain,
                    suite,
                    &options.code,
                );
                let code = Arc::new(code.with_context(|| configuration.name())?);
                configuration.testbed =
                    platform.map(|it| Testbed::new(it, code.clone())).transpose()?;
                let auditor = options.reads(suite).then(|| Auditor::new(&target, code.clone()));
                configuration.auditor = auditor.transpose()?;
                configuration.code = Some(code);
                Ok(())
            })
            .collect();
        built.into_iter().collect()
    }
}

/// The compiler of each pair, and its emulator if the code is to run.
fn tools(options: &Options, pairs: &[Pair]) -> Result<Vec<Found>> {
    Ok(if options.stops_after_build {
        let compilers = Tools::new(options.selection.install).compilers(pairs)?;
        compilers.into_iter().map(|found| Ok((found?, None))).collect()
    } else {
        let toolsets = options.selection.toolsets(pairs)?;
        toolsets.into_iter().map_ok(|it| (it.compiler, Some(it.emulator))).collect()
    })
}

type Found = Result<(Compiler, Option<Program>), Missing>;
