//! Runs a plan. The piece of work is a span of one case's inputs, on all the targets.

use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::column::Column;
use super::plan::{Plan, Planned, Task};
use crate::build::Rig;
use crate::call::Subject;
use crate::generate::Inputs;
use crate::kind::Fault;
use crate::link;
use crate::report::{self, Build, Report, Settings, Status, Trial};
use crate::trial::{Chains, Oracle, Regressions, Span, Tally, stretches};

/// Fewer inputs than this may all go unjudged by chance.
const ENOUGH_TO_JUDGE: u64 = 50;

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
    trials: Vec<&'a Planned>,
}

/// A trial under way.
pub(super) struct Running<'a> {
    pub planned: &'a Planned,
    pub rig: &'a Rig,
    pub subject: Option<&'a Subject>,
    tally: Mutex<Tally>,
}

pub(super) struct Run<'a> {
    pub plan: &'a Plan,
    /// The start of the command that replays a file.
    pub replay: &'a (dyn Fn(&str) -> String + Sync),
    /// Whether a trial fails on a scenario. Several targets often shrink to the same one.
    pub verdicts: Mutex<FxHashMap<(String, String), bool>>,
    observer: &'a dyn Observer,
    regressions: Regressions,
}

impl Plan {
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
        let regressions = Regressions::load(&self.lab)?;
        let Self { trials, options, lab, columns, workers, .. } = self;
        let is_used = |index| trials.iter().any(|it| it.column == index && it.skip.is_none());
        let used = columns.iter_mut().enumerate().filter(|(index, _)| is_used(*index));
        let used = used.map(|(_, column)| column).collect_vec();
        workers.install(|| Column::build(used.into_iter(), options, &lab.suite))?;

        let run = Run { plan: self, replay, verdicts: Mutex::default(), observer, regressions };
        let report = self.report(self.workers.install(|| run.all())?);
        if let Some(out) = &self.options.out {
            report.write(out)?;
        }
        Ok(report)
    }

    /// Builds the code of every trial, and gives the subjects of those that are symbols.
    pub fn subjects(&mut self) -> Result<Vec<(&Planned, Result<&Subject, Fault>)>> {
        let Self { trials, options, lab, columns, workers, .. } = self;
        workers.install(|| Column::build(columns.iter_mut(), options, &lab.suite))?;
        let symbols =
            trials.iter().filter(|it| matches!(it.task, Task::Case(_)) && it.skip.is_none());
        symbols.map(|it| Ok((it, columns[it.column].built().subject(&it.symbol)?))).collect()
    }

    fn report(&self, trials: Vec<Trial>) -> Report {
        let options = &self.options;
        let settings = Settings {
            seed: options.seed,
            cases: options.cases,
            size: options.size.as_ref().map(|size| format!("{}..{}", size.start(), size.end())),
            classes: options.classes.iter().sorted().dedup().map(ToString::to_string).collect(),
        };
        let columns = self.trials.iter().map(|trial| trial.column).unique();
        let builds = columns.map(|index| self.columns[index].report()).collect();
        Report {
            shard: self.shard.clone(),
            accepted: self.lab.suite.accepted.clone(),
            ..Report::new(settings, builds, trials)
        }
    }
}

impl Column {
    pub(super) fn built(&self) -> &Rig {
        self.rig.as_ref().expect("a column that has trials to run is built")
    }

    fn report(&self) -> Build {
        let (target, toolchain) = (self.pair.target.name.clone(), self.toolchain.clone());
        self.rig
            .as_ref()
            .map_or(Build { target, toolchain, ..Build::default() }, |it| it.build.clone())
    }
}

