//! A twin: the plain C function whose results are a case's reference. It runs as any code does,
//! behind an agent, but on the host's own CPU.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::Testbed;
use super::investigate::{HANG_SHRINK_TIME, HASTY};
use crate::call::{Patience, Placement, Plan, Run, Session};
use crate::generate::{self, Budget, InputTree};
use crate::input::{Input, Output};
use crate::judge::{Expect, first_difference};
use crate::kind::{Fault, Kind, labelled};

/// So that the twin's garbage is not the target's.
const SEED: u64 = 0x7477_696e;

pub struct Twin {
    plain: TwinBuild,
    /// The same with subnormals flushed to zero, if a target needs it.
    flushing: Option<TwinBuild>,
    patience: Patience,
}

pub struct TwinBuild {
    pub testbed: Arc<Testbed>,
    pub plan: Plan,
}

/// What a twin did wrong. That is a mistake in the suite, and no target's failure.
#[derive(Clone, Debug, thiserror::Error)]
pub struct TwinFault {
    symbol: String,
    pub fault: Fault,
    pub input: Input,
}

impl fmt::Display for TwinFault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { symbol, fault: Fault { kind, message }, input } = self;
        writeln!(
            formatter,
            "{}: its twin {symbol} fails [{kind}]; mend the twin, or keep such inputs from it\n{message}",
            input.case()
        )?;
        formatter.write_str(&labelled("input", &input.to_string()))
    }
}

impl Twin {
    pub fn new(plain: TwinBuild, flushing: Option<TwinBuild>, patience: Patience) -> Self {
        Self { plain, flushing, patience }
    }

    /// Runs each once, given the number of its first input, and hands on its results.
    pub(super) fn results(
        &self,
        runs: &[(u64, &Input)],
        take: impl FnMut(usize, &Output),
    ) -> Result<()> {
        let place = |&(first, input): &(u64, &'_ Input)| {
            let placement = Placement { stage: 0, ..Placement::of_input(SEED, first) };
            // The host's CPU has no plugin to swap buffers past a guard.
            if input.calls() == 1 { placement } else { placement.unguarded() }
        };
        let runs = runs.iter().map(|run| (run.1, place(run))).collect_vec();
        self.plain.run(&runs, self.patience, take)
    }

    /// States one call with more care, as is due before a target is blamed.
    pub(super) fn expect(&self, input: &Input, expect: &mut Expect) -> Result<()> {
        let plain = self.plain.sure_result(input, self.patience)?;
        let flushing = self.flushing.as_ref().filter(|_| expect.flushes_subnormals());
        let flushed = flushing.map(|it| it.sure_result(input, self.patience)).transpose()?;
        expect.like(input, &plain, flushed.as_ref());
        Ok(())
    }

    /// The same fault on the smallest input.
    pub fn shrink(&self, found: TwinFault) -> TwinFault {
        let fault_on = |input: &Input, patience| {
            let fault = self.plain.sure_result(input, patience).err()?.downcast::<TwinFault>();
            fault.ok().filter(|it| it.fault.kind == found.fault.kind)
        };
        let smallest = generate::shrink(
            InputTree::new(found.input.clone()),
            |inputs| inputs.iter().position(|input| fault_on(input, HASTY).is_some()),
            Budget { time: HANG_SHRINK_TIME, ..Budget::for_bytes(found.input.total_bytes()) },
        );
        fault_on(&smallest, self.patience).unwrap_or(found)
    }
}

impl TwinBuild {
    /// The result of one call, which must be the same wherever its buffers lie, in any garbage.
    fn sure_result(&self, input: &Input, patience: Patience) -> Result<Output> {
        let mut outputs = vec![];
        let runs = Placement::contrasting().map(|placement| (input, placement));
        self.run(&runs, patience, |_, output| outputs.push(output.clone()))?;
        let Some(element) = outputs[1..].iter().find_map(|it| first_difference(&outputs[0], it))
        else {
            return Ok(outputs.swap_remove(0));
        };
        let message = format!(
            "{element} changes from call to call: the twin leaves it unwritten, or reads something \
             that is no input. What the code need not write belongs under `inouts`"
        );
        Err(self.fault(input.clone(), Fault::new(Kind::Value, message)))
    }

    fn run(
        &self,
        all: &[(&Input, Placement)],
        patience: Patience,
        mut take: impl FnMut(usize, &Output),
    ) -> Result<()> {
        let platform = &self.testbed.platform;
        // What is an `int` to a case for 32-bit targets may be a `size_t` to the twin.
        let extended = |placement| Placement { extends_arguments: true, ..placement };
        let runs =
            all.iter().map(|&(input, it)| Run::new(platform, &self.plan, input, extended(it)));
        let runs: Vec<_> = runs.try_collect()?;
        let (mut session, mut done) = (Session::new(platform, vec![&self.plan], patience), 0);
        while done < runs.len() {
            for (outcome, _) in session.execute(&runs[done..])? {
                match (outcome.faults.first(), outcome.outputs()) {
                    (None, Some([output])) => take(done, output),
                    (Some(fault), _) => return Err(self.blame(all[done].0, patience, fault)),
                    _ => unreachable!("a routine without a fault has results"),
                }
                done += 1;
            }
        }
        Ok(())
    }

    /// Finds the call of a run that has the fault. If none shows it alone, the first stands for all.
    fn blame(&self, run: &Input, patience: Patience, fault: &Fault) -> anyhow::Error {
        let mut calls = (0..run.calls()).filter(|_| run.calls() > 1);
        let alone = calls.find_map(|call| self.sure_result(&run.call(call), patience).err());
        alone.unwrap_or_else(|| self.fault(run.call(0), fault.clone()))
    }

    fn fault(&self, input: Input, fault: Fault) -> anyhow::Error {
        TwinFault { symbol: self.plan.symbol.name.clone(), fault, input }.into()
    }
}
