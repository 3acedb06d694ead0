//! The command-line front.

mod compare;
mod doctor;
mod init;
mod inspect;
mod run;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::engine::{Options, Plan, Replay, ReplayOptions, Selection};
use crate::reference::Registry;
use crate::report::{self, Status};

/// Builds, patches and property-tests copy-and-patch stencils and routines on many ISAs.
///
/// Exit status: 0 when all that was selected ran and conformed, 1 for a conformance failure or a
/// regression, 2 for bad usage, a missing tool or a selection that runs nothing.
#[derive(Parser)]
#[command(name = "stencilcheck", version)]
enum Command {
    /// Run the trials
    Run(Options),
    /// Print the names of the trials that `run` would run
    List(Options),
    /// Show the tools that were found, and the checks that each target gets
    Doctor(Selection),
    /// Run one saved input again
    Replay(ReplayOptions),
    /// Show a symbol's disassembly, holes and sizes on each target
    Inspect(inspect::Arguments),
    /// Say what changed between two result folders, and whether that is safe
    Compare(compare::Arguments),
    /// Run two toolchains or emulators on the same inputs, and compare them
    Upgrade(Box<compare::Upgrade>),
    /// Join the result folders of shards, or of different targets and toolchains
    Merge {
        #[arg(value_name = "DIR", required = true)]
        parts: Vec<PathBuf>,
        /// Where the joined report goes
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Print a result folder's summary as Markdown, for a CI job's page
    Summary {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print the selected targets and toolchains as a GitHub Actions matrix
    Matrix(Selection),
    /// Write a small working suite to start from
    Init {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// The `main` of the `stencilcheck` program.
#[doc(hidden)]
pub fn command_line() -> ExitCode {
    crate::exit::code(Command::parse().run())
}

impl Command {
    /// Returns whether all is well.
    fn run(self) -> Result<bool> {
        let registry = Registry::built_in();
        match self {
            Self::Run(options) => return Ok(run::run(options, &registry)?.count(Status::Fail) == 0),
            Self::Replay(options) => return Replay::new(options, &registry)?.run(),
            Self::Compare(arguments) => return arguments.run(),
            Self::Upgrade(arguments) => return arguments.run(&registry),
            Self::Inspect(arguments) => return arguments.run(&registry),
            Self::Merge { parts, out } => {
                let report = report::merge(&parts, &out)?;
                print(&report.summary().terminal())?;
                return Ok(report.count(Status::Fail) == 0);
            }
            Self::List(options) => {
                let plan = Plan::new(options, &registry)?;
                print(&plan.trials.iter().map(|it| it.name.clone() + "\n").collect::<String>())?;
            }
            Self::Doctor(selection) => doctor::run(&selection)?,
            Self::Summary { folder } => {
                print(&report::Report::read(&folder)?.summary().markdown())?
            }
            Self::Matrix(selection) => print(&matrix(&selection)?)?,
            Self::Init { folder } => init::run(&folder)?,
            Self::Completions { shell } => {
                let mut script = vec![];
                clap_complete::generate(shell, &mut Self::command(), "stencilcheck", &mut script);
                print(&String::from_utf8(script)?)?;
            }
        }
        Ok(true)
    }
}

/// Only what a fresh CI machine can install.
fn matrix(selection: &Selection) -> Result<String> {
    let pairs = selection.pairs(&selection.catalog()?)?;
    let jobs = pairs.iter().filter(|pair| pair.is_installable()).map(
        |pair| serde_json::json!({"target": pair.target.name, "toolchain": pair.toolchain.name}),
    );
    Ok(format!("{}\n", serde_json::json!({"include": jobs.collect::<Vec<_>>()})))
}

/// Drops colours where they are unwanted. A reader that stops early, like `head`, is no error.
fn print(text: &str) -> Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
