//! The code that a suite's twins are built from.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Suite;
use super::file::BuildRule;
use crate::case::file::Table;

/// `twin` in suite.yaml.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a map with keys such as `sources` and `defines`"
)]
pub struct TwinEntry {
    sources: Vec<PathBuf>,
    includes: Vec<String>,
    pub defines: Table<Option<String>>,
    flags: Vec<String>,
}

impl Suite {
    /// The suite whose code is the twins'.
    pub(crate) fn twin(&self) -> Result<Self> {
        // A rule for some targets chooses their own variant of the code, which is not the plain one.
        let is_general = |rule: &&BuildRule| {
            rule.target.as_ref().is_none_or(|patterns| patterns.iter().any(|it| it.matches("")))
        };
        let general = self.build.iter().filter(is_general).cloned();
        let mut twin =
            Self { objects: vec![], libraries: vec![], strict_flags: vec![], ..self.clone() };
        match self.twin.clone() {
            None => twin.build = general.map(for_host).chain([exact()]).collect(),
            Some(TwinEntry { sources, includes, defines, flags }) => {
                let own = BuildRule { includes, defines, flags, ..BuildRule::default() };
                let only_includes = |BuildRule { toolchain, includes, .. }| BuildRule {
                    toolchain,
                    includes,
                    ..BuildRule::default()
                };
                twin.build = [exact(), own].into_iter().chain(general.map(only_includes)).collect();
                if !sources.is_empty() {
                    twin.sources = sources.iter().map(|path| self.root.join(path)).collect();
                    (twin.compile_commands, twin.contract.entry) = (None, None);
                    twin.exclude.clear();
                }
            }
        }
        ensure!(
            !twin.sources.is_empty() || twin.compile_commands.is_some(),
            "the suite has no source for it; list `sources` under `twin` in {}",
            self.root.join("suite.yaml").display()
        );
        Ok(twin)
    }
}

/// Without the flags that are for one kind of CPU.
fn for_host(mut rule: BuildRule) -> BuildRule {
    for flags in rule.base_flags.iter_mut().chain([&mut rule.flags]) {
        flags.retain(|flag| !flag.starts_with("-m"));
    }
    rule
}

/// A reference keeps to IEEE 754, even where the code under test need not.
fn exact() -> BuildRule {
    BuildRule { flags: vec!["-fno-fast-math".into()], ..BuildRule::default() }
}
