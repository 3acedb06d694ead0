//! What the report says of each trial, and of the run.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::configuration::Configuration;
use super::execution::{Execution, Running, count};
use super::reading;
use super::schedule::{Schedule, Scheduled, Task};
use crate::call::Check;
use crate::judge::Errors;
use crate::kind::{Fault, Kind};
use crate::report::{self, Build, CodeFacts, Report, Settings, Status, Trial};
use crate::trial::{Source, short_hash};

/// Fewer inputs than this may all lack one with other secrets by chance.
const ENOUGH_FOR_A_PAIR: u64 = 50;

impl Schedule {
    pub(super) fn report(&self, trials: Vec<Trial>) -> Report {
        let options = &self.options;
        let settings = Settings {
            audit: options.audits,
            seed: options.seed,
            cases: options.cases,
            exhaustive: options.exhaustive,
            size: options.size.as_ref().map(|size| format!("{}..{}", size.start(), size.end())),
            classes: options.classes.iter().sorted().dedup().map(ToString::to_string).collect(),
        };
        let configurations = self.trials.iter().map(|trial| trial.configuration).unique();
        let builds = configurations.map(|index| self.configurations[index].report()).collect();
        Report {
            finished: std::time::UNIX_EPOCH.elapsed().ok().map(|it| it.as_secs()),
            min_coverage: options.min_coverage,
            shard: self.shard.clone(),
            accepted: self.workload.suite.accepted.clone(),
            ..Report::new(settings, builds, trials)
        }
    }
}

impl Configuration {
    /// As far as it is built.
    fn described(&self) -> Option<&Build> {
        self.testbed.as_ref().map(|it| &it.build).or(self.code.as_ref().map(|it| &it.build))
    }

    fn report(&self) -> Build {
        let Some(build) = self.described() else {
            let (target, toolchain) = (self.pair.target.name.clone(), self.toolchain.clone());
            return Build { target, toolchain, ..Build::default() };
        };
        let possible = Check::ALL.iter().filter(|_| self.testbed.is_some());
        let possible = possible.filter(|check| check.covers(&self.pair.target, true));
        let missing = possible.map(|it| it.name.to_owned()).filter(|it| !build.checks.contains(it));
        Build { missing_checks: missing.collect(), ..build.clone() }
    }
}

impl<'a> Execution<'a> {
    /// `peers` are the trials on which a failing input is tried as well.
    pub(super) fn end(&self, running: Running<'a>, peers: &[&Scheduled]) -> Result<Trial> {
        let scheduled = running.scheduled;
        let configuration = &self.schedule.configurations[scheduled.configuration];
        let (mut tally, numbers) = (running.take_tally(), self.schedule.numbers(scheduled));
        let mut trial = Trial {
            code: running.plan.and_then(|_| configuration.read(&scheduled.symbol)),
            seconds: tally.time.as_secs_f32(),
            inputs: tally.inputs,
            searched: tally.searched,
            saved_inputs: std::mem::take(&mut tally.saved_inputs),
            ..self.blank(scheduled)?
        };
        if let Some(Source::Generated(number)) = tally.caught.as_ref().map(|it| &it.source) {
            // Other workers may have run later inputs meanwhile, which is chance and not counted.
            let generated = count(numbers.start..number + 1);
            trial.inputs = trial.inputs.min(trial.saved_inputs.len() as u64 + generated);
        }
        let instructions = tally.mean_instructions();
        let Errors { judged, unjudged, worst, histogram } = tally.errors;
        let has_secrets = running.plan.is_some_and(|plan| !plan.case.constant_time.is_empty());
        if let Some(caught) = tally.caught.or(tally.known) {
            trial.failure = Some(self.failure(&running, caught, peers)?);
            trial.status = Status::Fail;
        } else if tally.inputs == 0 && running.plan.is_none() {
            trial.reason = Some("every stencil fails its own trial".into());
        } else if has_secrets && !running.testbed.platform.is_traced() {
            trial.reason = Some("`constant_time` needs an emulator that loads plugins".into());
        } else {
            // Of an exhaustive trial, only the first part is traced.
            let needs_pairs = has_secrets && numbers.start == 0;
            ensure!(
                !needs_pairs || tally.pairs > 0 || running.generated() < ENOUGH_FOR_A_PAIR,
                "{}: `constant_time` has nothing to compare, as no two inputs within the contract \
                 differ only in its operands; widen their ranges",
                scheduled.name
            );
            trial.status = Status::Pass;
            (trial.judged, trial.unjudged) = (judged, unjudged);
            (trial.worst_error, trial.errors) = (worst as f32, histogram);
            trial.digest = Some(format!("{:016x}", tally.digest));
            trial.peak_stack = Some(tally.peak_stack);
            if let Some(enumerated) = &mut trial.enumerated {
                enumerated.outside_contract = count(numbers) - running.generated();
            }
            trial.conclude()?;
            trial.instructions = instructions;
            trial.coverage = tally.coverage.map(|it| self.schedule.coverage(&running, &it));
            let demand = trial.coverage.as_ref().zip(self.schedule.options.min_coverage);
            if let Some(failure) = demand.and_then(|(coverage, least)| coverage.shortfall(least)) {
                (trial.status, trial.failure) = (Status::Fail, Some(failure));
            }
        }
        let is_known = |failure: &report::Failure| running.known.contains(&failure.kind);
        let breaches = trial.code.iter().flat_map(CodeFacts::faults).filter(|it| it.is_demanded);
        if let Some(breach) = reading::failure(breaches, &running.known)
            && trial.failure.as_ref().is_none_or(|it| is_known(it) && !is_known(&breach))
        {
            (trial.status, trial.failure, trial.reason) = (Status::Fail, Some(breach), None);
        }
        Ok(self.publish(scheduled, trial))
    }

