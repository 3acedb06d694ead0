//! A suite: a folder with suite.yaml and cases/*.yaml.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use globset::{Glob, GlobMatcher};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::file::Table;
use super::{Case, Symbol, load, unknown};
use crate::rules::{Accepted, KnownFailure, OneOrMany};
use crate::{paths, yaml};

/// The functions that compilers call on their own, which a suite may opt in to.
const ALLOWABLE: [&str; 2] = ["memset", "memcpy"];
const MAX_STACK_OFFSET: u64 = 64;

/// Code to test, how it is built, and its cases.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The folder that holds suite.yaml.
    pub root: PathBuf,
    /// What runs when no target is selected. Empty for the core targets.
    pub targets: Vec<String>,
    /// C files, or folders of them. Here and in the next two, `{target}` is still to be replaced.
    pub sources: Vec<PathBuf>,
    /// Prebuilt objects.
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
    build: Vec<BuildRule>,
    stack_offsets: IndexMap<Pattern, u64>,
    holes: FxHashSet<String>,
}

/// The compiler flags that a suite asks for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildFlags {
    /// Replaces the toolchain's base flags.
    pub base: Option<Vec<String>>,
    /// Flags, includes and defines, which follow the base flags.
    pub extra: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `format` and `sources`")]
struct SuiteFile {
    #[serde(rename = "format")]
    _format: yaml::Format,
    #[serde(default)]
    targets: Vec<String>,
    #[serde(default)]
    sources: Vec<PathBuf>,
    #[serde(default)]
    objects: Vec<PathBuf>,
    #[serde(default)]
    libraries: Vec<PathBuf>,
    #[serde(default)]
    built_in_cases: Vec<Pattern>,
    #[serde(default)]
    build: Vec<BuildRule>,
    #[serde(default)]
    strict_flags: Vec<String>,
    #[serde(default)]
    stack_offset: IndexMap<Pattern, u64>,
    #[serde(default)]
    allow: Vec<String>,
    #[serde(default)]
    known_failures: Vec<KnownFailure>,
    #[serde(default)]
    accept: Vec<Accepted>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a map with keys such as `target` and `flags`")]
struct BuildRule {
    target: Option<OneOrMany<Pattern>>,
    toolchain: Option<OneOrMany<Pattern>>,
    base_flags: Option<Vec<String>>,
    flags: Vec<String>,
    includes: Vec<String>,
    defines: Table<Option<String>>,
}

/// One glob.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Glob);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Glob::new(&text).map(Self)
    }
}

impl Pattern {
    fn matches(&self, name: &str) -> bool {
        self.0.compile_matcher().is_match(name)
    }

    fn check(&self, what: &str, names: &[&str]) -> Result<()> {
        ensure!(names.iter().any(|name| self.matches(name)), unknown(what, self.0.glob(), names));
        Ok(())
    }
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
        let file: SuiteFile = yaml::read(&path)?;
        let place = || format!("in {}", path.display());
        file.check().with_context(place)?;
        let mut cases = read_cases(&root)?;
        cases.extend(built_in_cases(&file.built_in_cases).with_context(place)?);
        ensure!(
            !cases.is_empty(),
            "{} has no cases; add cases/NAME.yaml, or `built_in_cases` to suite.yaml",
            folder.display()
        );
        let holes = check_unique(&cases)?;
        let inside = |paths: Vec<PathBuf>| paths.iter().map(|path| root.join(path)).collect();
        Ok(Self {
            targets: file.targets,
            sources: inside(file.sources),
            objects: inside(file.objects),
            libraries: inside(file.libraries),
            cases: cases.into_iter().map(|filed| filed.case).collect(),
            allow: file.allow,
            strict_flags: file.strict_flags,
            known_failures: file.known_failures.into_iter().map(|it| it.in_file(&path)).collect(),
            accepted: file.accept,
            build: file.build,
            stack_offsets: file.stack_offset,
            holes,
            root,
        })
    }

    /// The flags of every `build` rule that matches, in order.
    pub fn flags(&self, target: &str, toolchain: &str) -> BuildFlags {
        let selects = |patterns: &Option<OneOrMany<Pattern>>, name| {
            patterns.as_ref().is_none_or(|patterns| patterns.iter().any(|it| it.matches(name)))
        };
        let mut flags = BuildFlags::default();
        for rule in &self.build {
            if !selects(&rule.target, target) || !selects(&rule.toolchain, toolchain) {
                continue;
            }
            flags.base = rule.base_flags.clone().or(flags.base);
            flags.extra.extend(rule.flags.iter().cloned());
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

    /// Whether any case has a hole or a continuation of this name.
    pub fn is_hole(&self, name: &str) -> bool {
        self.holes.contains(name)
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
                .chain(self.stack_offsets.keys());
            patterns.try_for_each(|pattern| pattern.check("target", targets))?;
            let mut patterns = rules.flat_map(|rule| rule.toolchain.as_deref()).flatten();
            patterns.try_for_each(|pattern| pattern.check("toolchain", toolchains))
        };
        check().with_context(|| format!("in {}", self.root.join("suite.yaml").display()))
    }
}

