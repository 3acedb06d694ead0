//! Rules that excuse what is already known: failures, and new needs of a toolchain.

mod fields;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use fields::{Globs, OneOrMany, Reason, VersionRange, version_in};

use crate::kind::Kind;
use crate::yaml;

/// Says that some trials fail, how, and why.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailure {
    #[serde(default = "Globs::any")]
    pub target: Globs,
    #[serde(default = "Globs::any")]
    pub toolchain: Globs,
    #[serde(default = "Globs::any")]
    pub symbol: Globs,
    pub kind: OneOrMany<Kind>,
    pub reason: Reason,
    pub compiler_version: Option<VersionRange>,
    pub emulator_version: Option<VersionRange>,
    /// The file that holds the rule, for the message that asks to remove it.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

/// The trial that a [`KnownFailure`] is held against.
#[derive(Clone, Copy, Debug)]
pub struct TrialFacts<'a> {
    pub target: &'a str,
    pub toolchain: &'a str,
    pub symbol: &'a str,
    pub compiler_version: &'a str,
    pub emulator_version: &'a str,
}

impl KnownFailure {
    /// Reads the file that `--known-failures` names.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            #[serde(rename = "format")]
            _format: yaml::Format,
            known_failures: Vec<KnownFailure>,
        }

        let File { known_failures, .. } = yaml::read(path)?;
        Ok(known_failures.into_iter().map(|rule| rule.in_file(path)).collect())
    }

    pub fn in_file(self, path: &Path) -> Self {
        Self { file: Some(path.into()), ..self }
    }

    /// Whether the rule expects this trial to fail. An unknown version is in no range.
    pub fn covers(&self, trial: TrialFacts) -> bool {
        let within = |range: &Option<VersionRange>, version| {
            range.as_ref().is_none_or(|range| range.contains(version))
        };
        self.target.matches(trial.target)
            && self.toolchain.matches(trial.toolchain)
            && self.symbol.matches(trial.symbol)
            && within(&self.compiler_version, trial.compiler_version)
            && within(&self.emulator_version, trial.emulator_version)
    }
}

impl fmt::Display for KnownFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { target, toolchain, symbol, kind, .. } = self;
        write!(formatter, "target {target}, toolchain {toolchain}, symbol {symbol}, kind {kind}")?;
        if let Some(range) = &self.compiler_version {
            write!(formatter, ", compiler {range}")?;
        }
        if let Some(range) = &self.emulator_version {
            write!(formatter, ", emulator {range}")?;
        }
        self.file.iter().try_for_each(|file| write!(formatter, " (in {})", file.display()))
    }
}

/// What a toolchain may start to need on some targets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    #[serde(default = "Globs::any")]
    pub target: Globs,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relocation_types: Option<Globs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub support_symbols: Option<Globs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imports: Option<Globs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sections: Option<Globs>,
    pub reason: Reason,
}
