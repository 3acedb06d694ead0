//! One trial on its way through a stretch of inputs: runs them, judges them, and finds the culprit.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::call::{Call, Step};
use super::investigate::HASTY;
use super::portion::Judgeable;
use super::tally::{History, Source};
use super::timing::{self, Pair};
use super::{Caught, Oracle, Tally, Workload};
use crate::call::{Placement, Plan, Run, Session};
use crate::generate::{Inputs, SINGLE_INPUTS};
use crate::input::Input;
use crate::judge::Expected;
use crate::kind::{Fault, Kind};
use crate::report::COUNTED_INPUTS;
use crate::trace::{Coverage, Detail};
use crate::trial::Testbed;

/// Each hang costs an emulator, so an attempt ends after so many that a rule expects.
const KNOWN_HANGS: usize = 32;

pub struct Attempt<'a> {
    oracle: &'a Oracle,
    inputs: &'a Inputs,
    testbed: &'a Testbed,
    plan: &'a Plan,
    known: &'a [Kind],
    seed: u64,
    /// The number of its first input.
    start: u64,
    started: Instant,
    session: Session<'a>,
    hangs: usize,
    pub feed: Feed,
    pub vector_bits: Option<u32>,
    pub tally: Tally,
}

/// Where an attempt's inputs come from.
pub enum Feed {
    Generated,
    /// With those that it has been given.
    Searched(Vec<Input>),
}

