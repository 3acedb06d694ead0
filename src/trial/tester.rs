//! Runs calls and checks them step by step.
//!
//! What a step passes on in registers cannot be seen inside a chain. So every prefix of the chain
//! runs as a call of its own, and what it passes on is the input by which the next step is judged.

use anyhow::Result;
use itertools::Itertools;

use super::call::{Call, Step};
use super::timing::{self, Pair};
use super::{Tally, TwinFault, Workload};
use crate::call::{Outcome, Placement, Plan, PlannedStep, RowPlan, Run, Session};
use crate::case::Argument;
use crate::input::{Input, Output};
use crate::judge::{Expect, Judgement};
use crate::kind::{Fault, Kind};
use crate::trace::Detail;
use crate::trial::Testbed;

/// The first of some calls that fails.
pub struct Broken {
    pub index: usize,
    pub fault: Fault,
    /// As it ran: cut after the step that failed, and with the values that each step received.
    pub call: Call,
}

/// One step of a call under way.
struct Link<'a> {
    plan: &'a Plan,
    input: Input,
    other: Option<Input>,
    undefined: u32,
    expect: Expect,
}

/// A call under way.
#[derive(Default)]
struct Progress<'a> {
    links: Vec<Link<'a>>,
    /// Of each step, when it was the last.
    outputs: Vec<Output>,
    judgement: Judgement,
    placement: Placement,
}

/// Runs calls on one testbed.
pub struct Tester<'a> {
    workload: &'a Workload,
    testbed: &'a Testbed,
    pub session: Session<'a>,
    pub tally: Tally,
    /// Faults of other kinds are passed over.
    pub looks_for: Box<dyn Fn(Kind) -> bool + 'a>,
    /// An input that breaks the twin is then passed over, lest it hide the target's failure.
    pub is_shrinking: bool,
}

impl<'a> Tester<'a> {
    /// A tester for calls that are made of these symbols.
    pub fn new<'s>(
        workload: &'a Workload,
        testbed: &'a Testbed,
        symbols: impl IntoIterator<Item = &'s String>,
    ) -> Result<Result<Self, Fault>> {
        let plans: Vec<_> =
            symbols.into_iter().unique().map(|it| testbed.plan(it)).try_collect()?;
        Ok(plans.into_iter().collect::<Result<_, _>>().map(|plans| Self {
            workload,
            testbed,
            session: Session::new(&testbed.platform, plans, workload.patience),
            tally: Tally::default(),
            looks_for: Box::new(|_| true),
            is_shrinking: false,
        }))
    }

    pub fn alignment(&self, symbol: &str) -> Result<u64> {
        Ok(self.testbed.plan(symbol)??.unit.alignment())
    }

    /// A call ends early where a step's input would be outside its contract.
    pub fn run(&mut self, calls: &[Call]) -> Result<Option<Broken>> {
        let start = |call: &Call| Progress { placement: call.placement, ..Default::default() };
        let mut all = calls.iter().map(start).collect_vec();
        let mut broken = None;
        for round in 0.. {
            let mut live = vec![];
            for (index, (progress, call)) in all.iter_mut().zip(calls).enumerate() {
                let step = call.steps.get(round).filter(|_| progress.outputs.len() == round);
                if let Some(link) =
                    step.map(|it| self.next_link(progress, it)).transpose()?.flatten()
                {
                    progress.links.push(link);
                    live.push(index);
                }
            }
            if live.is_empty() {
                break;
            }
            broken = self.run_round(&mut all, &live)?.or(broken);
            all.truncate(broken.as_ref().map_or(usize::MAX, |broken| broken.index));
        }
        if let Some(leak) = self.first_leak(&all)? {
            all.truncate(leak.index);
            broken = Some(leak);
        }
        for progress in &all {
            self.tally.inputs += u64::from(!progress.links.is_empty());
            if let Some(output) = progress.outputs.last() {
                self.tally.errors.add(progress.judgement);
                self.tally.digest =
                    self.tally.digest.wrapping_add(output.digest(self.tally.inputs));
            }
        }
        Ok(broken)
    }

    /// The first call that parts from the same with other secrets.
    fn first_leak(&mut self, all: &[Progress]) -> Result<Option<Broken>> {
        let platform = &self.testbed.platform;
        let is_wanted = platform.is_traced() && (self.looks_for)(Kind::Timing);
        for (index, progress) in all.iter().enumerate().filter(|_| is_wanted) {
            let [Link { plan, input, other: Some(other), .. }] = &progress.links[..] else {
                continue;
            };
            let pair = Pair { inputs: [input, other], placement: progress.placement };
            if let Some((_, fault)) =
                timing::first_leak(&mut self.session, platform, plan, &[pair])?
            {
                return Ok(Some(Broken {
                    index,
                    fault,
                    call: progress.as_it_ran(progress.placement),
                }));
            }
        }
        Ok(None)
    }

    /// Runs the `live` calls as far as they have got, until one fails.
    fn run_round(&mut self, all: &mut [Progress<'a>], live: &[usize]) -> Result<Option<Broken>> {
        let platform = &self.testbed.platform;
        let rows = live.iter().map(|&index| {
            RowPlan::for_one_call(
                platform,
                &all[index].links.iter().map(|it| it.plan).collect_vec(),
            )
        });
        let rows: Vec<_> = rows.try_collect()?;
        let runs = (live.iter().zip(&rows))
            .map(|(&index, rows)| {
                Run::of_steps(platform, all[index].steps(), all[index].placement, rows)
                    .traced(Detail::Nothing)
            })
            .collect_vec();
        let (mut ended, mut broken) = (vec![], None);
        while ended.len() < runs.len() && broken.is_none() {
            for (outcome, trace) in self.session.execute(&runs[ended.len()..])? {
                let index = live[ended.len()];
                let (faults, passed) = all[index].verdict(outcome);
                if let Some(mut fault) = faults.into_iter().find(|it| (self.looks_for)(it.kind)) {
                    let version = self.testbed.build.emulator.as_ref().map_or("", |it| &it.banner);
                    for erratum in trace.iter().flat_map(|trace| trace.errata(version)) {
                        fault.message += &format!("\n  note      {erratum}");
                    }
                    broken = Some(Broken {
                        index,
                        fault,
                        call: all[index].as_it_ran(outcome.placement),
                    });
                    break;
                }
                ended.push((outcome.placement.code, passed));
            }
        }
        drop(runs);
        for (&index, (code, passed)) in live.iter().zip(ended) {
            // Every prefix of a chain starts at the same position.
            all[index].placement.code = code;
            if let Some((judgement, output)) = passed {
                all[index].outputs.push(output);
                all[index].judgement = judgement;
            }
        }
        Ok(broken)
    }

    /// The step with the operands that the chain hands it, unless they are outside its contract.
    fn next_link(&self, progress: &Progress, step: &Step) -> Result<Option<Link<'a>>> {
        let plan = self.testbed.plan(&step.symbol)??;
        let (mut input, mut undefined) = (step.input.clone(), 0);
        if let Some(registers) = progress.registers() {
            for (index, argument) in plan.symbol.arguments.iter().enumerate() {
                let Argument::Value(operand) = *argument else { continue };
                let Some(bits) = registers.get(index).copied().flatten() else {
                    undefined |= 1 << operand;
                    continue;
                };
                if !plan.case.operands[operand].allows(bits) {
                    return Ok(None);
                }
                input.set_bits(operand, 0, bits);
            }
        }
        let oracle = self.workload.oracle(&step.symbol)?;
        let flushes = self.testbed.flushes();
        let expect = match oracle.expect(&input, flushes) {
            Err(error) if self.is_shrinking && error.is::<TwinFault>() => return Ok(None),
            expect => expect?,
        };
        // Shrinking changes only the first input, and the other follows it.
        let other = step.other.as_ref().map(|other| input.with_secrets_of(other));
        let is_valid = !expect.is_outside_contract()
            && other.as_ref().map_or(Ok(true), |other| oracle.accepts(other, flushes))?;
        Ok(is_valid.then_some(Link { plan, input, other, undefined, expect }))
    }
}

