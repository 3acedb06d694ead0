//! suite.yaml as it is written.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use globset::{Glob, GlobSet};
use indexmap::IndexMap;
use serde::Deserialize;

use super::contract::Supported;
use super::twin::TwinEntry;
use crate::case::file::Table;
use crate::names::unknown;
use crate::rules::{Accepted, KnownFailure, OneOrMany};
use crate::yaml;

/// The functions that compilers call on their own, which a suite may opt in to.
const ALLOWABLE: [&str; 2] = ["memset", "memcpy"];
const MAX_STACK_OFFSET: u64 = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `format` and `sources`")]
pub struct SuiteFile {
    #[serde(rename = "format")]
    _format: yaml::Format,
    #[serde(default)]
    pub targets: Vec<String>,
    #[serde(default)]
    pub sources: Vec<PathBuf>,
    #[serde(default)]
    pub compile_commands: Option<PathBuf>,
    #[serde(default)]
    pub exclude: Vec<Pattern>,
    #[serde(default)]
    pub objects: Vec<PathBuf>,
    #[serde(default)]
    pub libraries: Vec<PathBuf>,
    #[serde(default)]
    pub built_in_cases: Vec<String>,
    #[serde(default)]
    pub build: Vec<BuildRule>,
    #[serde(default)]
    pub twin: Option<TwinEntry>,
    #[serde(default)]
    pub strict_flags: Vec<String>,
    #[serde(default)]
    pub convention: Option<String>,
    #[serde(default)]
    pub stack_offset: IndexMap<Pattern, u64>,
    #[serde(default)]
    pub allow: Vec<String>,
    #[serde(default)]
    pub entry: Option<String>,
    #[serde(default)]
    pub holes: Vec<Pattern>,
    #[serde(default)]
    pub continuations: Vec<Pattern>,
    #[serde(default)]
    pub externs: Vec<Pattern>,
    #[serde(default)]
    pub reserved_registers: IndexMap<Pattern, OneOrMany<String>>,
    #[serde(default)]
    pub supported: Vec<Supported>,
    #[serde(default)]
    pub known_failures: Vec<KnownFailure>,
    #[serde(default)]
    pub accept: Vec<Accepted>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a map with keys such as `target` and `flags`")]
pub struct BuildRule {
    pub target: Option<OneOrMany<Pattern>>,
    pub toolchain: Option<OneOrMany<Pattern>>,
    pub base_flags: Option<Vec<String>>,
    pub flags: Vec<String>,
    pub includes: Vec<String>,
    pub defines: Table<Option<String>>,
}

/// One glob.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Glob);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Glob::new(&text).map(Self)
    }
}

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        self.0.compile_matcher().is_match(name)
    }

    /// No patterns at all select every name.
    pub fn selects(patterns: &Option<OneOrMany<Self>>, name: &str) -> bool {
        patterns.as_ref().is_none_or(|patterns| patterns.iter().any(|it| it.matches(name)))
    }

    pub fn set<'a>(patterns: impl IntoIterator<Item = &'a Self>) -> Result<GlobSet> {
        Ok(GlobSet::new(patterns.into_iter().map(|pattern| &pattern.0))?)
    }

    pub fn check(&self, what: &str, names: &[&str]) -> Result<()> {
        ensure!(names.iter().any(|name| self.matches(name)), unknown(what, self.0.glob(), names));
        Ok(())
    }
}

/// The text of each define. Read as an `Option`, `NULL` and `~` would be no value at all; read as
/// text, no value would be `""`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Spelling {
    build: Vec<Spelling>,
    twin: Option<Box<Spelling>>,
    defines: Table,
}

impl SuiteFile {
    pub fn read(path: &Path) -> Result<Self> {
        let (mut file, spelling): (Self, Spelling) = (yaml::read(path)?, yaml::read(path)?);
        let twin = file.twin.as_mut().map(|it| &mut it.defines).zip(spelling.twin.map(|it| *it));
        let rules = file.build.iter_mut().map(|it| &mut it.defines).zip(spelling.build);
        for (defines, spelling) in rules.chain(twin) {
            let written = spelling.defines.into_iter().filter(|(_, text)| !text.is_empty());
            defines.extend(written.map(|(name, text)| (name, Some(text))));
        }
        Ok(file)
    }

    pub fn check(&self) -> Result<()> {
        if let Some(name) = self.allow.iter().find(|name| !ALLOWABLE.contains(&name.as_str())) {
            bail!(
                "`allow`: {}; others come from `libraries`",
                unknown("function", name, ALLOWABLE)
            );
        }
        // Without a plain space after it, YAML takes the colon for a part of the name.
        let defines = self.build.iter().map(|rule| &rule.defines);
        let mut defined =
            defines.chain(self.twin.iter().map(|it| &it.defines)).flat_map(Table::keys);
        if let Some(name) = defined.find(|name| name.contains(':')) {
            bail!("`defines`: `{name}` is no name; put a plain space after the colon");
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
