//! The settings of a run. The command line gives them as flags, `cargo test` as variables.

use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::shard::Slice;
use crate::build::Code;
use crate::case::{Class, MAX_SIZE, Suite};
use crate::environment::{INSTALL, is_on};
use crate::toolchain::{Catalog, Missing, Pair, Tools, Toolset};
use crate::{exit, paths};

const MAX_CASES: u64 = 1_000_000_000_000;
const MAX_JOBS: u64 = 1024;

/// Targets and tools.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Targets and tools")]
pub struct Selection {
    /// A target, or `all` [default: the suite's, or the 12 core targets]
    #[arg(long = "target", value_name = "T", value_delimiter = ',')]
    pub targets: Vec<String>,
    /// A toolchain, `all`, or NAME=PATH for another build of one [default: gcc]
    #[arg(long = "toolchain", value_name = "C", value_delimiter = ',')]
    pub toolchains: Vec<String>,
    /// Another QEMU, by a name such as qemu-10 or a folder of its programs; or `native`, this CPU
    #[arg(long, value_name = "NAME|DIR")]
    pub emulator: Option<String>,
    /// A file of your own that adds targets, toolchains or emulators
    #[arg(long, value_name = "FILE")]
    pub config: Vec<PathBuf>,
    /// Fetch missing tools into the cache, without root
    #[arg(long, env = INSTALL, hide_env = true, value_parser = switch)]
    pub install: bool,
}

#[derive(Clone, Debug, clap::Parser)]
pub struct Options {
    /// Only trials whose name, target::toolchain::symbol, contains one of these
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// A suite of your own [default: the built-in one]
    #[arg(long, value_name = "DIR")]
    pub suite: Option<PathBuf>,
    /// Fail if a matching symbol has a case, but no definition
    #[arg(long, value_name = "GLOB")]
    pub require: Vec<String>,
    /// Rules for failures that are expected
    #[arg(long, value_name = "FILE")]
    pub known_failures: Vec<PathBuf>,
    /// Fail a trial whose inputs take less than this share of its branch directions
    #[arg(long, value_name = "PERCENT", value_parser = share)]
    pub min_coverage: Option<f64>,
    /// Inputs per trial
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = cases)]
    pub cases: u64,
    /// Give a case with at most 2^32 inputs every one; the others get --cases
    #[arg(long, conflicts_with = "classes")]
    pub exhaustive: bool,
    /// A number, or `random` to pick and print one
    #[arg(long, value_name = "S", default_value = "1", value_parser = seed)]
    pub seed: u64,
    /// The range of each array length and matrix dimension
    #[arg(long, value_name = "N|LO..HI", value_parser = size)]
    pub size: Option<RangeInclusive<usize>>,
    /// Only inputs of this class, such as ordinary, exact, wide or special
    #[arg(long = "class", value_name = "NAME", value_delimiter = ',', hide_possible_values = true)]
    pub classes: Vec<Class>,
    /// CPU time after which a small call is a hang
    #[arg(long, value_name = "SECONDS", default_value = "0.5", value_parser = timeout)]
    pub timeout: Duration,
    /// Workers [default: one for each CPU]
    #[arg(long, short, value_name = "N", value_parser = jobs)]
    pub jobs: Option<usize>,
    /// Only slice I of N, counted from 1; `merge` joins them
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Slice>,
    /// Write report.json, junit.xml, index.html and the failing inputs here
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Leave out the tracer and all its checks, which cost most on huge inputs
    #[arg(long)]
    pub no_trace: bool,
    /// Skip the trials whose tools are missing, instead of stopping
    #[arg(long)]
    pub skip_missing: bool,
    /// A filter that the front applies itself. What cannot match it need not be built.
    #[arg(skip)]
    pub later_filter: Option<String>,
    /// The code will not run, so no emulator is needed.
    #[arg(skip)]
    pub stops_after_build: bool,
    /// Every function is a trial, which only reads it.
    #[arg(skip)]
    pub audits: bool,
    /// The report goes to a comparison, for which functions without a case are enough.
    #[arg(skip)]
    pub is_compared: bool,
    #[command(flatten)]
    pub code: Code,
    #[command(flatten)]
    pub selection: Selection,
}

