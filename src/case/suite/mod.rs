//! A suite: a folder with suite.yaml and cases/*.yaml.

mod cases;
mod contract;
mod file;
mod twin;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use self::cases::{built_in_cases, check_unique, read_cases};
use self::contract::Contract;
use self::file::{BuildRule, Pattern, SuiteFile};
use self::twin::TwinEntry;
use super::Case;
use crate::names::unknown;
use crate::paths;
use crate::rules::{Accepted, KnownFailure};

/// Code to test, how it is built, and its cases.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The folder that holds suite.yaml.
    pub root: PathBuf,
    /// What runs when no target is selected. Empty for the core targets.
    pub targets: Vec<String>,
    /// Source files, or folders of them. In all these paths, `{target}` is still to be replaced.
    pub sources: Vec<PathBuf>,
    /// A compile_commands.json, which lists more sources with flags of their own.
    pub compile_commands: Option<PathBuf>,
    /// Globs of the sources to leave out.
    pub exclude: Vec<String>,
    /// Prebuilt objects, and archives of them.
    pub objects: Vec<PathBuf>,
    /// Objects and archives that supply what is still undefined.
    pub libraries: Vec<PathBuf>,
    /// Its own cases in the order of their files, then the built-in ones that it includes.
    pub cases: Vec<Arc<Case>>,
    /// Which of `memset` and `memcpy` the code may call.
    pub allow: Vec<String>,
    /// Flags for the suite's own sources only, such as `-Werror`.
    pub strict_flags: Vec<String>,
    /// Failures that are expected.
    pub known_failures: Vec<KnownFailure>,
    /// What a new toolchain may need without that being a regression.
    pub accepted: Vec<Accepted>,
    /// What its own patcher and runtime offer the code, and ask of it.
    pub contract: Contract,
    build: Vec<BuildRule>,
    twin: Option<TwinEntry>,
    stack_offsets: IndexMap<Pattern, u64>,
    /// Those that its cases name.
    holes: FxHashSet<String>,
    continuations: FxHashSet<String>,
}

/// The compiler flags that a suite asks for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildFlags {
    /// Replaces the toolchain's base flags.
    pub base: Option<Vec<String>>,
    /// Flags, includes and defines, which follow the base flags.
    pub extra: Vec<String>,
}

impl Suite {
    /// Reads and checks the suite in a folder.
    pub fn load(folder: &Path) -> Result<Self> {
        let root = std::path::absolute(folder)?;
        let path = root.join("suite.yaml");
        ensure!(
            path.is_file(),
            "{} is not a suite: it has no suite.yaml; `stencilcheck init DIR` writes one",
            folder.display()
        );
        let file = SuiteFile::read(&path)?;
        let place = || format!("in {}", path.display());
        file.check().with_context(place)?;
        let mut cases = read_cases(&root)?;
        let mut built_in = built_in_cases(&file.built_in_cases).with_context(place)?;
        built_in.retain(|case| cases.iter().all(|own| own.name != case.name));
        cases.extend(built_in);
        let contract = Contract::new(&file).with_context(place)?;
        let holes = check_unique(&cases)?;
        let symbols = cases.iter_mut().flat_map(|it| &mut Arc::make_mut(it).symbols);
        for stencil in symbols.filter(|it| it.is_stencil() && it.convention.is_none()) {
            stencil.convention.clone_from(&file.convention);
        }
        let exits = cases.iter().flat_map(|it| &it.symbols).flat_map(|it| &it.exits);
        let continuations = exits.map(|exit| exit.name.clone()).collect();
        let inside = |paths: Vec<PathBuf>| paths.iter().map(|path| root.join(path)).collect();
        Ok(Self {
            targets: file.targets,
            sources: inside(file.sources),
            compile_commands: file.compile_commands.map(|path| root.join(path)),
            exclude: file.exclude.iter().map(|it| it.0.glob().into()).collect(),
            objects: inside(file.objects),
            libraries: inside(file.libraries),
            cases,
            allow: file.allow,
            strict_flags: paths::anchored(&file.strict_flags, &root),
            known_failures: file.known_failures.into_iter().map(|it| it.in_file(&path)).collect(),
            accepted: file.accept,
            build: file.build,
            twin: file.twin,
            stack_offsets: file.stack_offset,
            holes,
            continuations,
            contract,
            root,
        })
    }

    /// The same suite, with nothing to run.
    pub fn without_cases(&self) -> Self {
        Self { cases: vec![], ..self.clone() }
    }

    /// The flags of every `build` rule that matches, in order.
    pub fn flags(&self, target: &str, toolchain: &str) -> BuildFlags {
        let anchored = |flags: &[String]| {
            let flags: Vec<_> = flags.iter().map(|it| it.replace("{target}", target)).collect();
            paths::anchored(&flags, &self.root)
        };
        let mut flags = BuildFlags::default();
        for rule in &self.build {
            if !Pattern::selects(&rule.target, target)
                || !Pattern::selects(&rule.toolchain, toolchain)
            {
                continue;
            }
            flags.base = rule.base_flags.as_deref().map(anchored).or(flags.base);
            flags.extra.extend(anchored(&rule.flags));
            flags.extra.extend(rule.includes.iter().map(|folder| {
                format!("-I{}", self.root.join(folder.replace("{target}", target)).display())
            }));
            flags.extra.extend(rule.defines.iter().map(|(name, value)| match value {
                Some(value) => format!("-D{name}={value}"),
                None => format!("-D{name}"),
            }));
        }
        flags
    }

    /// The bytes by which the stack pointer at a stencil's entry lies below where the ABI puts it.
    pub fn stack_offset(&self, target: &str) -> u64 {
        let last = self.stack_offsets.iter().rfind(|(pattern, _)| pattern.matches(target));
        last.map_or(0, |(_, &offset)| offset)
    }

    /// Whether suite.yaml or any case has a hole or a continuation of this name. An extern that a
    /// case fills stays an extern for the others.
    pub fn is_hole(&self, name: &str) -> bool {
        self.holes.contains(name) && !self.contract.is_extern(name)
            || self.contract.holes.is_match(name)
            || self.is_continuation(name)
    }

    /// The same for continuations alone.
    pub fn is_continuation(&self, name: &str) -> bool {
        self.continuations.contains(name) || self.contract.continuations.is_match(name)
    }

    /// Refuses a pattern that matches no known name: its settings would silently never apply.
    pub fn check_patterns(&self, targets: &[&str], toolchains: &[&str]) -> Result<()> {
        let check = || {
            let is_known = |name: &&String| *name == "all" || targets.contains(&name.as_str());
            if let Some(name) = self.targets.iter().find(|name| !is_known(name)) {
                bail!("`targets`: {}", unknown("target", name, targets.iter().chain(&["all"])));
            }
            let rules = self.build.iter();
            let mut patterns = rules
                .clone()
                .flat_map(|rule| rule.target.as_deref())
                .flatten()
                .chain(self.stack_offsets.keys())
                .chain(self.contract.target_patterns());
            patterns.try_for_each(|pattern| pattern.check("target", targets))?;
            let mut patterns = rules.flat_map(|rule| rule.toolchain.as_deref()).flatten();
            patterns.try_for_each(|pattern| pattern.check("toolchain", toolchains))
        };
        check().with_context(|| format!("in {}", self.root.join("suite.yaml").display()))
    }
}
