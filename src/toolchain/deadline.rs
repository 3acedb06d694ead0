//! Runs a tool to its end, or kills it when it hangs.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

use crate::environment;

const VARIABLE: &str = "STENCILCHECK_COMPILE_TIMEOUT";
const DEFAULT_SECONDS: u32 = 300;

pub struct Finished {
    pub status: ExitStatus,
    /// Both of its streams.
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{program} was still running after {seconds} s, and was killed; if it is only slow, raise \
     {VARIABLE}"
)]
pub struct Hung {
    program: String,
    seconds: u32,
}

/// Runs `command`, which starts `program`. The error for a hang is a [`Hung`].
pub fn run(program: &Path, command: &duct::Expression) -> Result<Finished> {
    let (program, seconds) = (program.display().to_string(), limit()?);
    // A pipe would stay open for as long as any process that the tool left behind.
    let mut log = tempfile::tempfile().context("cannot make a temporary file")?;
    let command = command.stdin_null().stderr_to_stdout().stdout_file(log.try_clone()?);
    let process = command.unchecked().start().with_context(|| format!("cannot start {program}"))?;
    let Some(output) = process.wait_timeout(Duration::from_secs(seconds.into()))? else {
        process.pids().into_iter().for_each(kill_tree);
        process.wait()?;
        return Err(Hung { program, seconds }.into());
    };
    let status = output.status;
    let mut text = Vec::new();
    log.rewind().and_then(|()| log.read_to_end(&mut text))?;
    Ok(Finished { status, text: String::from_utf8_lossy(&text).into_owned() })
}

fn limit() -> Result<u32> {
    let Some(text) = environment::variable(VARIABLE).and_then(|text| text.into_string().ok())
    else {
        return Ok(DEFAULT_SECONDS);
    };
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0);
    seconds.with_context(|| format!("{VARIABLE} is `{text}`; give whole seconds, at least 1"))
}

/// What hangs is seldom the driver itself. A process group of its own would hide it from Ctrl-C.
fn kill_tree(process: u32) {
    let Some(id) = Pid::from_raw(process as i32) else { return };
    // It may have ended meanwhile.
    let signal = |signal| kill_process(id, signal).ok();
    // While it is stopped, it neither starts nor reaps children.
    signal(Signal::STOP);
    let entries = Path::new("/proc").read_dir().into_iter().flatten().flatten();
    let processes = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    processes.filter(|&other| parent_of(other) == Some(process)).for_each(kill_tree);
    signal(Signal::KILL);
}

fn parent_of(process: u32) -> Option<u32> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
}
