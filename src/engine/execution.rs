//! Runs a schedule. The piece of work is a stretch of one case's inputs, on all the targets.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use itertools::{Either, Itertools};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::configuration::Configuration;
use super::schedule::{Schedule, Scheduled, Task};
use crate::call::Plan;
use crate::generate::Inputs;
use crate::kind::Kind;
use crate::report::{Report, Trial};
use crate::trial::Testbed;
use crate::trial::{Chains, Oracle, Regressions, Search, Stretch, Tally, stretches};

/// Hears of a run's progress, from any thread.
pub trait Observer: Sync {
    /// The code is built, and this many inputs are to run.
    fn started(&self, _inputs: u64) {}
    fn advanced(&self, _inputs: u64) {}
    fn finished(&self, _trial: &Trial) {}
}

/// The trials of one case, which share their inputs.
struct Group<'a> {
    oracle: &'a Oracle,
    inputs: Inputs,
    numbers: Range<u64>,
    trials: Vec<&'a Scheduled>,
}

/// A trial under way.
pub(super) struct Running<'a> {
    pub scheduled: &'a Scheduled,
    pub testbed: &'a Testbed,
    pub plan: Option<&'a Plan>,
    /// The kinds of failure that rules expect of it.
    pub known: Vec<Kind>,
    tally: Mutex<Tally>,
    /// How many of its generated inputs ran. The others are outside the contract, or follow a failure.
    generated: AtomicU64,
}

pub(super) struct Execution<'a> {
    pub schedule: &'a Schedule,
    /// Makes the command that replays a file.
    pub replay: &'a (dyn Fn(&str) -> String + Sync),
    /// Whether a trial fails on a scenario. Several targets often shrink to the same one.
    pub verdicts: Mutex<FxHashMap<(String, String), bool>>,
    pub observer: &'a dyn Observer,
    pub regressions: Regressions,
}

impl Schedule {
    /// Runs the trials, and writes the report where the options ask for one. `replay` makes the
    /// command that runs a saved input again, given its quoted path.
    pub fn run(
        &mut self,
        observer: &dyn Observer,
        replay: &(dyn Fn(&str) -> String + Sync),
    ) -> Result<Report> {
        if let Some(out) = &self.options.out {
            Report::prepare(out)?;
        }
        let regressions = match self.options.audits {
            true => Regressions::default(),
            false => Regressions::load(&self.workload)?,
        };
        let Self { trials, options, workload, configurations, workers, .. } = self;
        let used = configurations.iter_mut().enumerate().filter(|(index, configuration)| {
            let mut own = trials.iter().filter(|trial| trial.configuration == *index);
            own.any(|trial| trial.skip.is_none() || configuration.runs_in_a_shard)
        });
        let used = used.map(|(_, configuration)| configuration).collect_vec();
        workers.install(|| Configuration::build(used.into_iter(), options, &workload.suite))?;
        self.check_tracers()?;
        self.trials.extend(self.further_readings().collect_vec());
        let called = self.running().filter(|it| !it.symbols().is_empty()).flat_map(|trial| {
            let case = trial.case().map(|case| &self.workload.oracles[case].case);
            trial.symbols().iter().chain(regressions.symbols(case))
        });
        self.build_twins(called)?;

        let run =
            Execution { schedule: self, replay, verdicts: Mutex::default(), observer, regressions };
        let trials = self.workers.install(|| run.all());
        let report = self.report(trials.map_err(|error| run.with_twin_input(error))?);
        if let Some(out) = &self.options.out {
            report.write(out)?;
        }
        Ok(report)
    }
}

impl Scheduled {
    /// Those that it runs.
    pub(super) fn symbols(&self) -> &[String] {
        match &self.task {
            Task::Case(_) => std::slice::from_ref(&self.symbol),
            Task::Chains(stencils) => stencils,
            Task::Source(_) | Task::Read => &[],
        }
    }
}

impl Configuration {
    pub(super) fn built(&self) -> &Testbed {
        self.testbed.as_ref().expect("a configuration that has trials to run is built")
    }
}

