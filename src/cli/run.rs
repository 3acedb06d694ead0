//! `run`, with its progress bar.

use std::path::Path;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;

use super::print;
use crate::engine::{Observer, Options, Plan, quote};
use crate::kind::Kind;
use crate::reference::Registry;
use crate::report::{Failure, Report, Status, Trial};

const FAIL: Style = AnsiColor::Red.on_default().bold();

/// Runs the trials and prints their summary.
pub fn run(options: Options, registry: &Registry) -> Result<Report> {
    let report = quietly(options, registry)?;
    // The same fault on other targets is in the summary, and in full in the report.
    let failed = report.trials.iter().filter(|trial| trial.status == Status::Fail);
    let failures = failed.filter_map(|trial| Some((trial, trial.failure.as_ref()?)));
    let cause = |(trial, failure): &(&Trial, &Failure)| {
        (failure.kind, (failure.kind != Kind::Compile).then(|| trial.symbol.clone()))
    };
    for (trial, Failure { kind, message, .. }) in failures.unique_by(cause) {
        print(&format!("{FAIL}FAIL{FAIL:#} {} [{kind}]\n{message}\n\n", trial.name()))?;
    }
    print(&report.summary().terminal())?;
    Ok(report)
}

pub fn quietly(options: Options, registry: &Registry) -> Result<Report> {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {elapsed:>3}  {msg:40!}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    // As it was called, so that the command works for those who have not installed it.
    let program = std::env::args_os().next().unwrap_or("stencilcheck".into());
    let program = quote(Path::new(&program))?;
    Plan::new(options, registry)?.run(&bar, &|file| format!("{program} replay {file}"))
}

impl Observer for ProgressBar {
    fn started(&self, inputs: u64) {
        self.set_length(inputs);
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
