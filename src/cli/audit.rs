//! `audit`: a run that ends after the build.

use std::path::PathBuf;

use crate::build::Code;
use crate::engine::{self, Options, Selection, Slice};

#[derive(clap::Args)]
#[command(mut_arg("emulator", |emulator| emulator.hide(true)))]
pub struct Arguments {
    /// Only functions whose name, target::toolchain::symbol, contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// A suite of your own, which needs no cases [default: the built-in one]
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    /// Fail if a matching symbol has a case, but no definition
    #[arg(long, value_name = "GLOB")]
    require: Vec<String>,
    /// Rules for failures that are expected
    #[arg(long, value_name = "FILE")]
    known_failures: Vec<PathBuf>,
    /// Workers [default: one for each CPU]
    #[arg(long, short, value_name = "N", value_parser = engine::jobs)]
    jobs: Option<usize>,
    /// Only slice I of N, counted from 1; `merge` joins them
    #[arg(long, value_name = "I/N")]
    shard: Option<Slice>,
    /// Write report.json, junit.xml and index.html here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Skip the targets whose compiler is missing, instead of stopping
    #[arg(long)]
    skip_missing: bool,
    #[command(flatten)]
    code: Code,
    #[command(flatten)]
    selection: Selection,
}

impl From<Arguments> for Options {
    fn from(given: Arguments) -> Self {
        let Arguments { filters, suite, require, known_failures, jobs, shard, out, .. } = given;
        let Arguments { skip_missing, code, selection, .. } = given;
        let options =
            Self { filters, suite, require, known_failures, jobs, shard, ..Self::default() };
        Self { out, skip_missing, code, selection, ..options }.for_audit()
    }
}