impl<'a> Execution<'a> {
    fn all(&self) -> Result<Vec<Trial>> {
        let (live, skipped): (Vec<_>, Vec<_>) =
            self.schedule.trials.iter().partition(|it| it.skip.is_none());
        let by_case = live.iter().filter_map(|trial| Some((trial.case()?, *trial)));
        let groups = by_case.into_group_map().into_iter().sorted_by_key(|(case, _)| *case);
        let groups: Vec<_> = groups.map(|(case, trials)| self.group(case, trials)).try_collect()?;
        let running = live.iter().filter(|it| !matches!(it.task, Task::Read));
        self.observer.started(running.map(|it| count(self.schedule.numbers(it))).sum());

        let skipped =
            skipped.iter().map(|scheduled| Ok(self.publish(scheduled, self.blank(scheduled)?)));
        let mut trials: Vec<_> = skipped.collect::<Result<_>>()?;
        let others = live.iter().filter(|trial| !matches!(trial.task, Task::Case(_))).copied();
        let work = others.map(Either::Left).chain(groups.iter().map(Either::Right)).par_bridge();
        let done: Vec<Vec<Trial>> = work
            .map(|work| match work {
                Either::Right(group) => self.case(group),
                Either::Left(scheduled) => self.other(scheduled).map(|trial| vec![trial]),
            })
            .collect::<Result<_>>()?;
        trials.extend(done.into_iter().flatten());
        Ok(trials)
    }

