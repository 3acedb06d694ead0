//! `run`, with its progress bar.

use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use super::terminal;
use crate::engine::{Observer, Options, Schedule};
use crate::exit::print;
use crate::kind::Kind;
use crate::paths;
use crate::reference::Registry;
use crate::report::{self, Failure, Report, Status, Trial};

const FAIL: Style = AnsiColor::Red.on_default().bold();
/// More messages than this would bury the first.
const SHOWN_FAILURES: usize = 20;
/// Where the text starts in the labelled lines of a message.
const VALUE_INDENT: &str = "            ";
const TICK: Duration = Duration::from_millis(200);

/// Runs the trials and prints their failures and their summary.
pub fn run(options: Options, registry: &Registry) -> Result<Report> {
    let out = options.out.clone();
    let is_built_in = options.code.is_built_in(options.suite.as_deref());
    let report = with_progress(schedule(options, registry)?)?;
    let flags = report.flags();
    if !is_built_in && !flags.is_empty() {
        print(&format!("{flags}\n"))?;
    }
    print_failures(&report, out.as_deref())?;
    terminal::show(&report.summary())?;
    Ok(report)
}

fn print_failures(report: &Report, out: Option<&Path>) -> Result<()> {
    // The same fault on other targets is in the summary, and in full in the report.
    let failed = report.trials.iter().filter(|trial| trial.status == Status::Fail);
    let mut distinct =
        failed.unique_by(|it| it.cause()).filter_map(|it| Some((it, it.failure.as_ref()?)));
    for (trial, failure) in distinct.by_ref().take(SHOWN_FAILURES) {
        let (kind, message) = (failure.kind, fitted(failure));
        print(&format!("{FAIL}FAIL{FAIL:#} {} [{kind}]\n{message}\n\n", trial.name()))?;
    }
    if let more @ 1.. = distinct.count() {
        let place =
            out.map_or("a filter or --out shows".into(), |it| format!("{} has", it.display()));
        print(&format!("Failures left out here: {more}; {place} them in full.\n\n"))?;
    }
    Ok(())
}

/// A command to paste and a compiler's diagnostics stay as they are, as does all that is piped.
fn fitted(Failure { kind, message, .. }: &Failure) -> String {
    let columns = terminal::columns().filter(|_| *kind != Kind::Compile).unwrap_or(usize::MAX);
    let fit = |line: &str| match line.trim_start().starts_with("replay ") {
        true => vec![line.into()],
        false => report::wrap("", VALUE_INDENT, line, columns),
    };
    message.lines().flat_map(fit).join("\n")
}

/// A schedule that can run.
pub fn schedule(options: Options, registry: &Registry) -> Result<Schedule> {
    let bar = progress_bar(options.selection.install)?;
    let schedule = Schedule::new(options, registry);
    bar.finish_and_clear();
    schedule.and_then(|schedule| schedule.check().map(|()| schedule))
}

/// Runs the trials, and shows only the progress bar.
pub fn with_progress(mut schedule: Schedule) -> Result<Report> {
    let bar = progress_bar(schedule.may_install())?;
    // As it was called, so that the command works for those who have not installed it.
    let program = std::env::args_os().next().unwrap_or("stencilcheck".into());
    let program = paths::quote(Path::new(&program))?;
    let report = schedule.run(&bar, &|file| format!("{program} replay {file}"));
    bar.finish_and_clear();
    report
}

/// Where an installation may report its own progress, the bar waits for the first trial.
fn progress_bar(may_install: bool) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{elapsed:>3}  {wide_msg}")?;
    let bar = ProgressBar::no_length().with_style(style).with_message("compiling");
    if !may_install {
        bar.enable_steady_tick(TICK);
    }
    Ok(bar)
}

impl Observer for ProgressBar {
    fn started(&self, inputs: u64) {
        if inputs == 0 {
            return self.set_message("reading");
        }
        let template = "{bar:20} {human_pos}/{human_len} inputs, {eta} left  {wide_msg}";
        self.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        self.set_length(inputs);
        self.reset_eta();
        self.set_message("running");
        self.enable_steady_tick(TICK);
    }

    fn advanced(&self, inputs: u64) {
        self.inc(inputs);
    }

    fn finished(&self, trial: &Trial) {
        self.set_message(trial.symbol.clone());
        if trial.status == Status::Fail {
            self.println(format!("FAIL {}", trial.name()));
        }
    }
}
