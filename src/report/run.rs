//! A whole run: its settings, its tools and its trials.

use std::collections::HashSet;
use std::fmt;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Status, Trial};
use crate::kind::Kind;
use crate::rules::{Accepted, KnownFailure, TrialFacts, version_in};

/// The version of report.json that is written and read.
pub const FORMAT: u32 = 1;

/// The content of report.json.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// The version of the program that ran the trials.
    #[serde(default)]
    pub stencilcheck: String,
    /// When the run ended, in seconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished: Option<u64>,
    #[serde(flatten)]
    pub settings: Settings,
    /// `--min-coverage`, in percent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_coverage: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The suite's accepted changes, kept here so that `compare` needs only two reports.
    #[serde(default)]
    pub accepted: Vec<Accepted>,
    #[serde(default)]
    pub builds: Vec<Build>,
    pub trials: Vec<Trial>,
    /// Of a run: the functions without a case, as an audit sees them. They do not decide its verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<Trial>,
}

impl Report {
    /// Orders builds and trials by name, so that a report never depends on workers or shards.
    pub fn new(settings: Settings, mut builds: Vec<Build>, mut trials: Vec<Trial>) -> Self {
        builds.sort_by_cached_key(Build::name);
        let selected: HashSet<_> = trials.iter().map(Trial::name).collect();
        for build in &mut builds {
            let name = build.name();
            build.not_selected.retain(|symbol| !selected.contains(&format!("{name}::{symbol}")));
            for names in [&mut build.not_defined, &mut build.without_case, &mut build.not_selected]
            {
                names.sort();
                names.dedup();
            }
        }
        trials.sort_by_cached_key(Trial::name);
        let (read, trials) = trials.into_iter().partition(|it| it.only_read && !settings.audit);
        let stencilcheck = env!("CARGO_PKG_VERSION").into();
        Self {
            format: FORMAT,
            stencilcheck,
            settings,
            finished: None,
            min_coverage: None,
            shard: None,
            accepted: vec![],
            builds,
            trials,
            read,
        }
    }

    /// Its trials, and what a run only read.
    pub(super) fn all(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().chain(&self.read)
    }

    pub fn count(&self, status: Status) -> usize {
        self.trials.iter().filter(|trial| trial.status == status).count()
    }

    /// Whether no trial failed. Where all were skipped, that is no answer.
    pub fn conforms(&self) -> Result<bool> {
        let mut reasons = self.trials.iter().filter_map(|trial| trial.reason.as_ref()).unique();
        ensure!(
            self.count(Status::Skip) < self.trials.len(),
            "nothing ran: {}",
            reasons.join("\n")
        );
        Ok(self.count(Status::Fail) == 0)
    }

    /// For each build that compiled something, a line with all its flags.
    pub fn flags(&self) -> String {
        let line = |build: &Build| {
            let flags = build.compiler.as_ref()?.arguments.iter().map(|flag| quoted(flag));
            Some(format!("Flags of {}: {}\n", build.name(), flags.format(" ")))
        };
        self.builds.iter().filter_map(line).collect()
    }

    pub fn build(&self, target: &str, toolchain: &str) -> Option<&Build> {
        self.builds.iter().find(|build| build.target == target && build.toolchain == toolchain)
    }
}

/// As a shell takes it. shlex alone would quote every `-march=...`.
fn quoted(flag: &str) -> String {
    let is_plain = flag.chars().all(|it| it.is_ascii_alphanumeric() || "-_=+,./:".contains(it));
    shlex::try_quote(flag).ok().filter(|_| !is_plain).map_or(flag.into(), Into::into)
}

/// The options that decide which inputs a case gets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Whether there are none, since all functions are only read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub audit: bool,
    pub seed: u64,
    /// Inputs per trial.
    #[serde(default)]
    pub cases: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exhaustive: bool,
    /// `--size`, as `N` or `LO..HI`.
    pub size: Option<String>,
    /// `--class`; empty for all classes.
    #[serde(default)]
    pub classes: Vec<String>,
}

impl fmt::Display for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.audit {
            return formatter.write_str("audit");
        }
        write!(formatter, "--seed {} --cases {}", self.seed, self.cases)?;
        formatter.write_str(if self.exhaustive { " --exhaustive" } else { "" })?;
        self.size.iter().try_for_each(|size| write!(formatter, " --size {size}"))?;
        self.classes.iter().try_for_each(|class| write!(formatter, " --class {class}"))
    }
}

