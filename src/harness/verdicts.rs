//! Hands the verdicts of the engine's workers to libtest's trials.

use std::sync::{Arc, OnceLock};

use libtest_mimic::{Arguments, Completion, Failed};
use rustc_hash::FxHashMap;

use crate::engine::{Observer, Schedule};
use crate::report::{Status, Trial};

/// A libtest trial for each scheduled one, which waits for its verdict.
pub fn tests(
    schedule: &Schedule,
    arguments: &Arguments,
    verdicts: &Arc<Verdicts>,
) -> Vec<libtest_mimic::Trial> {
    // Only a skip at run time can give its reason, so the flag is set just where it selects.
    let selects = arguments.list || arguments.ignored;
    let tests = schedule.trials.iter().map(|trial| {
        let (name, verdicts) = (trial.name.clone(), verdicts.clone());
        libtest_mimic::Trial::ignorable_test(&trial.name, move || verdicts.wait(&name))
            .with_ignored_flag(selects && trial.skip.is_some())
    });
    tests.collect()
}

#[derive(Default)]
pub struct Verdicts {
    started: OnceLock<()>,
    trials: FxHashMap<String, OnceLock<Trial>>,
}

impl Verdicts {
    pub fn new(schedule: &Schedule) -> Self {
        let trials = schedule.trials.iter().map(|trial| (trial.name.clone(), OnceLock::new()));
        Self { started: OnceLock::new(), trials: trials.collect() }
    }

    /// Returns once all is installed and built.
    pub fn wait_for_start(&self) {
        self.started.wait();
    }

    fn wait(&self, name: &str) -> Result<Completion, Failed> {
        let Trial { status, failure, reason, .. } = self.trials[name].wait();
        match status {
            Status::Pass => Ok(Completion::Completed),
            Status::Skip => Ok(Completion::Ignored { reason: reason.clone() }),
            Status::Xfail => Ok(Completion::Ignored {
                reason: reason.as_ref().map(|reason| format!("known failure: {reason}")),
            }),
            Status::Fail => Err(failure.as_ref().map_or(Failed::without_message(), |failure| {
                format!("[{}] {}", failure.kind, failure.message).into()
            })),
        }
    }
}

impl Observer for Verdicts {
    fn started(&self, _inputs: u64) {
        self.started.get_or_init(|| ());
    }

    fn finished(&self, trial: &Trial) {
        self.trials[&trial.name()].get_or_init(|| trial.clone());
    }
}