/// A run that showed something.
struct Suspect<'r> {
    run: Judgeable<'r>,
    placement: Placement,
    /// What the checks found in any of its calls.
    faults: Vec<Fault>,
    /// The first call with a wrong result.
    mismatch: Option<(usize, Fault)>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        workload: &Workload,
        (oracle, inputs): (&'a Oracle, &'a Inputs),
        testbed: &'a Testbed,
        plan: &'a Plan,
        known: &'a [Kind],
        start: u64,
    ) -> Self {
        let session = Session::new(&testbed.platform, vec![plan], workload.patience);
        let (seed, started, tally) = (workload.options.seed, Instant::now(), Tally::default());
        Self {
            oracle,
            inputs,
            testbed,
            plan,
            known,
            seed,
            start,
            started,
            session,
            hangs: 0,
            feed: Feed::Generated,
            vector_bits: None,
            tally,
        }
    }

    pub fn is_over(&self) -> bool {
        self.tally.caught.is_some() || self.hangs >= KNOWN_HANGS
    }

    pub fn end(self) -> Tally {
        Tally { peak_stack: self.session.peak_stack(), time: self.started.elapsed(), ..self.tally }
    }

    pub fn run(&mut self, all: &[Judgeable]) -> Result<()> {
        if let Feed::Searched(given) = &mut self.feed {
            given.extend(all.iter().map(|run| run.input.clone()));
        }
        let (plan, platform, place) = (self.plan, &self.testbed.platform, self.placer());
        let is_whole =
            |run: &Judgeable| run.input.calls() == 1 || plan.can_repeat(platform, place(run.first));
        for runs in all.chunk_by(|run, next| is_whole(run) == is_whole(next)) {
            if is_whole(&runs[0]) { self.run_whole(runs) } else { self.run_call_by_call(runs) }?;
        }
        self.vary_secrets(all)
    }

    fn is_traced(&self, number: u64) -> bool {
        number < SINGLE_INPUTS || matches!(self.feed, Feed::Searched(_))
    }

    fn placer(&self) -> impl Fn(u64) -> Placement + use<> {
        let (seed, run_length) = (self.seed, self.inputs.run_length());
        let is_searched = matches!(self.feed, Feed::Searched(_));
        let is_stencil = self.plan.symbol.is_stencil();
        // Moving the code is dear, and so is each copy of a stencil for other addresses.
        let place = move |number| match is_searched {
            true if is_stencil => Placement { stage: 0, ..Placement::of_input(seed, number / 64) },
            true => Placement { stage: 0, ..Placement::of_input(seed, number) },
            false => Placement::of_run(seed, number, run_length),
        };
        let vector_bits = self.vector_bits;
        move |number| Placement { vector_bits, ..place(number) }
    }

    /// Returns whether any run showed anything.
    fn run_whole(&mut self, all: &[Judgeable]) -> Result<bool> {
        let place = self.placer();
        let runs = all.iter().map(|it| {
            let run = Run::new(&self.testbed.platform, self.plan, it.input, place(it.first))?;
            anyhow::Ok(if self.is_traced(it.first) { run.traced(Detail::Nothing) } else { run })
        });
        let runs: Vec<_> = runs.try_collect()?;
        let (mut done, mut has_shown) = (0, false);
        while done < runs.len() && !self.is_over() {
            let mut suspects = vec![];
            for (outcome, trace) in self.session.execute(&runs[done..])? {
                let (run, mut mismatch) = (all[done], None);
                if let (Some(trace), Some(rules)) = (trace, &self.testbed.platform.rules) {
                    let blank = || Coverage::new(rules, &self.plan.unit);
                    let (coverage, work) =
                        (self.tally.coverage.get_or_insert_with(blank), run.input.work());
                    coverage.add(&trace);
                    coverage
                        .taken_by(&trace)
                        .for_each(|it| self.tally.leads.add(it, work, run.first));
                    if run.first < COUNTED_INPUTS {
                        self.tally.counted += 1;
                        self.tally.instructions += trace.instructions();
                    }
                }
                // The calls of a run that shows anything are repeated, and counted then.
                if outcome.faults.is_empty() || run.input.calls() == 1 {
                    self.tally.inputs += run.input.calls() as u64;
                    if let Some([output]) = outcome.outputs() {
                        let (flushes, errors) = (self.testbed.flushes(), &mut self.tally.errors);
                        mismatch = self.oracle.judge(run, output, flushes, errors)?;
                        self.tally.digest =
                            self.tally.digest.wrapping_add(output.digest(run.number(0)));
                    }
                }
                if !outcome.faults.is_empty() || mismatch.is_some() {
                    let (placement, faults) = (outcome.placement, outcome.faults.clone());
                    suspects.push(Suspect { run, placement, faults, mismatch });
                }
                done += 1;
            }
            has_shown |= !suspects.is_empty();
            suspects.into_iter().try_for_each(|suspect| self.blame(suspect))?;
        }
        Ok(has_shown)
    }

    fn run_call_by_call(&mut self, all: &[Judgeable]) -> Result<bool> {
        let calls = all.iter().flat_map(|run| (0..run.input.calls()).map(move |call| (run, call)));
        let mut alone =
            calls.map(|(run, it)| (run, it, run.input.call(it), Expected::default())).collect_vec();
        let unstated =
            alone.iter_mut().map(|(run, call, input, it)| (run.number(*call), &*input, it));
        self.oracle.state(unstated, self.testbed.flushes())?;
        let alone =
            alone.iter().map(|(run, call, input, expected)| run.only(*call, input, expected));
        self.run_whole(&alone.collect_vec())
    }

    fn blame(&mut self, Suspect { run, placement, faults, mismatch }: Suspect) -> Result<()> {
        let last = run.input.calls() - 1;
        if self.is_over() || last > 0 && !faults.is_empty() && self.run_call_by_call(&[run])? {
            return Ok(());
        }
        // What does not recur call by call happened all the same.
        for (call, fault) in faults.into_iter().map(|fault| (last, fault)).chain(mismatch) {
            if fault.kind == Kind::Timeout {
                (self.hangs, self.session.patience) = (self.hangs + 1, HASTY);
            }
            if self.tally.first_of(fault.kind, self.known).is_none() {
                self.catch(run.number(call), (run.input.call(call), None), placement, fault);
            }
        }
        Ok(())
    }

    /// Holds each traced input against one with other secrets.
    fn vary_secrets(&mut self, all: &[Judgeable]) -> Result<()> {
        let platform = &self.testbed.platform;
        // Each pair would pay again for a hang that a rule expects.
        let is_wanted = !self.plan.case.constant_time.is_empty() && platform.is_traced();
        if !is_wanted || self.is_over() || self.hangs > 0 {
            return Ok(());
        }
        let mut others = vec![];
        for run in all.iter().filter(|run| self.is_traced(run.first)) {
            let other =
                self.oracle.guarded(|| self.inputs.with_other_secrets(run.input, run.first))?;
            if other != *run.input && self.oracle.accepts(&other, self.testbed.flushes())? {
                others.push((run, other));
            }
        }
        self.tally.pairs += others.len() as u64;
        if self.tally.first_of(Kind::Timing, self.known).is_some() {
            return Ok(());
        }
        let place = self.placer();
        let pairs = others
            .iter()
            .map(|(run, other)| Pair { inputs: [run.input, other], placement: place(run.first) });
        let leak =
            timing::first_leak(&mut self.session, platform, self.plan, &pairs.collect_vec())?;
        if let Some((index, fault)) = leak {
            let (run, other) = others.swap_remove(index);
            self.catch(run.first, (run.input.clone(), Some(other)), place(run.first), fault);
        }
        Ok(())
    }

    fn catch(
        &mut self,
        number: u64,
        (input, other): (Input, Option<Input>),
        placement: Placement,
        fault: Fault,
    ) {
        let step = Step { symbol: self.plan.symbol.name.clone(), input, other };
        let source = match self.feed {
            Feed::Generated => Source::Generated(number),
            Feed::Searched(_) => Source::Searched(number),
        };
        let (kind, call, history) =
            (fault.kind, Call { steps: vec![step], placement }, self.history(number));
        *self.tally.first_of(kind, self.known) = Some(Caught { source, fault, call, history });
    }

    fn history(&self, number: u64) -> History {
        // Without variables, code can pass something on only through the memory of recent calls.
        let recent = number.saturating_sub(SINGLE_INPUTS);
        let start = if self.session.is_stateful() { self.start } else { self.start.max(recent) };
        let (place, symbol) = (self.placer(), self.plan.symbol.name.clone());
        let call = move |(number, input)| Call {
            steps: vec![Step { symbol: symbol.clone(), input, other: None }],
            placement: place(number),
        };
        if let Feed::Searched(given) = &self.feed {
            let all = (self.start..number).zip(given.iter().cloned());
            return all.skip((start - self.start) as usize).map(call).collect_vec().into();
        }
        let inputs = self.inputs.clone();
        let calls = move || (start..).zip(inputs.range(start..number)).map(&call).collect();
        // The calls of a run that was repeated count twice.
        let repeated = if number < SINGLE_INPUTS { 0 } else { self.inputs.run_length() };
        History { length: (number - start + repeated) as usize, calls: Arc::new(calls) }
    }
}
