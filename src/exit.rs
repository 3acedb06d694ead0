//! The exit status of both fronts.

use std::process::ExitCode;

const CONFORMANCE_FAILURE: u8 = 1;
const CANNOT_RUN: u8 = 2;

/// `outcome` says whether all conformed, or why that is not known.
pub fn code(outcome: anyhow::Result<bool>) -> ExitCode {
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => CONFORMANCE_FAILURE.into(),
        Err(error) => now(&error),
    }
}

pub fn now(error: &anyhow::Error) -> ! {
    eprintln!("error: {error:#}");
    std::process::exit(CANNOT_RUN.into())
}