impl Progress<'_> {
    fn steps(&self) -> Vec<PlannedStep<'_>> {
        let links = self.links.iter();
        links
            .map(|it| PlannedStep { plan: it.plan, input: &it.input, undefined: it.undefined })
            .collect()
    }

    fn as_it_ran(&self, placement: Placement) -> Call {
        let step = |it: &Link| Step {
            symbol: it.plan.symbol.name.clone(),
            input: it.input.clone(),
            other: it.other.clone(),
        };
        Call { steps: self.links.iter().map(step).collect(), placement }
    }

    /// All its faults, and the output of the last step if that is right.
    fn verdict(&self, outcome: &Outcome) -> (Vec<Fault>, Option<(Judgement, Output)>) {
        let judged =
            outcome.outputs().map(|all| Ok((self.judge(all)?, all[all.len() - 1].clone())));
        let (passed, mismatch) = match judged.transpose() {
            Ok(passed) => (passed, None),
            Err(fault) => (None, Some(fault)),
        };
        (outcome.faults.iter().cloned().chain(mismatch).collect(), passed)
    }

    /// What the last step passed on.
    fn registers(&self) -> Option<Vec<Option<u64>>> {
        let (link, output) = (self.links.last()?, self.outputs.last()?);
        let value = |operand: usize| match link.plan.case.operands[operand].role.is_output() {
            true => Some(output.bits(operand, 0)),
            false => (link.undefined >> operand & 1 == 0).then(|| link.input.bits(operand, 0)),
        };
        Some(
            link.plan.symbol.exits[0]
                .passes
                .iter()
                .filter_map(Argument::value)
                .map(value)
                .collect(),
        )
    }

    /// Judges the last step, and again what the earlier ones left in memory.
    fn judge(&self, outputs: &[Output]) -> Result<Judgement, Fault> {
        for ((link, alone), now) in self.links.iter().zip(&self.outputs).zip(outputs) {
            let (operands, mut output) = (&link.plan.case.operands, alone.clone());
            for operand in operands.iter().positions(|operand| operand.role.is_output()) {
                if link.plan.is_in_memory(operand) {
                    output.bytes_mut(operand).copy_from_slice(now.bytes(operand));
                }
            }
            link.expect.judge(&link.input, &output).map_err(|Fault { kind, message }| {
                Fault::new(
                    kind,
                    format!("in the earlier step {}: {message}", link.plan.symbol.name),
                )
            })?;
        }
        let last = &self.links[outputs.len() - 1];
        last.expect.judge(&last.input, &outputs[outputs.len() - 1])
    }
}