    fn group(&self, case: usize, trials: Vec<&'a Scheduled>) -> Result<Group<'a>> {
        let oracle = &self.schedule.workload.oracles[case];
        let numbers = self.schedule.numbers(trials[0]);
        Ok(Group { oracle, inputs: self.schedule.inputs(case)?, numbers, trials })
    }

    fn case(&self, group: &Group<'a>) -> Result<Vec<Trial>> {
        let (mut done, mut running) = (vec![], vec![]);
        for &scheduled in &group.trials {
            match self.testbed(scheduled).plan(&scheduled.symbol)? {
                Ok(plan) => running.push(self.begin(scheduled, Some(plan))?),
                Err(fault) => done.push(self.unbuilt(scheduled, fault)?),
            }
        }
        let (stateful, others): (Vec<_>, Vec<_>) =
            running.iter().partition(|it| it.plan().unit.has_writable_data());
        self.run_together(group, &others, false)?;
        stateful.par_iter().try_for_each(|&trial| self.run_together(group, &[trial], true))?;
        running.par_iter().try_for_each(|trial| self.search(group, trial))?;
        let peers = running.iter().map(|trial| trial.scheduled).collect_vec();
        done.extend(
            running.into_par_iter().map(|it| self.end(it, &peers)).collect::<Result<Vec<_>>>()?,
        );
        Ok(done)
    }

    /// Gives each stretch of a case's inputs to all these trials.
    fn run_together(&self, group: &Group, trials: &[&Running], is_stateful: bool) -> Result<()> {
        let (workload, Group { oracle, inputs, .. }) = (&self.schedule.workload, group);
        let length = Stretch::length(oracle, inputs, is_stateful)?;
        self.each_stretch(group.numbers.clone(), length, trials, |numbers| {
            let mut waiting = trials.iter().filter(|it| it.wants(numbers.start)).collect_vec();
            let mut stretch = Stretch::new(workload, oracle, inputs, numbers);
            if let [first, _, ..] = &waiting[..] {
                let testbeds = waiting.iter().map(|trial| trial.testbed).collect_vec();
                stretch.share(&testbeds).with_context(|| first.scheduled.name.clone())?;
            }
            // Waiting for a busy emulator would idle, and starting another takes time.
            let in_turn = std::iter::from_fn(|| {
                let free = waiting.iter().position(|trial| !trial.testbed.platform.is_busy());
                (!waiting.is_empty()).then(|| waiting.remove(free.unwrap_or(0)))
            });
            in_turn.par_bridge().try_for_each(|trial| {
                let tally = stretch.run(trial.testbed, trial.plan(), &trial.known);
                trial.add(tally.with_context(|| trial.scheduled.name.clone())?);
                Ok(())
            })
        })
    }

    fn search(&self, Group { oracle, inputs, .. }: &Group, trial: &Running) -> Result<()> {
        let (workload, Running { testbed, known, .. }) = (&self.schedule.workload, trial);
        let search = Search { workload, oracle, inputs, testbed, plan: trial.plan(), known };
        let mut tally = trial.tally.lock().expect("no panic under the lock");
        let found = search.run(&tally).with_context(|| trial.scheduled.name.clone())?;
        tally.merge(found);
        Ok(())
    }

    /// Works on the stretches in parallel, as long as any of the trials wants more.
    fn each_stretch(
        &self,
        numbers: Range<u64>,
        length: u64,
        trials: &[&Running],
        work: impl Fn(Range<u64>) -> Result<()> + Sync,
    ) -> Result<()> {
        let advance = |numbers| self.observer.advanced(trials.len() as u64 * count(numbers));
        let mut rest = numbers.clone();
        let wanted = stretches(numbers, length)
            .take_while(|numbers| trials.iter().any(|it| it.wants(numbers.start)))
            .inspect(|numbers| rest.start = numbers.end);
        wanted.par_bridge().try_for_each(|it| work(it.clone()).map(|()| advance(it)))?;
        advance(rest);
        Ok(())
    }

    fn other(&self, scheduled: &'a Scheduled) -> Result<Trial> {
        let stencils = match &scheduled.task {
            Task::Chains(stencils) => stencils,
            Task::Source(fault) => return self.unbuilt(scheduled, fault.clone()),
            Task::Read => return self.read(scheduled),
            Task::Case(_) => unreachable!("a case runs as a group"),
        };
        let trial = self.begin(scheduled, None)?;
        let chains = Chains::new(&self.schedule.workload, trial.testbed, stencils)?;
        self.each_stretch(
            self.schedule.numbers(scheduled),
            Chains::STRETCH,
            &[&trial],
            |numbers| {
                trial.add(
                    chains.run(numbers, &trial.known).with_context(|| scheduled.name.clone())?,
                );
                Ok(())
            },
        )?;
        let is_peer = |it: &&Scheduled| matches!(it.task, Task::Chains(_)) && it.skip.is_none();
        self.end(trial, &self.schedule.trials.iter().filter(is_peer).collect_vec())
    }

    /// Starts a trial with the inputs that the suite has saved for it, which go to its first part.
    fn begin(&self, scheduled: &'a Scheduled, plan: Option<&'a Plan>) -> Result<Running<'a>> {
        let testbed = self.testbed(scheduled);
        let known = testbed.build.known_kinds(&self.schedule.rules, &scheduled.symbol);
        let tally = match self.schedule.numbers(scheduled).start {
            0 => self.regressions.run(&self.schedule.workload, testbed, plan, &known)?,
            _ => Tally::default(),
        };
        let (tally, generated) = (Mutex::new(tally), AtomicU64::default());
        Ok(Running { scheduled, testbed, plan, known, tally, generated })
    }

    pub(super) fn testbed(&self, scheduled: &Scheduled) -> &'a Testbed {
        self.schedule.configurations[scheduled.configuration].built()
    }
}

pub(super) fn count(numbers: Range<u64>) -> u64 {
    numbers.end - numbers.start
}

impl Running<'_> {
    pub fn plan(&self) -> &Plan {
        self.plan.expect("a case's trial has a plan")
    }

    pub fn take_tally(&self) -> Tally {
        std::mem::take(&mut self.tally.lock().expect("no panic under the lock"))
    }

    fn wants(&self, number: u64) -> bool {
        !self.tally.lock().expect("no panic under the lock").is_settled_before(number)
    }

    pub fn generated(&self) -> u64 {
        self.generated.load(Ordering::Relaxed)
    }

    /// Adds what a stretch showed.
    fn add(&self, tally: Tally) {
        self.generated.fetch_add(tally.inputs, Ordering::Relaxed);
        self.tally.lock().expect("no panic under the lock").merge(tally);
    }
}
