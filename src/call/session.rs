//! Executes runs on a borrowed machine, batch by batch, and has each checked.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::encode::{Batch, CALLS_PER_COPY, Encoder};
use super::lease::Lease;
use super::locate::Locator;
use super::observe::Observation;
use super::outcome::{Outcome, Outcomes};
use super::patcher::Patcher;
use super::{Check, Plan, Run, sequence, stack, tracing};
use crate::guest::{Platform, Script, Stop};
use crate::kind::{Fault, Kind};
use crate::trace::{Trace, Tracer};

/// Copies of a stencil that a stage may spend on shapes that end at a guard, before it earns more.
const FIRST_COPIES: usize = 16;
/// The first script shows how much stack must be painted anew for each call, so it is short.
const FIRST_RUNS: usize = 8;
/// A trap wastes the rest of its batch, so the next starts with this many runs, and they double.
const RUNS_AFTER_A_TRAP: usize = 4;

/// How much CPU time a call may take before it counts as a hang.
#[derive(Clone, Copy)]
pub struct Patience {
    pub base: Duration,
    pub per_operation: Duration,
}

pub struct Session<'a> {
    platform: &'a Platform,
    /// With those of their setups.
    plans: Vec<&'a Plan>,
    has_one_symbol: bool,
    pub patience: Patience,
    lease: Lease<'a>,
    /// Matches what the machine holds, or what the last one held when it was lost.
    patcher: Option<Patcher<'a>>,
    credit: [usize; 2],
    most_runs: usize,
    batch: Batch,
    /// Those of the last batch.
    outcomes: Outcomes,
}

impl<'a> Session<'a> {
    pub fn new(platform: &'a Platform, plans: Vec<&'a Plan>, patience: Patience) -> Self {
        Self {
            platform,
            has_one_symbol: plans.len() == 1,
            plans: plans.into_iter().flat_map(Plan::with_setup).collect(),
            patience,
            lease: Lease::new(platform),
            patcher: None,
            credit: [0; 2],
            most_runs: usize::MAX,
            batch: Batch::default(),
            outcomes: Outcomes::default(),
        }
    }