    pub(super) fn unbuilt(
        &self,
        scheduled: &Scheduled,
        Fault { kind, message }: Fault,
    ) -> Result<Trial> {
        let failure = Some(report::Failure::new(kind, message));
        Ok(self
            .publish(scheduled, Trial { status: Status::Fail, failure, ..self.blank(scheduled)? }))
    }

    pub(super) fn blank(&self, scheduled: &Scheduled) -> Result<Trial> {
        let workload = &self.schedule.workload;
        let configuration = &self.schedule.configurations[scheduled.configuration];
        let (family, case_hash) = match &scheduled.task {
            Task::Case(case) => {
                let oracle = &workload.oracles[*case];
                (oracle.case.family.as_str(), oracle.hash()?.into())
            }
            Task::Chains(stencils) => {
                let hashes =
                    stencils.iter().map(|it| Ok([it, workload.oracle(it)?.hash()?].concat()));
                ("chain", short_hash(&hashes.collect::<Result<String>>()?))
            }
            Task::Source(_) => ("source", String::new()),
            Task::Read => {
                let declared =
                    configuration.code.as_ref().and_then(|it| it.declared(&scheduled.symbol));
                (declared.map_or("functions", |(case, _)| &case.family), String::new())
            }
        };
        Ok(Trial {
            target: configuration.pair.target.name.clone(),
            toolchain: configuration.toolchain.clone(),
            symbol: scheduled.symbol.clone(),
            family: family.into(),
            only_read: self.schedule.options.audits || matches!(scheduled.task, Task::Read),
            reason: scheduled.skip.clone(),
            case_hash,
            enumerated: scheduled.enumerated.clone(),
            ..Trial::default()
        })
    }

    pub(super) fn publish(&self, scheduled: &Scheduled, mut trial: Trial) -> Trial {
        let configuration = &self.schedule.configurations[scheduled.configuration];
        let testbed =
            configuration.testbed.as_ref().filter(|_| !matches!(scheduled.task, Task::Read));
        if let Some(build) = configuration.described() {
            let finds = |kind: Kind| match (kind, testbed) {
                (_, None) => self.schedule.reading_finds(scheduled, kind),
                (Kind::Coverage, _) => self.schedule.options.min_coverage.is_some(),
                // A rule may be there for a fault that only an audit fails on.
                (_, Some(testbed)) => {
                    (testbed.platform.is_traced() || !kind.may_need_tracer())
                        && !configuration.has_flaw(&scheduled.symbol, kind)
                }
            };
            trial.apply(&self.schedule.rules, build, finds);
        }
        if self.schedule.options.audits || !trial.only_read {
            self.observer.finished(&trial);
        }
        trial
    }
}
