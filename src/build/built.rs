//! The code under test for one target and toolchain, compiled and linked.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Code;
use super::debug::DebugBuilds;
use super::load::{Loaded, Loader, Refused};
use super::unexported::{MANGLED, Unexported};
use crate::case::{Case, Suite, Symbol};
use crate::kind::{Fault, Kind};
use crate::link::{Graph, Linker, Object, Unit};
use crate::report::{Build, Tool};
use crate::toolchain::{Compiler, Target};

/// The objects of one target and toolchain, and the symbols that have been linked from them.
pub struct BuiltCode {
    /// What reports say about it, but for how it is run.
    pub build: Build,
    /// The sources that did not compile.
    pub refused: Vec<Refused>,
    /// The functions that no case tests.
    pub without_case: Vec<String>,
    pub suite: Arc<Suite>,
    compiler: Compiler,
    linker: Linker,
    lines: DebugBuilds,
    types: DebugBuilds,
    unexported: Unexported,
    slots: FxHashMap<String, Slot>,
}

/// A symbol of the suite, which is linked when it is first needed.
struct Slot {
    case: Arc<Case>,
    symbol: usize,
    linked: OnceLock<Result<LinkedSymbol, String>>,
}

pub struct LinkedSymbol {
    pub case: Arc<Case>,
    pub symbol: Symbol,
    /// Its code with all that it reaches, or why that cannot be had.
    pub unit: Result<Arc<Unit>, Fault>,
}

impl BuiltCode {
    /// `toolchain` is its name in trials.
    pub fn new(
        target: &Target,
        compiler: &Compiler,
        toolchain: &str,
        suite: &Arc<Suite>,
        code: &Code,
    ) -> Result<Self> {
        let loader = Loader::new(target, compiler)?;
        let files = code.files(suite, &target.name)?;
        let jobs = code.jobs(files.sources, suite, &target.name, compiler);
        let Loaded { objects, listed, refused } = loader.code(&jobs, &files.objects, suite)?;

        let slots: FxHashMap<_, _> = (suite.cases.iter())
            .flat_map(|case| (0..case.symbols.len()).map(move |symbol| (case, symbol)))
            .map(|(case, symbol)| {
                let slot = Slot { case: case.clone(), symbol, linked: OnceLock::new() };
                (case.symbols[symbol].name.clone(), slot)
            })
            .collect();
        let without_case = functions_without_case(&objects, suite, |name| slots.contains_key(name));
        let setups: FxHashSet<_> =
            suite.cases.iter().flat_map(|it| it.setup()).map(|it| &it.name).collect();
        // No case can name a function that has C++ linkage.
        let untested =
            without_case.iter().filter(|it| !it.starts_with(MANGLED) && !setups.contains(it));
        let untested = untested.cloned().collect();
        let all_objects = objects.clone();
        let linker = Linker::new(target.isa, objects, loader.libraries(&files.libraries, suite)?)?;
        let contract = suite.contract.clone();
        let linker = linker.with_externs(move |name| contract.is_extern(name));
        let tool = jobs.first().map(|first| {
            // Where sources differ, the flags of any of them.
            let others = jobs.iter().flat_map(|job| &job.flags).unique();
            let others = others.filter(|flag| !first.flags.contains(flag)).cloned().collect_vec();
            let arguments = [compiler.target_flags(), &first.flags, &others].concat();
            anyhow::Ok(Tool::new(compiler.description(), &compiler.version()?, arguments))
        });
        let build = Build {
            target: target.name.clone(),
            toolchain: toolchain.into(),
            compiler: tool.transpose()?,
            objects: listed,
            not_selected: slots.keys().filter(|name| linker.defines(name)).cloned().collect(),
            without_case: untested,
            ..Build::default()
        };
        let mut built = Self {
            build,
            refused,
            without_case,
            suite: suite.clone(),
            compiler: compiler.clone(),
            linker,
            lines: DebugBuilds::new(target.isa, &jobs, "-g1"),
            types: DebugBuilds::new(target.isa, &jobs, "-g"),
            unexported: Unexported::new(all_objects, jobs),
            slots,
        };
        // What the suite's own code lacks either fails or is optional.
        if code.replaces_suite() {
            let absent = built.slots.keys().filter(|name| !built.offers(name));
            built.build.not_defined = absent.cloned().collect();
        }
        Ok(built)
    }

    /// Whether the code defines the symbol, or would if it compiled.
    pub fn offers(&self, symbol: &str) -> bool {
        self.linker.defines(symbol) || self.lost_with(symbol).is_some()
    }