    /// Executes the first of these runs, and as many more as one script gets through.
    pub fn execute(
        &mut self,
        runs: &[Run],
    ) -> Result<impl Iterator<Item = (&Outcome, Option<Trace<'_>>)> + use<'_>> {
        self.outcomes.clear();
        let is_first = self.batch.runs.is_empty() && runs[0].calls() == 1;
        let most_runs = if is_first { FIRST_RUNS } else { self.most_runs };
        let mut shared_faults = self.execute_batch(&runs[..runs.len().min(most_runs)])?;
        if !shared_faults.is_empty() && self.outcomes.all().len() > 1 {
            // If they do not recur when the runs go one by one, they happened all the same.
            for run in &runs[..self.outcomes.clear()] {
                self.outcomes.all().iter_mut().for_each(|outcome| outcome.trace = None);
                let own = self.execute_batch(std::slice::from_ref(run))?;
                if !own.is_empty() {
                    shared_faults = own;
                    break;
                }
            }
        }
        let is_cut_short = !shared_faults.is_empty() || self.outcomes.last().outputs().is_none();
        self.most_runs =
            if is_cut_short { RUNS_AFTER_A_TRAP } else { self.most_runs.saturating_mul(2) };
        self.outcomes.last().faults.append(&mut shared_faults);
        let outcomes = &*self.outcomes.all();
        let mut faults = outcomes.iter().flat_map(|outcome| &outcome.faults);
        self.lease.is_suspect |= faults.any(|fault| fault.kind != Kind::Value);
        let tracer = self.lease.machine.as_ref().and_then(|machine| machine.tracer.as_ref());
        Ok(outcomes
            .iter()
            .map(move |it| (it, it.trace.clone().and_then(|calls| tracer?.trace_of(calls).ok()))))
    }

    /// Whether the code has writable data, through which one call can affect the next.
    pub fn is_stateful(&self) -> bool {
        self.plans.iter().any(|plan| plan.unit.has_writable_data())
    }

    /// Makes the next call the first that the code has seen.
    pub fn forget(&mut self) {
        self.patcher = None;
    }

    /// Gives the machine back. The next call borrows one anew.
    pub fn restart(&mut self) {
        self.forget();
        self.lease.end();
    }

    /// The most stack that any call has used, in bytes.
    pub fn peak_stack(&self) -> u64 {
        self.lease.peak_stack()
    }

    /// Where an instruction of the last call is, and on a second line what it is.
    pub fn describe(&self, pc: u64) -> String {
        let known = || {
            let (plan, encoded) = (self.plans.last()?, self.batch.runs.last()?);
            let names = plan.buffers.iter().map(|it| &plan.case.operands[it.operand].name);
            let placed = &self.batch.buffers[encoded.buffers.clone()];
            let (patcher, memory) = (self.patcher.as_ref()?, &self.lease.machine.as_ref()?.memory);
            let operands = names.map(|name| format!("`{name}`")).zip(placed);
            Locator { patcher, memory, is_live: false }.describe(pc, operands)
        };
        known().unwrap_or(format!("{pc:#x}"))
    }

    /// The code as the last call found it, as an ELF file with symbols, and its entry.
    pub fn last_code(&self) -> Option<(Vec<u8>, u64)> {
        let (patcher, encoded) = (self.patcher.as_ref()?, self.batch.runs.last()?);
        let entry = patcher.copies[encoded.copy].steps[0].entry;
        Some((patcher.image.executable(entry, &self.platform.agent.object), entry))
    }

    /// Adds the outcomes of one script, and returns the faults that any of its runs may have caused.
    fn execute_batch(&mut self, runs: &[Run]) -> Result<Vec<Fault>> {
        let inputs = sequence::inputs(runs);
        let runs = &*sequence::calls(self.platform, runs, &inputs)?;
        let mut was_killed = false;
        loop {
            let end = match self.encode(runs)? {
                Ok(end) => end,
                Err(fault) => {
                    self.outcomes.begin(runs[0].placement).faults.push(fault);
                    return Ok(vec![]);
                }
            };
            let machine = self.lease.machine.as_mut().expect("encoding borrows a machine");
            let (batch, Patience { base, per_operation }) = (&self.batch, self.patience);
            let limit = |op| {
                let run = &runs[batch.run_at(op)];
                let work = run.steps().iter().map(|step| step.input.work()).sum::<usize>();
                base + per_operation.mul_f64((work * run.calls()) as f64)
            };
            let stop = machine.run(end, &limit).err();
            let reached =
                stop.as_ref().map_or(batch.runs.len(), |_| batch.run_at(machine.current()) + 1);
            let is_killed = matches!(&stop, Some(Stop::Died(death)) if death.from_outside);
            let faults = (!is_killed).then(|| self.check(&runs[..reached], stop.as_ref()));
            if let Some(Stop::Hang { .. } | Stop::Died(_)) = stop {
                self.lease.lose();
            }
            match (faults, stop) {
                (Some(faults), _) => return faults,
                (None, Some(stop)) if was_killed => bail!("twice, {stop}"),
                (None, _) => was_killed = true,
            }
        }
    }

    /// Checks the runs that began. `stop` is what ended the last of them, if it did not finish.
    fn check(&mut self, runs: &[Run], stop: Option<&Stop>) -> Result<Vec<Fault>> {
        let (Some(machine), Some(patcher)) = (&mut self.lease.machine, &self.patcher) else {
            unreachable!("encoding loads the machine")
        };
        let mut shared_faults = vec![];
        for (index, (run, encoded)) in runs.iter().zip(&self.batch.runs).enumerate() {
            let is_last = index + 1 == runs.len();
            let stop = stop.filter(|_| is_last);
            let tracer = machine.tracer.as_ref().filter(|_| run.tracing.is_some());
            // A call can stop the script before its first instruction.
            let trace = tracer.map(|it| it.trace(index)).filter(|it| it.is_ok() || stop.is_none());
            let observation = Observation {
                trace: trace.transpose()?,
                platform: self.platform,
                memory: &machine.memory,
                clean_state: &machine.state,
                lacked: machine.tracer.as_ref().and_then(Tracer::lacked),
                batch: &self.batch,
                stop,
                patcher,
                run,
                encoded,
                is_uniform: false,
            }
            .compared();
            if !run.continues() {
                self.outcomes.begin(encoded.placement);
            }
            self.outcomes.last().add(&observation, index);
            if is_last {
                shared_faults = Check::script(&observation);
            }
        }
        if !shared_faults.is_empty() {
            patcher.mend(&mut machine.memory);
        }
        self.lease.repaint_frame();
        Ok(shared_faults)
    }

    /// Returns the script's end, or why the first run cannot be patched.
    fn encode(&mut self, runs: &[Run]) -> Result<Result<u64, Fault>> {
        let (platform, stage) = (self.platform, runs[0].placement.stage);
        let vector_bits = runs[0].placement.vector_bits;
        if self.lease.renew(vector_bits, stack::top(&runs[0], &platform.layout))? {
            self.forget();
        }
        // Moving code would reset its data, and hide a fault that takes many calls to show.
        let stays = self.is_stateful();
        let wholes = runs.chunk_by(|_, next| next.continues());
        let first = wholes.clone().next().expect("there is a run");
        let fits = |it: &mut Patcher| (it.stage == stage || stays) && it.has_room(first);
        let patcher = match self.patcher.take().and_then(|mut it| fits(&mut it).then_some(it)) {
            Some(patcher) => patcher,
            None => match Patcher::new(platform, &self.plans, stage) {
                Ok(patcher) => {
                    self.credit = [FIRST_COPIES * CALLS_PER_COPY; 2];
                    patcher
                }
                Err(fault) => return Ok(Err(fault)),
            },
        };

        self.batch.reset(stack::common_frame(&self.plans, &runs[0], &platform.layout));
        // In a long run, calls find what the ones before them left on the stack.
        let stack_depth = if runs[0].calls() == 1 { self.lease.record_peak_stack() } else { 0 };
        let machine = self.lease.machine.as_mut().expect("just borrowed");
        let mut encoder = Encoder {
            platform,
            patcher: self.patcher.insert(patcher),
            batch: &mut self.batch,
            script: Script::new(&mut machine.memory, platform),
            stack_depth,
            shares_copies: self.has_one_symbol,
            credit: &mut self.credit,
        };
        let is_traced = runs[0].tracing.is_some();
        let is_alike = |Run { placement, tracing, .. }: &Run| {
            (placement.stage, placement.vector_bits, tracing.is_some())
                == (stage, vector_bits, is_traced)
        };
        for whole in wholes.take_while(|whole| is_alike(&whole[0])) {
            let done = encoder.batch.runs.len();
            if !encoder.has_room(whole) {
                break;
            }
            match whole.iter().try_for_each(|run| encoder.add(run)) {
                Ok(()) => {}
                Err(fault) if done == 0 => {
                    self.patcher = None;
                    return Ok(Err(fault));
                }
                // It fails again at the head of the next batch, once the runs before it are judged.
                Err(_) => return self.encode(&runs[..done]),
            }
        }
        ensure!(
            !encoder.batch.runs.is_empty(),
            "the input does not fit the memory of {}: its buffers may take {} bytes{}",
            platform.toolset.target.name,
            platform.layout.input_limit(),
            if first.len() > 1 { ", in all calls together; lower `repeat`" } else { "" }
        );
        if let Some(tracer) = &mut machine.tracer {
            tracing::announce(tracer, encoder.patcher, &platform.layout, runs, encoder.batch)?;
        }
        encoder.patcher.send(&mut encoder.script);
        Ok(Ok(encoder.script.end()))
    }
}