impl<'a> Run<'a> {
    fn all(&self) -> Result<Vec<Trial>> {
        let (live, skipped): (Vec<_>, Vec<_>) =
            self.plan.trials.iter().partition(|it| it.skip.is_none());
        let by_case = live.iter().filter_map(|trial| match trial.task {
            Task::Case(case) => Some((case, *trial)),
            _ => None,
        });
        let groups = by_case.into_group_map().into_iter().sorted_by_key(|(case, _)| *case);
        let groups: Vec<_> = groups.map(|(case, trials)| self.group(case, trials)).try_collect()?;
        self.observer.started(live.len() as u64 * self.plan.lab.cases);

        let mut trials =
            skipped.iter().map(|planned| self.publish(planned, self.blank(planned))).collect_vec();
        let others = live.iter().filter(|trial| !matches!(trial.task, Task::Case(_))).copied();
        let work = others.map(Err).chain(groups.iter().map(Ok)).par_bridge();
        let done: Vec<Vec<Trial>> = work
            .map(|work| match work {
                Ok(group) => self.case(group),
                Err(planned) => self.other(planned).map(|trial| vec![trial]),
            })
            .collect::<Result<_>>()?;
        trials.extend(done.into_iter().flatten());
        Ok(trials)
    }

    fn group(&self, case: usize, trials: Vec<&'a Planned>) -> Result<Group<'a>> {
        let oracle = &self.plan.lab.oracles[case];
        let inputs = oracle.inputs(&self.plan.lab.options)?.expect("the plan checked the classes");
        Ok(Group { oracle, inputs, trials })
    }

    fn case(&self, Group { oracle, inputs, trials }: &Group<'a>) -> Result<Vec<Trial>> {
        let lab = &self.plan.lab;
        let (mut done, mut running) = (vec![], vec![]);
        for &planned in trials {
            match self.rig(planned).subject(&planned.symbol)? {
                Ok(subject) => running.push(self.begin(planned, Some(subject))?),
                Err(fault) => done.push(self.unbuilt(planned, fault)),
            }
        }
        let spans = stretches(lab.cases, Span::length(oracle, inputs, lab.cases)?);
        let spans = spans.take_while(|span| running.iter().any(|it| it.wants(span.start)));
        spans.par_bridge().try_for_each(|numbers| {
            let mut waiting = running.iter().filter(|it| it.wants(numbers.start)).collect_vec();
            let mut span = Span::new(lab, oracle, inputs, numbers.clone(), waiting.len() > 1);
            while !waiting.is_empty() {
                // Waiting for a busy emulator would idle, and starting another takes time.
                let free = waiting.iter().position(|trial| !trial.rig.platform.is_busy());
                let trial = waiting.remove(free.unwrap_or(0));
                let subject = trial.subject.expect("a case's trial has a subject");
                trial
                    .add(span.run(trial.rig, subject).with_context(|| trial.planned.name.clone())?);
                self.observer.advanced(numbers.end - numbers.start);
            }
            anyhow::Ok(())
        })?;
        let peers = running.iter().map(|trial| trial.planned).collect_vec();
        done.extend(
            running.into_par_iter().map(|it| self.end(it, &peers)).collect::<Result<Vec<_>>>()?,
        );
        Ok(done)
    }

    fn other(&self, planned: &'a Planned) -> Result<Trial> {
        let stencils = match &planned.task {
            Task::Chains(stencils) => stencils,
            Task::Source(fault) => return Ok(self.unbuilt(planned, fault.clone())),
            Task::Case(_) => unreachable!("a case runs as a group"),
        };
        let trial = self.begin(planned, None)?;
        let chains = Chains::new(&self.plan.lab, trial.rig, stencils)?;
        let spans =
            stretches(self.plan.lab.cases, Chains::SPAN).take_while(|it| trial.wants(it.start));
        spans.par_bridge().try_for_each(|numbers| {
            trial.add(chains.run(numbers.clone()).with_context(|| planned.name.clone())?);
            self.observer.advanced(numbers.end - numbers.start);
            anyhow::Ok(())
        })?;
        let is_peer = |it: &&Planned| matches!(it.task, Task::Chains(_)) && it.skip.is_none();
        self.end(trial, &self.plan.trials.iter().filter(is_peer).collect_vec())
    }

    /// Starts a trial with the inputs that the suite has saved for it.
    fn begin(&self, planned: &'a Planned, subject: Option<&'a Subject>) -> Result<Running<'a>> {
        let rig = self.rig(planned);
        let tally = self.regressions.run(&self.plan.lab, rig, subject)?;
        Ok(Running { planned, rig, subject, tally: Mutex::new(tally) })
    }

