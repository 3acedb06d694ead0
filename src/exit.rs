//! What leaves the process: the exit status, and printing that cannot panic and so change it.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};

const CONFORMANCE_FAILURE: u8 = 1;
const CANNOT_RUN: u8 = 2;
const ERROR: Style = AnsiColor::Red.on_default().bold();

/// `outcome` says whether all conformed, or why that is not known.
pub fn code(outcome: Result<bool>) -> ExitCode {
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => CONFORMANCE_FAILURE.into(),
        Err(error) => now(&error),
    }
}

pub fn now(error: &anyhow::Error) -> ! {
    remark(format_args!("{ERROR}error:{ERROR:#} {error:#}"));
    std::process::exit(CANNOT_RUN.into())
}

/// Drops colours where they are unwanted. A reader that stops early, like `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Unlike `eprintln!`, it leaves the exit status alone when nobody reads.
pub fn remark(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}
