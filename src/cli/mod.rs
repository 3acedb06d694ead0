//! The command-line front.

mod audit;
mod cache;
mod compare;
mod doctor;
mod init;
mod inspect;
mod list;
mod run;
mod stale;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::engine::{Options, Replay, ReplayOptions, Schedule, Selection};
use crate::exit::{self, print};
use crate::reference::Registry;
use crate::report::{self, Report};

const EXIT_STATUS: &str = "\
Exit status:
  0  All that was selected ran and conformed, known failures and skips aside
  1  A conformance failure, or a regression
  2  Bad usage or configuration, a missing tool, or a selection that runs nothing";

/// Tests copy-and-patch stencils and routines on many ISAs, under QEMU
#[derive(Parser)]
#[command(name = "stencilcheck", version, after_help = EXIT_STATUS)]
enum Command {
    /// Build, patch and test the code on each target
    Run(Options),
    /// Build and read every function, with no case and no emulator
    Audit(audit::Arguments),
    /// Print the names of the trials that `run` would run
    List(Options),
    /// Show the tools that were found, and each target's checks
    Doctor(Selection),
    /// Run one saved input again
    Replay(ReplayOptions),
    /// Show a symbol's disassembly, holes and sizes on each target
    Inspect(inspect::Arguments),
    /// Say what changed between two result folders, and if it is safe
    Compare(compare::Arguments),
    /// Run two toolchains or emulators on the same inputs, and compare
    Upgrade(Box<compare::Upgrade>),
    /// Join the result folders of shards, or of different selections
    Merge {
        /// The folders that --out wrote
        #[arg(value_name = "DIR", required = true)]
        parts: Vec<PathBuf>,
        /// Where the joined report goes
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Print a result folder's summary as Markdown
    Summary {
        /// A folder that --out wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print the targets and toolchains as a GitHub Actions matrix
    Matrix(Selection),
    /// Write a small working suite to start from
    Init {
        /// Where it goes; no file is overwritten
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Show the size of the cache, or clear it
    Cache {
        #[command(subcommand)]
        action: Option<cache::Action>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// The `main` of the `stencilcheck` program.
pub fn command_line() -> ExitCode {
    let command = Command::try_parse();
    let is_help = command.as_ref().is_err_and(|error| !error.use_stderr());
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let cleared = if is_help { Ok(()) } else { stale::remove(&words) };
    exit::code(cleared.and_then(|()| command.unwrap_or_else(|error| error.exit()).run()))
}

impl Command {
    /// Returns whether all is well.
    fn run(self) -> Result<bool> {
        let registry = Registry::built_in();
        match self {
            Self::Run(options) => return run::run(options, &registry)?.conforms(),
            Self::Audit(arguments) => return run::run(arguments.into(), &registry)?.conforms(),
            Self::Replay(options) => return Replay::new(options, &registry)?.run(),
            Self::Compare(arguments) => return arguments.run(),
            Self::Upgrade(arguments) => return arguments.run(&registry),
            Self::Inspect(arguments) => return arguments.run(&registry),
            Self::Merge { parts, out } => {
                let report = report::merge(&parts, &out)?;
                terminal::show(&report.summary())?;
                return report.conforms();
            }
            Self::List(options) => list::trials(&Schedule::new(
                Options { stops_after_build: true, ..options },
                &registry,
            )?)?,
            Self::Doctor(selection) => doctor::run(&selection)?,
            Self::Summary { folder } => print(&Report::read(&folder)?.summary().markdown())?,
            Self::Matrix(selection) => list::matrix(&selection)?,
            Self::Init { folder } => init::run(&folder)?,
            Self::Cache { action } => cache::run(action)?,
            Self::Completions { shell } => {
                let mut script = vec![];
                clap_complete::generate(shell, &mut Self::command(), "stencilcheck", &mut script);
                print(&String::from_utf8(script)?)?;
            }
        }
        Ok(true)
    }
}
