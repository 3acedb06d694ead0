//! Measures a command, with all the processes that it starts.

// Each benchmark uses a part of this.
#![allow(dead_code)]

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Cost {
    pub wall_seconds: f64,
    /// The program reaps its compilers and emulators, so their time is part of its own.
    pub cpu_seconds: f64,
    /// Of the largest process.
    pub peak_megabytes: f64,
    pub output: String,
}

pub fn stencilcheck(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stencilcheck"));
    command.args(arguments);
    command
}

/// Runs a command that must succeed.
pub fn measure(command: &mut Command) -> Cost {
    let started = Instant::now();
    #[expect(clippy::zombie_processes, reason = "wait4 reaps it, and also gives its usage")]
    let mut child = command.stdout(Stdio::piped()).spawn().expect("the program starts");
    let mut output = String::new();
    child.stdout.take().expect("piped").read_to_string(&mut output).expect("text");
    let mut status = 0;
    // SAFETY: all zeros is a valid rusage, which the call fills in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?}:\n{output}");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Cost {
        wall_seconds: started.elapsed().as_secs_f64(),
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_megabytes: usage.ru_maxrss as f64 / 1024.0,
        output,
    }
}
