//! The `cargo test` front: one libtest trial for each target, toolchain and symbol.

mod variables;
mod verdicts;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Arguments;

use self::variables::Variables;
use self::verdicts::{Verdicts, tests};
use crate::case::Class;
use crate::engine::{Options, Plan, Replay, ReplayOptions};
use crate::generate::Rng;
use crate::input::Input;
use crate::judge::Expect;
use crate::reference::Registry;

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
        crate::exit::code(self.try_run(Arguments::from_args()))
    }

    fn try_run(self, mut arguments: Arguments) -> Result<bool> {
        let variables = Variables::read()?;
        let mut options = variables.options(arguments.list)?;
        options.suite = options.suite.or(self.suite);
        options.jobs = options.jobs.or(arguments.test_threads);
        if arguments.list {
            let plan = Plan::new(options, &self.registry)?;
            // libtest-mimic would panic when a reader such as `head` stops early.
            // SAFETY: no handler is installed, and nothing but the listing is still to be written.
            unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
            let tests = tests(&plan, &arguments, &Arc::default());
            return Ok(!libtest_mimic::run(&arguments, tests).has_failed());
        }
        if let Some(file) = variables.replay() {
            let Options { suite, code, selection, .. } = options;
            let given = ReplayOptions { file, gdb: variables.gdb(), suite, code, selection };
            return Replay::new(given, &self.registry)?.run();
        }

        options.later_filter.clone_from(&arguments.filter);
        // Each process of nextest has one trial, and must not overwrite the report of another.
        let alone = arguments.filter.as_ref().filter(|_| variables.is_nextest());
        if let Some((out, name)) = options.out.as_mut().zip(alone) {
            out.push(name.replace("::", "-"));
        }
        let mut plan = Plan::new(options, &self.registry)?;
        plan.shard.take_if(|_| alone.is_some());

        let verdicts = Arc::new(Verdicts::new(&plan));
        let tests = tests(&plan, &arguments, &verdicts);
        let mut selected = tests.iter().map(|test| !arguments.is_filtered_out(test));
        plan.trials.retain(|_| selected.next() == Some(true));
        ensure!(
            !plan.trials.is_empty(),
            "no trial matches; `-- --list` prints their names, and `--lib` or `--test NAME` leaves \
             this test out"
        );
        plan.check()?;

        // The engine has its own workers. This thread only prints their verdicts, in order.
        arguments.test_threads = Some(1);
        let observer = verdicts.clone();
        let engine = std::thread::spawn(move || {
            let run = std::panic::AssertUnwindSafe(|| plan.run(&*observer, &replay_command));
            let outcome = std::panic::catch_unwind(run)
                .unwrap_or_else(|_| Err(anyhow::anyhow!("the run panicked")));
            // The trials that wait for a verdict will never get one.
            outcome.unwrap_or_else(|error| crate::exit::now(&error))
        });
        // What installing and building have to say does not belong on a trial's line.
        verdicts.wait_for_start();
        let conclusion = libtest_mimic::run(&arguments, tests);
        let report = engine.join().ok().context("the run panicked")?;
        Ok(report.conforms()? && !conclusion.has_failed())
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