impl SuiteFile {
    fn check(&self) -> Result<()> {
        if let Some(name) = self.allow.iter().find(|name| !ALLOWABLE.contains(&name.as_str())) {
            bail!(
                "`allow`: {}; others come from `libraries`",
                unknown("function", name, ALLOWABLE)
            );
        }
        for (Pattern(target), offset) in &self.stack_offset {
            ensure!(
                offset % 4 == 0 && *offset <= MAX_STACK_OFFSET,
                "`stack_offset` of {target} is {offset}; use a multiple of 4 up to {MAX_STACK_OFFSET}"
            );
        }
        Ok(())
    }
}

struct FiledCase {
    case: Arc<Case>,
    file: Arc<Path>,
}

impl std::fmt::Display for FiledCase {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "case `{}` in {}", self.case.name, self.file.display())
    }
}

fn read_cases(root: &Path) -> Result<Vec<FiledCase>> {
    let mut cases = Vec::new();
    for file in yaml::files_in(&root.join("cases"))?.into_iter().map(Arc::<Path>::from) {
        let filed = |case| FiledCase { case, file: file.clone() };
        cases.extend(load::read(&file)?.into_iter().map(filed));
    }
    Ok(cases)
}

/// The built-in cases whose name or family matches a pattern.
fn built_in_cases(patterns: &[Pattern]) -> Result<Vec<FiledCase>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let mut cases = read_cases(&paths::data()?)?;
    let selects = |matcher: &GlobMatcher, FiledCase { case, .. }: &FiledCase| {
        matcher.is_match(&case.name) || matcher.is_match(&case.family)
    };
    let matchers = patterns.iter().map(|pattern| pattern.0.compile_matcher()).collect_vec();
    for matcher in &matchers {
        let families = cases.iter().map(|filed| &filed.case.family).dedup();
        ensure!(
            cases.iter().any(|case| selects(matcher, case)),
            "`built_in_cases`: {}",
            unknown("case or family", matcher.glob().glob(), families)
        );
    }
    cases.retain(|case| matchers.iter().any(|matcher| selects(matcher, case)));
    Ok(cases)
}

/// Checks that each name means one thing, and gives the names of all holes and continuations.
fn check_unique(cases: &[FiledCase]) -> Result<FxHashSet<String>> {
    const FIX: &str = "rename one, or put every variable that varies into the name";
    let mut names = FxHashMap::default();
    let mut symbols = FxHashMap::default();
    for filed in cases {
        if let Some(first) = names.insert(&filed.case.name, filed) {
            bail!("{first} and {filed} have the same name; {FIX}");
        }
        for Symbol { name, .. } in &filed.case.symbols {
            if let Some(first) = symbols.insert(name, filed) {
                bail!("{first} and {filed} both test the symbol `{name}`; {FIX}");
            }
        }
    }
    let mut holes = FxHashSet::default();
    for filed in cases {
        for name in filed.case.symbols.iter().flat_map(Symbol::hole_names) {
            if let Some(owner) = symbols.get(name) {
                bail!("`{name}` is a hole of {filed} and a symbol of {owner}; rename one");
            }
            holes.insert(name.clone());
        }
    }
    Ok(holes)
}