    /// `peers` are the trials on which a failing input is tried as well.
    fn end(&self, running: Running<'a>, peers: &[&Planned]) -> Result<Trial> {
        let planned = running.planned;
        let mut tally =
            std::mem::take(&mut *running.tally.lock().expect("no panic under the lock"));
        let mut trial = Trial {
            code: running.subject.map(|subject| self.code(subject)),
            seconds: tally.time.as_secs_f32(),
            inputs: tally.inputs,
            ..self.blank(planned)
        };
        if let Some(caught) = tally.caught.take() {
            // Other workers may have run later inputs meanwhile, which is chance and not counted.
            let saved = self.regressions.count(running.subject);
            trial.inputs = trial.inputs.min(caught.number.map_or(saved, |it| saved + it + 1));
            trial.failure = Some(self.failure(&running, caught, peers)?);
            trial.status = Status::Fail;
        } else if tally.judged == 0 && tally.unjudged > 0 && tally.inputs >= ENOUGH_TO_JUDGE {
            bail!(
                "{}: the reference judges no output at all; are its bounds infinite?",
                planned.name
            );
        } else if tally.inputs > 0 {
            trial.status = Status::Pass;
            (trial.judged, trial.unjudged) = (tally.judged, tally.unjudged);
            (trial.worst_error, trial.errors) = (tally.worst_error as f32, tally.errors);
            trial.digest = Some(format!("{:016x}", tally.digest));
            trial.peak_stack = Some(tally.peak_stack);
        } else if running.subject.is_none() {
            trial.reason = Some("every stencil fails its own trial".into());
        } else {
            bail!("{}: the reference puts every input outside the contract", planned.name);
        }
        Ok(self.publish(planned, trial))
    }

    fn code(&self, Subject { unit, symbol, .. }: &Subject) -> report::Code {
        // Only a report on disk shows the disassembly.
        let listing = self.plan.options.out.iter().flat_map(|_| unit.listing());
        report::Code {
            size: unit.size(),
            total_size: unit.total_size(),
            final_jump_droppable: symbol.is_stencil().then(|| unit.final_jump().is_some()),
            relocation_types: unit.relocation_types().map(Into::into).collect(),
            support_symbols: unit.support_symbols().map(Into::into).collect(),
            disassembly: listing.map(line).collect(),
        }
    }

    fn unbuilt(&self, planned: &Planned, Fault { kind, message }: Fault) -> Trial {
        let failure = Some(report::Failure { kind, message, replay: None });
        self.publish(planned, Trial { status: Status::Fail, failure, ..self.blank(planned) })
    }

    fn blank(&self, planned: &Planned) -> Trial {
        let column = &self.plan.columns[planned.column];
        let (family, case_hash) = match &planned.task {
            Task::Case(case) => {
                let oracle = &self.plan.lab.oracles[*case];
                (oracle.case.family.as_str(), oracle.fingerprint().into())
            }
            Task::Chains(stencils) => ("chain", crate::trial::fingerprint(stencils)),
            Task::Source(_) => ("source", String::new()),
        };
        Trial {
            target: column.pair.target.name.clone(),
            toolchain: column.toolchain.clone(),
            symbol: planned.symbol.clone(),
            family: family.into(),
            reason: planned.skip.clone(),
            case_hash,
            ..Trial::default()
        }
    }

    fn publish(&self, planned: &Planned, mut trial: Trial) -> Trial {
        if let Some(rig) = &self.plan.columns[planned.column].rig {
            trial.apply(&self.plan.rules, &rig.build);
        }
        self.observer.finished(&trial);
        trial
    }

    pub(super) fn rig(&self, planned: &Planned) -> &'a Rig {
        self.plan.columns[planned.column].built()
    }
}

impl Running<'_> {
    fn wants(&self, number: u64) -> bool {
        !self.tally.lock().expect("no panic under the lock").is_settled_before(number)
    }

    fn add(&self, tally: Tally) {
        self.tally.lock().expect("no panic under the lock").merge(tally);
    }
}

fn line(line: link::Line) -> report::Line {
    let marks = line.marks.iter().map(|mark| format!("{} {}", mark.relocation, mark.symbol));
    report::Line {
        offset: line.offset,
        relocation: marks.reduce(|all, mark| format!("{all}, {mark}")),
        hole: line.marks.iter().any(|mark| mark.is_hole),
        text: line.text,
    }
}
