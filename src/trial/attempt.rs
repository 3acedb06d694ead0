//! One trial on its way through a stretch of inputs: runs them, judges them, and finds the culprit.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::call::{Call, Step};
use super::investigate::HASTY;
use super::portion::Judgeable;
use super::tally::{History, Source};
use super::{Caught, Oracle, Tally, Workload};
use crate::call::{Placement, Plan, Run, Session};
use crate::generate::{Inputs, SINGLE_INPUTS};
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
    tally: Tally,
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
            tally,
        }
    }

    pub fn flushes(&self) -> bool {
        self.testbed.platform.toolset.target.flushes_subnormals
    }

    pub fn is_over(&self) -> bool {
        self.tally.caught.is_some() || self.hangs >= KNOWN_HANGS
    }

    pub fn end(self) -> Tally {
        Tally { peak_stack: self.session.peak_stack(), time: self.started.elapsed(), ..self.tally }
    }

    pub fn run(&mut self, all: &[Judgeable]) -> Result<()> {
        match self.plan.has_immediates() {
            true => self.run_call_by_call(all).map(drop),
            false => self.run_whole(all).map(drop),
        }
    }

    /// Returns whether any run showed anything.
    fn run_whole(&mut self, all: &[Judgeable]) -> Result<bool> {
        let runs = all.iter().map(|it| {
            let placement = Placement::of_run(self.seed, it.first, self.inputs.run_length());
            let run = Run::new(&self.testbed.platform, self.plan, it.input, placement)?;
            anyhow::Ok(if it.first < SINGLE_INPUTS { run.traced(Detail::Nothing) } else { run })
        });
        let runs: Vec<_> = runs.try_collect()?;
        let (mut done, mut has_shown) = (0, false);
        while done < runs.len() && !self.is_over() {
            let mut suspects = vec![];
            for (outcome, trace) in self.session.execute(&runs[done..])? {
                let (run, mut mismatch) = (all[done], None);
                if let (Some(trace), Some(rules)) = (trace, &self.testbed.platform.rules) {
                    let blank = || Coverage::new(rules, &self.plan.unit);
                    self.tally.coverage.get_or_insert_with(blank).add(&trace);
                    if run.first < COUNTED_INPUTS {
                        self.tally.counted += 1;
                        self.tally.instructions += trace.instructions();
                    }
                }
                // The calls of a run that shows anything are repeated, and counted then.
                if outcome.faults.is_empty() || run.input.calls() == 1 {
                    self.tally.inputs += run.input.calls() as u64;
                    if let Some([output]) = outcome.outputs() {
                        mismatch = self.oracle.judge(run, output, &mut self.tally.errors)?;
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
        for (_, _, input, expected) in &mut alone {
            self.oracle.state(expected, input, self.flushes())?;
        }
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
                let (kind, number) = (fault.kind, run.number(call));
                let step =
                    Step { symbol: self.plan.symbol.name.clone(), input: run.input.call(call) };
                let call = Call { steps: vec![step], placement };
                let (source, history) = (Source::Generated(number), self.history(number));
                *self.tally.first_of(kind, self.known) =
                    Some(Caught { source, fault, call, history });
            }
        }
        Ok(())
    }

    fn history(&self, number: u64) -> History {
        // Without variables, code can pass something on only through the memory of recent calls.
        let recent = number.saturating_sub(SINGLE_INPUTS);
        let start = if self.session.is_stateful() { self.start } else { self.start.max(recent) };
        let (inputs, seed, symbol) =
            (self.inputs.clone(), self.seed, self.plan.symbol.name.clone());
        let calls = move || {
            let call = |(number, input)| Call {
                steps: vec![Step { symbol: symbol.clone(), input }],
                placement: Placement::of_run(seed, number, inputs.run_length()),
            };
            (start..).zip(inputs.range(start..number)).map(call).collect()
        };
        // The calls of a run that was repeated count twice.
        let repeated = if number < SINGLE_INPUTS { 0 } else { self.inputs.run_length() };
        History { length: (number - start + repeated) as usize, calls: Arc::new(calls) }
    }
}
