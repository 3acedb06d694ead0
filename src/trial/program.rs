//! A routine, a stencil or a chain with its inputs, which any rig can run and check step by step.
//!
//! What a step passes on in registers cannot be seen inside a chain. So every prefix of the chain
//! runs as a program of its own, and what it passes on is the input by which the next step is judged.

use anyhow::Result;
use itertools::Itertools;

use super::{Lab, Tally};
use crate::build::Rig;
use crate::call::{self, Call, Failed, Placement, Session, Subject};
use crate::case::Argument;
use crate::input::{Input, Output};
use crate::judge::{Expect, Judgement};
use crate::kind::Fault;

#[derive(Clone, Debug)]
pub struct Program {
    pub steps: Vec<Step>,
    pub placement: Placement,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub symbol: String,
    /// After the first step, operands that arrive in registers take what the chain gives them.
    pub input: Input,
}

impl Program {
    pub fn of(call: &Call) -> Self {
        let step = |step: &call::Step| Step {
            symbol: step.subject.symbol.name.clone(),
            input: step.input.clone(),
        };
        Self { steps: call.steps.iter().map(step).collect(), placement: call.placement }
    }
}

/// The first of some programs that fails.
pub struct Broken {
    pub index: usize,
    pub fault: Fault,
    /// As it ran: cut after the step that failed, and with the values that each step received.
    pub program: Program,
}

/// One step of a program under way.
struct Link<'a> {
    subject: &'a Subject,
    input: Input,
    undefined: u16,
    expect: Expect,
}

/// A program under way.
#[derive(Default)]
struct Progress<'a> {
    links: Vec<Link<'a>>,
    /// Of each step, when it was the last.
    outputs: Vec<Output>,
    judgement: Judgement,
    placement: Placement,
}

/// Runs programs on one rig.
pub struct Runner<'a> {
    lab: &'a Lab,
    rig: &'a Rig,
    pub session: Session<'a>,
    pub tally: Tally,
}

impl<'a> Runner<'a> {
    /// A runner for programs that are made of these symbols.
    pub fn new<'s>(
        lab: &'a Lab,
        rig: &'a Rig,
        symbols: impl IntoIterator<Item = &'s String>,
    ) -> Result<Result<Self, Fault>> {
        let subjects: Vec<_> =
            symbols.into_iter().unique().map(|it| rig.subject(it)).try_collect()?;
        Ok(subjects.into_iter().collect::<Result<_, _>>().map(|subjects| Self {
            lab,
            rig,
            session: Session::new(&rig.platform, subjects, lab.patience),
            tally: Tally::default(),
        }))
    }

    pub fn alignment(&self, symbol: &str) -> Result<u64> {
        Ok(self.rig.subject(symbol)??.unit.alignment())
    }

    /// A program ends early where a step's input would be outside its contract.
    pub fn run(&mut self, programs: &[Program]) -> Result<Option<Broken>> {
        let start =
            |program: &Program| Progress { placement: program.placement, ..Default::default() };
        let mut all = programs.iter().map(start).collect_vec();
        let mut broken = None;
        for round in 0.. {
            let mut live = vec![];
            for (index, (progress, program)) in all.iter_mut().zip(programs).enumerate() {
                let step = program.steps.get(round).filter(|_| progress.links.len() == round);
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
            let mut calls = live.iter().map(|&index| all[index].call()).collect_vec();
            let mut passed = vec![];
            let failed = self.session.run(&mut calls, &mut |call, outputs| {
                passed.push((all[live[call]].judge(outputs)?, outputs[round].clone()));
                Ok(())
            })?;
            if let Some(Failed { index, fault }) = failed {
                broken =
                    Some(Broken { index: live[index], fault, program: Program::of(&calls[index]) });
            }
            // Every prefix of a chain starts at the same position.
            let positions = calls.into_iter().map(|call| call.placement.code).collect_vec();
            for ((&index, (judgement, output)), code) in live.iter().zip(passed).zip(positions) {
                all[index].outputs.push(output);
                all[index].judgement = judgement;
                all[index].placement.code = code;
            }
            all.truncate(broken.as_ref().map_or(usize::MAX, |broken| broken.index));
        }
        for progress in &all {
            if let Some(output) = progress.outputs.last() {
                self.tally.add(self.tally.inputs, progress.judgement, output);
            }
        }
        Ok(broken)
    }

    /// The step with the operands that the chain hands it, unless they are outside its contract.
    fn next_link(&self, progress: &Progress, step: &Step) -> Result<Option<Link<'a>>> {
        let subject = self.rig.subject(&step.symbol)??;
        let (mut input, mut undefined) = (step.input.clone(), 0);
        if let Some(registers) = progress.registers() {
            for (index, argument) in subject.symbol.arguments.iter().enumerate() {
                let Argument::Value(operand) = *argument else { continue };
                let Some(bits) = registers.get(index).copied().flatten() else {
                    undefined |= 1 << operand;
                    continue;
                };
                if !subject.case.operands[operand].allows(bits) {
                    return Ok(None);
                }
                input.set_bits(operand, 0, bits);
            }
        }
        let mut expect = Expect::new(&input, self.rig.platform.kit.target.flushes_subnormals);
        self.lab.oracle(&step.symbol)?.expect(&input, &mut expect)?;
        Ok((!expect.is_outside_contract()).then_some(Link { subject, input, undefined, expect }))
    }
}

impl Progress<'_> {
    fn call(&self) -> Call<'_> {
        let steps = (self.links.iter()).map(|link| call::Step {
            subject: link.subject,
            input: &link.input,
            undefined: link.undefined,
        });
        Call { steps: steps.collect(), placement: self.placement }
    }

    /// What the last step passed on.
    fn registers(&self) -> Option<Vec<Option<u64>>> {
        let (link, output) = (self.links.last()?, self.outputs.last()?);
        let value = |&operand: &usize| match link.subject.case.operands[operand].role.is_output() {
            true => Some(output.bits(operand, 0)),
            false => (link.undefined >> operand & 1 == 0).then(|| link.input.bits(operand, 0)),
        };
        Some(link.subject.symbol.exits[0].passes.iter().map(value).collect())
    }

    /// Judges the last step, and again what the earlier ones left in memory.
    fn judge(&self, outputs: &[Output]) -> Result<Judgement, Fault> {
        for ((link, alone), now) in self.links.iter().zip(&self.outputs).zip(outputs) {
            let (operands, mut output) = (&link.subject.case.operands, alone.clone());
            for operand in operands.iter().positions(|operand| operand.role.is_output()) {
                if link.subject.symbol.has_address_of(operand, operands) {
                    output.bytes_mut(operand).copy_from_slice(now.bytes(operand));
                }
            }
            link.expect.judge(&link.input, &output).map_err(|Fault { kind, message }| {
                Fault::new(
                    kind,
                    format!("in the earlier step {}: {message}", link.subject.symbol.name),
                )
            })?;
        }
        let last = &self.links[outputs.len() - 1];
        last.expect.judge(&last.input, &outputs[outputs.len() - 1])
    }
}
