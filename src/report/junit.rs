//! junit.xml: a test suite for each target and toolchain.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, Status, Trial};

pub(super) fn render(report: &Report) -> Result<String> {
    let mut junit = quick_junit::Report::new("stencilcheck");
    for ((target, toolchain), trials) in
        &report.trials.iter().chunk_by(|trial| (&trial.target, &trial.toolchain))
    {
        let mut suite = TestSuite::new(format!("{target}::{toolchain}"));
        suite.add_property(("settings", report.settings.to_string().as_str()));
        if let Some(build) = report.build(target, toolchain) {
            suite.add_property(("compiler", build.maker().as_str()));
            if !build.missing_checks.is_empty() {
                suite.add_property(("missing checks", build.missing_checks.join(", ").as_str()));
            }
            if let Some(emulator) = &build.emulator {
                suite.add_property(("emulator", emulator.to_string().as_str()));
            }
        }
        suite.add_test_cases(trials.map(test_case));
        junit.add_test_suite(suite);
    }
    // XML forbids these two characters, and quick-junit lets them through.
    Ok(junit.to_string()?.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

fn test_case(trial: &Trial) -> TestCase {
    let mut status = match trial.status {
        Status::Pass => TestCaseStatus::success(),
        Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Skip | Status::Xfail => TestCaseStatus::skipped(),
    };
    if let Some(failure) = &trial.failure {
        status.set_type(failure.kind.to_string());
        status.set_message(failure.message.lines().next().unwrap_or_default());
        status.set_description(&failure.message);
    }
    match (trial.status, &trial.reason) {
        (Status::Xfail, Some(reason)) => status.set_message(format!("known failure: {reason}")),
        (Status::Skip, Some(reason)) => status.set_message(reason),
        _ => &mut status,
    };
    let mut case = TestCase::new(trial.name(), status);
    case.set_classname(format!("{}::{}", trial.target, trial.toolchain));
    case.set_time(Duration::try_from_secs_f32(trial.seconds).unwrap_or_default());
    case
}