/// Which slice of a selection a run holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// Counted from 1.
    pub index: usize,
    pub count: usize,
    /// The number of trials in all slices together.
    pub total: usize,
    /// A hash of those trials' names.
    pub selection: String,
    /// The options that chose and built the code under test; all slices must agree on them.
    pub options: Vec<String>,
}

impl Shard {
    /// `names` are those of the whole selection, in any order, as [`Trial::name`] gives them.
    pub fn new(
        index: usize,
        count: usize,
        names: impl IntoIterator<Item = String>,
        options: Vec<String>,
    ) -> Self {
        let names = names.into_iter().sorted().collect_vec();
        let selection = blake3::hash(names.join("\n").as_bytes()).to_hex()[..32].into();
        Self { index, count, total: names.len(), selection, options }
    }
}

/// How the code of one target and toolchain was built and run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Build {
    pub target: String,
    pub toolchain: String,
    /// Absent for prebuilt objects, and when it was missing.
    pub compiler: Option<Tool>,
    pub emulator: Option<Tool>,
    /// All the code under test, whichever trials were selected.
    pub objects: Vec<ObjectFile>,
    /// The names of the checks that this target gets.
    pub checks: Vec<String>,
    /// Those that it would get too, with the tracer.
    pub missing_checks: Vec<String>,
    /// Symbols that have a case, but that the code under test does not define.
    pub not_defined: Vec<String>,
    /// Functions that the code under test defines, but that have no case.
    pub without_case: Vec<String>,
    /// Functions that have a case, but no trial in this report. [`Report::new`] takes out those
    /// that have one.
    pub not_selected: Vec<String>,
}

impl Build {
    pub fn name(&self) -> String {
        format!("{}::{}", self.target, self.toolchain)
    }

    /// The kinds of failure that the rules expect of this symbol.
    pub fn known_kinds(&self, rules: &[KnownFailure], symbol: &str) -> Vec<Kind> {
        let rules = self.rules_for(rules, symbol);
        rules.iter().flat_map(|rule| rule.kind.iter().copied()).unique().collect()
    }

    pub(super) fn rules_for<'a>(
        &self,
        rules: &'a [KnownFailure],
        symbol: &str,
    ) -> Vec<&'a KnownFailure> {
        let trial = TrialFacts {
            target: &self.target,
            toolchain: &self.toolchain,
            symbol,
            compiler_version: self.compiler_version(),
            emulator_version: self.emulator_version(),
        };
        rules.iter().filter(|rule| rule.covers(trial)).collect()
    }

    pub(super) fn compiler_version(&self) -> &str {
        self.compiler.as_ref().map_or("none", |tool| &tool.version)
    }

    pub(super) fn emulator_version(&self) -> &str {
        self.emulator.as_ref().map_or("none", |tool| &tool.version)
    }

    /// The checks that it gets, and the other does not.
    pub(super) fn checks_beyond(&self, other: &Self) -> Vec<&str> {
        self.checks.iter().filter(|check| !other.checks.contains(check)).map(|it| &**it).collect()
    }

    pub(super) fn has_same_code(&self, other: &Self) -> bool {
        let [own, other] =
            [self, other].map(|build| build.objects.iter().map(|object| &object.hash).sorted());
        own.eq(other)
    }

    /// What built the code: the compiler, or else what the prebuilt objects say of themselves.
    pub fn maker(&self) -> String {
        let comments = self.objects.iter().filter_map(|object| object.comment.as_ref());
        match (&self.compiler, comments.unique().join("; ").as_str()) {
            (Some(compiler), _) => compiler.to_string(),
            (None, "") => self.toolchain.clone(),
            (None, comments) => format!("{}: {comments}", self.toolchain),
        }
    }
}

/// A compiler or an emulator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tool {
    /// What it is, such as "aarch64-linux-gnu-gcc" or "clang-19 with the TriCore back end".
    pub description: String,
    /// Such as "12.2.0".
    pub version: String,
    /// The version in the tool's own words, with its vendor and build.
    pub banner: String,
    /// A compiler's flags, or an emulator's arguments.
    pub arguments: Vec<String>,
}

impl fmt::Display for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.description, self.version)
    }
}

impl Tool {
    /// `banner` is the first line that the tool prints for `--version`.
    pub fn new(description: &str, banner: &str, arguments: Vec<String>) -> Self {
        let version = version_in(banner).map_or(banner.into(), |version| version.to_string());
        Self { description: description.into(), version, banner: banner.into(), arguments }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ObjectFile {
    pub name: String,
    /// BLAKE3, in hexadecimal.
    pub hash: String,
    /// The `.comment` section, where compilers name themselves.
    pub comment: Option<String>,
}
