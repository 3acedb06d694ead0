//! The code under test on one platform.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Code;
use super::load::{Loaded, Refused, libraries};
use super::unexported::Unexported;
use crate::call::{Check, Plan};
use crate::case::{Case, Suite};
use crate::guest::Platform;
use crate::kind::{Fault, Kind};
use crate::link::Linker;
use crate::report::{Build, Tool};
use crate::toolchain::Kit;

/// The objects of one target and toolchain, and the symbols that have been linked from them.
pub struct Rig {
    pub platform: Platform,
    /// What reports say about it.
    pub build: Build,
    /// The sources that did not compile.
    pub refused: Vec<Refused>,
    suite: Arc<Suite>,
    linker: Linker,
    unexported: Unexported,
    slots: FxHashMap<String, Slot>,
}

/// A symbol of the suite, which is linked when it is first needed.
struct Slot {
    case: Arc<Case>,
    symbol: usize,
    plan: OnceLock<Result<Result<Plan, Fault>, String>>,
}

impl Rig {
    /// `toolchain` is its name in trials.
    pub fn new(
        platform: Platform,
        toolchain: &str,
        suite: &Arc<Suite>,
        code: &Code,
    ) -> Result<Self> {
        let Kit { target, compiler, emulator } = &platform.kit;
        let files = code.files(suite, &target.name)?;
        let asked = suite.flags(&target.name, compiler.name());
        let strict = if code.replaces_suite() { &[][..] } else { &suite.strict_flags };
        let flags =
            compiler.flags(asked.base.as_deref(), &[strict, &asked.extra, &code.cflags].concat());

        let Loaded { objects, listed, refused } =
            Loaded::new(&platform, &files, &flags, &suite.root)?;

        let slots: FxHashMap<_, _> = (suite.cases.iter())
            .flat_map(|case| (0..case.symbols.len()).map(move |symbol| (case, symbol)))
            .map(|(case, symbol)| {
                let slot = Slot { case: case.clone(), symbol, plan: OnceLock::new() };
                (case.symbols[symbol].name.clone(), slot)
            })
            .collect();
        let functions = objects.iter().flat_map(|object| object.functions());
        let without_case =
            functions.filter(|name| !slots.contains_key(*name) && !suite.is_hole(name));
        let without_case = without_case.map(Into::into).sorted().collect();
        let unexported = Unexported::new(&objects, &files.sources, &flags);
        let linker =
            Linker::new(target.isa, objects, libraries(&platform, &files.libraries, suite)?)?;
        let checks = Check::ALL.iter().filter(|check| check.covers(target));
        let compiler = (!files.sources.is_empty()).then(|| {
            let arguments = [compiler.target_flags(), &flags].concat();
            anyhow::Ok(Tool::new(compiler.description(), &compiler.version()?, arguments))
        });
        let emulator_name = emulator.path.file_name().unwrap_or_default().to_string_lossy();
        let build = Build {
            target: target.name.clone(),
            toolchain: toolchain.into(),
            compiler: compiler.transpose()?,
            emulator: Some(Tool::new(
                &emulator_name,
                &emulator.version()?,
                target.runner.args.clone(),
            )),
            objects: listed,
            checks: checks.map(|check| check.name.into()).collect(),
            not_defined: vec![],
            not_selected: slots.keys().filter(|name| linker.defines(name)).cloned().collect(),
            without_case,
        };
        let mut rig =
            Self { platform, build, refused, suite: suite.clone(), linker, unexported, slots };
        // What the suite's own code lacks either fails or is optional.
        if code.replaces_suite() {
            let absent = rig.slots.keys().filter(|name| !rig.offers(name));
            rig.build.not_defined = absent.cloned().collect();
        }
        Ok(rig)
    }

    /// Whether the code defines the symbol, or would if it compiled.
    pub fn offers(&self, symbol: &str) -> bool {
        self.linker.defines(symbol) || self.lost_with(symbol).is_some()
    }

    /// Why a symbol that the code does not offer is missing, if it is `static` or `inline`.
    pub fn why_undefined(&self, symbol: &str) -> Option<String> {
        self.unexported.why_undefined(symbol, &self.platform.kit)
    }

    /// The source that most likely would define the symbol, had it compiled.
    pub fn lost_with(&self, symbol: &str) -> Option<&Refused> {
        self.refused.iter().find(|source| !self.linker.defines(symbol) && source.mentions(symbol))
    }

    /// A symbol of the suite, with all that it reaches.
    pub fn plan(&self, symbol: &str) -> Result<Result<&Plan, Fault>> {
        let slot = self.slots.get(symbol).with_context(|| format!("no case tests `{symbol}`"))?;
        match slot.plan.get_or_init(|| self.link(slot).map_err(|error| format!("{error:#}"))) {
            Ok(plan) => Ok(plan.as_ref().map_err(Fault::clone)),
            Err(error) => Err(anyhow!("{}: {error}", self.build.target)),
        }
    }

    fn link(&self, Slot { case, symbol, .. }: &Slot) -> Result<Result<Plan, Fault>> {
        let (symbol, suite) = (&case.symbols[*symbol], &self.suite);
        let is_hole = |name: &str| symbol.is_stencil() && suite.is_hole(name);
        self.linker.check_unambiguous(&symbol.name)?;
        let unit = match self.linker.defines(&symbol.name) {
            true => self.linker.unit(&symbol.name, &is_hole),
            false => Err(Fault::new(
                Kind::UndefinedSymbol,
                (self.why_undefined(&symbol.name))
                    .unwrap_or(format!("the code under test does not define {}", symbol.name)),
            )),
        };
        let unit = match unit {
            Ok(unit) => unit,
            // What is missing was most likely in a source that did not compile.
            Err(fault) if fault.kind == Kind::UndefinedSymbol => {
                let source = self.lost_with(&symbol.name).or(self.refused.first());
                return Ok(Err(source.map_or(fault, |it| it.fault.clone())));
            }
            Err(fault) => return Ok(Err(fault)),
        };
        let symbols = || suite.cases.iter().flat_map(|case| &case.symbols);
        let is_continuation =
            |name: &str| symbols().flat_map(|it| &it.exits).any(|it| it.name == name);
        let stack_offset = suite.stack_offset(&self.build.target);
        Plan::new(&self.platform, (case, symbol), unit.into(), &is_continuation, stack_offset)
            .map(Ok)
    }
}
