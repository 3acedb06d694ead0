//! The `cargo test` front: one libtest trial for each target, toolchain and symbol.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use clap::{ArgAction, CommandFactory, Parser};
use libtest_mimic::{Arguments, Completion, Failed};
use rustc_hash::FxHashMap;

use crate::case::Class;
use crate::engine::{Observer, Options, Plan, Replay, ReplayOptions};
use crate::generate::Rng;
use crate::input::Input;
use crate::judge::Expect;
use crate::reference::Registry;
use crate::report::{Status, Trial};

/// The `main` of a test with `harness = false`.
///
/// Every option of `stencilcheck run` is read from a variable, such as `STENCILCHECK_TARGET` for
/// `--target`. Several values are separated by spaces.
///
/// ```no_run
/// use stencilcheck::{Expect, Harness, Input};
///
/// fn negate(input: &Input, expect: &mut Expect) {
///     for (index, value) in input.array::<f32>("a").iter().enumerate() {
///         expect.exactly("out", index, -value);
///     }
/// }
///
/// fn main() -> std::process::ExitCode {
///     Harness::new().suite("suite").reference("negate", negate).run()
/// }
/// ```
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
        let mut options = options_from_environment()?;
        options.suite = options.suite.or(self.suite);
        if let Some(file) = std::env::var_os("STENCILCHECK_REPLAY").filter(|_| !arguments.list) {
            let Options { suite, code, selection, .. } = options;
            let gdb = variable("gdb").is_some_and(|value| is_true(&value));
            let given = ReplayOptions { file: file.into(), gdb, suite, code, selection };
            return Replay::new(given, &self.registry)?.run();
        }
        options.jobs = options.jobs.or(arguments.test_threads.and_then(|it| it.try_into().ok()));
        let mut plan = Plan::new(options, &self.registry)?;

        let verdicts = plan.trials.iter().map(|trial| (trial.name.clone(), OnceLock::new()));
        let verdicts = Arc::new(Verdicts(verdicts.collect()));
        let tests = plan.trials.iter().map(|trial| {
            let (name, verdicts) = (trial.name.clone(), verdicts.clone());
            libtest_mimic::Trial::ignorable_test(&trial.name, move || verdicts.wait(&name))
                .with_ignored_flag(trial.skip.is_some())
        });
        let tests: Vec<_> = tests.collect();
        if arguments.list {
            return Ok(!libtest_mimic::run(&arguments, tests).has_failed());
        }
        let mut selected = tests.iter().map(|test| !arguments.is_filtered_out(test));
        plan.trials.retain(|_| selected.next() == Some(true));
        ensure!(
            !plan.trials.is_empty(),
            "no trial matches; `-- --list` prints their names, and `--lib` or `--test NAME` leaves \
             this test out"
        );

        // The engine has its own workers. This thread only prints their verdicts, in order.
        arguments.test_threads = Some(1);
        let engine = std::thread::spawn(move || {
            let run = std::panic::AssertUnwindSafe(|| plan.run(&*verdicts, &replay_command));
            let outcome = std::panic::catch_unwind(run)
                .unwrap_or_else(|_| Err(anyhow::anyhow!("the run panicked")));
            // The trials that wait for a verdict will never get one.
            outcome.unwrap_or_else(|error| crate::exit::now(&error))
        });
        let conclusion = libtest_mimic::run(&arguments, tests);
        let report = engine.join().ok().context("the run panicked")?;
        Ok(!conclusion.has_failed() && report.count(Status::Fail) == 0)
    }
}

struct Verdicts(FxHashMap<String, OnceLock<Trial>>);

impl Verdicts {
    fn wait(&self, name: &str) -> Result<Completion, Failed> {
        let trial = self.0[name].wait();
        match (trial.status, &trial.failure) {
            (Status::Fail, Some(failure)) => {
                Err(format!("[{}] {}", failure.kind, failure.message).into())
            }
            (Status::Skip, _) => Ok(Completion::Ignored { reason: trial.reason.clone() }),
            _ => Ok(Completion::Completed),
        }
    }
}

impl Observer for Verdicts {
    fn finished(&self, trial: &Trial) {
        self.0[&trial.name()].get_or_init(|| trial.clone());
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

/// libtest refuses flags that it does not know.
fn options_from_environment() -> Result<Options> {
    let mut words = vec![String::from("stencilcheck")];
    for argument in Options::command().get_arguments() {
        let Some((flag, value)) = argument.get_long().and_then(|it| Some((it, variable(it)?)))
        else {
            continue;
        };
        let value = value.to_string_lossy();
        match argument.get_action() {
            ArgAction::SetTrue => {
                words.extend(is_true(&(&*value).into()).then(|| format!("--{flag}")))
            }
            ArgAction::Append => {
                let values = shlex::split(&value)
                    .with_context(|| format!("unbalanced quotes in `{value}`"))?;
                words.extend(values.iter().map(|value| format!("--{flag}={value}")));
            }
            _ => words.push(format!("--{flag}={value}")),
        }
    }
    Options::try_parse_from(words).map_err(|error| {
        let error = error.to_string();
        let cause =
            error.split("\n\nFor more").next().unwrap_or_default().trim_start_matches("error: ");
        anyhow::anyhow!("in a STENCILCHECK_* variable: {cause}")
    })
}

fn variable(flag: &str) -> Option<OsString> {
    let name = format!("STENCILCHECK_{}", flag.to_uppercase().replace('-', "_"));
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn is_true(value: &OsString) -> bool {
    !["0", "n", "no", "f", "false", "off"].iter().any(|no| value.eq_ignore_ascii_case(no))
}