    /// Why a symbol that the code does not offer is missing, if it is `static` or `inline`.
    pub fn why_undefined(&self, symbol: &str) -> Option<String> {
        self.unexported.why_undefined(symbol, &self.compiler)
    }

    /// The source that most likely would define the symbol, had it compiled.
    pub fn lost_with(&self, symbol: &str) -> Option<&Refused> {
        self.refused.iter().find(|source| !self.linker.defines(symbol) && source.mentions(symbol))
    }

    /// The objects that a unit reaches, built again with line information.
    pub fn with_lines(&self, unit: &Unit) -> Vec<Arc<Object>> {
        self.lines.objects(unit, &self.compiler)
    }

    /// Whether the unit's source declares that this function returns a float.
    pub fn returns_float(&self, function: &str, unit: &Unit) -> bool {
        let objects = self.types.objects(unit, &self.compiler);
        objects.iter().any(|object| object.returns_float(function).unwrap_or(false))
    }

    /// All the code, function by function.
    pub fn graph(&self) -> Graph {
        self.linker.graph(&|name| self.suite.is_hole(name))
    }

    /// The case that tests a symbol, and what it says of that.
    pub fn declared(&self, name: &str) -> Option<(&Case, &Symbol)> {
        self.slots.get(name).map(|slot| (&*slot.case, &slot.case.symbols[slot.symbol]))
    }

    /// For a name that [`Self::graph`] lacks.
    pub fn why_no_function(&self, name: &str) -> Result<Fault> {
        let linked = self.link(&Symbol { name: name.into(), ..Symbol::default() })?;
        linked.err().with_context(|| format!("cannot read {name}"))
    }

    /// Refuses a name that stands for several functions.
    pub fn check_unambiguous(&self, name: &str) -> Result<()> {
        self.linker.check_unambiguous(name).with_context(|| self.build.target.clone())
    }

    /// A symbol of the suite.
    pub fn symbol(&self, name: &str) -> Result<&LinkedSymbol> {
        let slot = self.slots.get(name).with_context(|| format!("no case tests `{name}`"))?;
        let linked = slot.linked.get_or_init(|| {
            let linked = self.linked(&slot.case, &slot.case.symbols[slot.symbol]);
            linked.map_err(|error| format!("{error:#}"))
        });
        linked.as_ref().map_err(|error| anyhow!("{}: {error}", self.build.target))
    }

    /// Any function that a case names. It is linked anew each time.
    pub fn linked(&self, case: &Arc<Case>, symbol: &Symbol) -> Result<LinkedSymbol> {
        let unit = self.link(symbol)?.map(Arc::new);
        Ok(LinkedSymbol { case: case.clone(), symbol: symbol.clone(), unit })
    }

    fn link(&self, symbol: &Symbol) -> Result<Result<Unit, Fault>> {
        let is_own = |name: &str| symbol.hole_names().any(|it| it == name);
        let is_hole = |name: &str| is_own(name) || symbol.is_stencil() && self.suite.is_hole(name);
        self.linker.check_unambiguous(&symbol.name)?;
        let unit = match self.linker.defines(&symbol.name) {
            true => self.linker.unit(&symbol.name, &is_hole),
            false => Err(Fault::new(
                Kind::UndefinedSymbol,
                (self.why_undefined(&symbol.name))
                    .unwrap_or(format!("the code under test does not define {}", symbol.name)),
            )),
        };
        Ok(unit.map_err(|fault| {
            // What is missing was most likely in a source that did not compile.
            let shared = self.refused.iter().find(|source| source.is_shared());
            let source = self.lost_with(&symbol.name).or(shared);
            source
                .filter(|_| fault.kind == Kind::UndefinedSymbol)
                .map_or(fault, |it| it.fault.clone())
        }))
    }
}

/// Sorted. Twins are not under test, nor is a function that only stands in for a case's hole.
fn functions_without_case(
    objects: &[Arc<Object>],
    suite: &Suite,
    has_case: impl Fn(&str) -> bool,
) -> Vec<String> {
    let symbols = suite.cases.iter().flat_map(|case| &case.symbols);
    let twins = suite.cases.iter().flat_map(|case| &case.twin).map(|twin| &twin.name);
    let others: FxHashSet<&str> =
        symbols.flat_map(Symbol::hole_names).chain(twins).map(|it| &**it).collect();
    let functions =
        objects.iter().flat_map(|object| object.functions()).filter(|it| !others.contains(it));
    let all = functions.chain(objects.iter().filter_map(|object| object.stencil()));
    all.filter(|name| !has_case(name)).map(Into::into).sorted().dedup().collect()
}
