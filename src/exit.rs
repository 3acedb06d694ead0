//! What both fronts end with: the exit status, and messages on standard error.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};

const CONFORMANCE_FAILURE: u8 = 1;
const CANNOT_RUN: u8 = 2;
const ERROR: Style = AnsiColor::Red.on_default().bold();

/// `outcome` says whether all conformed, or why that is not known.
pub fn code(outcome: anyhow::Result<bool>) -> ExitCode {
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

/// Unlike `eprintln!`, it leaves the exit status alone when nobody reads.
pub fn remark(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}