impl Options {
    pub fn for_audit(self) -> Self {
        Self { audits: true, stops_after_build: true, cases: 0, exhaustive: false, ..self }
    }

    /// Whether anything will look at what reading the code shows.
    pub(super) fn reads(&self, suite: &Suite) -> bool {
        self.audits || self.is_compared || self.out.is_some() || suite.contract.has_demands()
    }

    pub fn load_suite(&self) -> Result<Suite> {
        Suite::load(&self.suite.clone().map_or_else(paths::data, Ok)?)
    }

    /// Like the core targets, a suite's own are left out where the tools cannot serve them.
    pub fn pairs(&self, catalog: &Catalog, suite: &Suite) -> Result<Vec<Pair>> {
        let Selection { targets, toolchains, .. } = &self.selection;
        if !targets.is_empty() || suite.targets.is_empty() {
            return self.selection.pairs(catalog);
        }
        let mut pairs = catalog.select(&["all".into()], toolchains)?;
        pairs.retain(|pair| suite.targets.iter().any(|it| it == "all" || *it == pair.target.name));
        ensure!(
            !pairs.is_empty(),
            "none of the suite's `targets` goes with this toolchain and emulator; see --target"
        );
        Ok(pairs)
    }
}

impl Default for Options {
    fn default() -> Self {
        clap::Parser::parse_from(["stencilcheck"])
    }
}

impl Selection {
    pub fn catalog(&self) -> Result<Catalog> {
        let mut catalog = Catalog::load(&self.config)?;
        if let Some(emulator) = &self.emulator {
            catalog.use_emulator(emulator)?;
        }
        Ok(catalog)
    }

    pub fn pairs(&self, catalog: &Catalog) -> Result<Vec<Pair>> {
        catalog.select(&self.targets, &self.toolchains)
    }

    /// The tools of each pair, which are fetched if `--install` allows it.
    pub fn toolsets(&self, pairs: &[Pair]) -> Result<Vec<Result<Toolset, Missing>>> {
        Tools::new(self.install).provide(pairs)
    }
}

/// Cuts random bits to a seed that is short enough to type and exact in JSON, and prints it.
pub fn announce_seed(bits: u64) -> u64 {
    let seed = bits >> 32;
    exit::remark(format_args!("seed {seed}"));
    seed
}

fn switch(text: &str) -> Result<bool> {
    Ok(is_on(text))
}

fn count(text: &str, most: u64) -> Result<u64> {
    let count = text.parse().ok().filter(|count| (1..=most).contains(count));
    count.with_context(|| format!("expected a whole number from 1 to {most}"))
}

fn cases(text: &str) -> Result<u64> {
    count(text, MAX_CASES)
}

pub fn jobs(text: &str) -> Result<usize> {
    Ok(count(text, MAX_JOBS)? as usize)
}

fn seed(text: &str) -> Result<u64> {
    match text {
        "random" => Ok(announce_seed(RandomState::new().hash_one(()))),
        _ => text.parse().ok().context("expected a whole number, or `random`"),
    }
}

fn size(text: &str) -> Result<RangeInclusive<usize>> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let end =
        |text: &str| text.parse::<usize>().ok().context("expected N or LO..HI, such as 1..64");
    let (low, high) = (end(low)?, end(high.trim_start_matches('='))?);
    ensure!(low <= high, "the range is empty; put its lower end first");
    ensure!(high <= MAX_SIZE, "the limit for a size is {MAX_SIZE}");
    Ok(low..=high)
}

fn share(text: &str) -> Result<f64> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent.filter(|it| (0.0..=100.0).contains(it)).context("expected from 0 to 100, such as 95")
}

pub(super) fn timeout(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|seconds| (0.05..=3600.0).contains(seconds));
    Ok(Duration::from_secs_f64(seconds.context("expected from 0.05 to 3600 seconds")?))
}
