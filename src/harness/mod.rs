//! The `cargo test` front: one libtest trial for each target, toolchain and symbol.

mod arguments;
mod variables;
mod verdicts;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Parser;

pub use self::arguments::Libtest;
use self::variables::Variables;
use self::verdicts::{Verdicts, tests};
use crate::case::Class;
use crate::engine::{Options, Replay, ReplayOptions, Schedule};
use crate::generate::Rng;
use crate::input::Input;
use crate::judge::Expect;
use crate::reference::Registry;
use crate::{exit, report};

/// The `main` of a test with `harness = false`.
///
/// Every option of `stencilcheck run` is read from a variable, such as `STENCILCHECK_TARGET` for
/// `--target`. Several values are separated by spaces.
/// See the [crate's example](crate#example).
pub struct Harness {
    suite: Option<PathBuf>,
    registry: Registry,
}

impl Default for Harness {
    fn default() -> Self {
        Self::new()
    }
}

impl Harness {
    /// The built-in suite, with the built-in references.
    pub fn new() -> Self {
        Self { suite: None, registry: Registry::built_in() }
    }

    /// Tests the suite in this folder instead. Cargo runs a test in the root of its package.
    pub fn suite(self, folder: impl Into<PathBuf>) -> Self {
        Self { suite: Some(folder.into()), ..self }
    }

    /// Adds what a case names as its `reference`: it states the result for each input.
    pub fn reference(
        mut self,
        name: &str,
        reference: impl Fn(&Input, &mut Expect) + Send + Sync + 'static,
    ) -> Self {
        self.registry.add_reference(name, reference);
        self
    }

    /// Adds what a case names as its `generator`: it refines each random input.
    pub fn generator(
        mut self,
        name: &str,
        generator: impl Fn(&mut Input, Class, &mut Rng) + Send + Sync + 'static,
    ) -> Self {
        self.registry.add_generator(name, generator);
        self
    }

    /// Runs or lists the trials that the test's arguments select.
    pub fn run(self) -> ExitCode {
        let outcome = self.try_run();
        // After a listing that fails, nextest starts none of the processes that clear their own.
        let out =
            variables::out(None).filter(|_| outcome.is_err() && variables::is_nextest_listing());
        let cleared = out.map_or(Ok(()), |out| report::remove_reports_of_trials(&out));
        exit::code(cleared.and(outcome))
    }

    fn try_run(self) -> Result<bool> {
        let libtest = Libtest::try_parse();
        let would_run =
            libtest.as_ref().map_or_else(clap::Error::use_stderr, |it| !it.arguments.list);
        let out = variables::out(libtest.as_ref().ok().and_then(Libtest::only_filter));
        if let Some(out) = out.as_ref().filter(|_| would_run) {
            report::remove_report(out, &[])?;
        }
        let mut libtest = libtest.unwrap_or_else(|error| error.exit());
        let arguments = &libtest.arguments;
        let variables = Variables::read()?;
        let mut options = variables.options(arguments.list)?;
        options.suite = options.suite.or(self.suite);
        options.jobs = options.jobs.or(arguments.test_threads);
        if arguments.list {
            let schedule = Schedule::new(options, &self.registry)?;
            // libtest-mimic would panic when a reader such as `head` stops early.
            // SAFETY: no handler is installed, and nothing but the listing is still to be written.
            unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
            let tests = tests(&schedule, arguments, &Arc::default());
            return Ok(libtest.run(tests));
        }
        if let Some(file) = variables.replay() {
            let Options { suite, code, selection, .. } = options;
            let given = ReplayOptions { file, gdb: variables.gdb(), suite, code, selection };
            return Replay::new(given, &self.registry)?.run();
        }

        options.later_filter = libtest.only_filter().cloned();
        options.out = out;
        let is_alone = options.later_filter.is_some() && variables.is_nextest();
        let is_built_in = options.code.is_built_in(options.suite.as_deref());
        let mut schedule = Schedule::new(options, &self.registry)?;
        schedule.shard.take_if(|_| is_alone);

        let verdicts = Arc::new(Verdicts::new(&schedule));
        let tests = tests(&schedule, arguments, &verdicts);
        let mut selected = tests.iter().map(|test| libtest.selects(test));
        schedule.trials.retain(|_| selected.next() == Some(true));
        ensure!(
            !schedule.trials.is_empty(),
            "no trial matches; `-- --list` prints their names, and `--lib` or `--test NAME` leaves \
             this test out"
        );
        schedule.check()?;

        // The engine has its own workers. This thread only prints their verdicts, in order.
        libtest.arguments.test_threads = Some(1);
        let observer = verdicts.clone();
        let engine = std::thread::spawn(move || {
            let run = std::panic::AssertUnwindSafe(|| schedule.run(&*observer, &replay_command));
            let outcome = std::panic::catch_unwind(run)
                .unwrap_or_else(|_| Err(anyhow::anyhow!("the run panicked")));
            // The trials that wait for a verdict will never get one.
            outcome.unwrap_or_else(|error| exit::now(&error))
        });
        // What installing and building have to say does not belong on a trial's line.
        verdicts.wait_for_start();
        let none_failed = libtest.run(tests);
        let report = engine.join().ok().context("the run panicked")?;
        if !is_built_in {
            exit::remark(report.flags());
        }
        Ok(report.conforms()? && none_failed)
    }
}

/// Only this test has the references, so it replays its own failures.
fn replay_command(file: &str) -> String {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let program = program.file_name().unwrap_or_default().to_string_lossy();
    // Cargo appends a hash to the name of a test.
    let test = program.rsplit_once('-').map_or(&*program, |(name, _)| name);
    format!("STENCILCHECK_REPLAY={file} cargo test --test {test}")
}
