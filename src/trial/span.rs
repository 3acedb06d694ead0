//! The hot path: a stretch of one case's inputs, generated once and run on every target.

use std::ops::Range;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::program::Program;
use super::{Caught, Lab, Oracle, Tally};
use crate::build::Rig;
use crate::call::{Call, Failed, Placement, Session, Subject};
use crate::generate::Inputs;
use crate::input::Input;
use crate::judge::Expect;

/// Inputs per script: enough to hide the switch between processes, few enough to stay in cache.
const BATCH: u64 = 512;
/// About the most memory that the inputs of a span and their expected results may take.
const SPAN_BYTES: usize = 16 << 20;
const SAMPLE: u64 = 32;

pub struct Span<'a> {
    lab: &'a Lab,
    oracle: &'a Oracle,
    inputs: &'a Inputs,
    numbers: Range<u64>,
    /// Whether another trial will want the same inputs. If not, one batch is used over and over.
    is_shared: bool,
    batches: Vec<Batch>,
}

#[derive(Default)]
struct Batch {
    numbers: Range<u64>,
    inputs: Vec<Input>,
    /// For targets that keep subnormals, and for those that may flush them.
    expected: [Expected; 2],
}

#[derive(Default)]
struct Expected {
    is_current: bool,
    each: Vec<Expect>,
}

impl<'a> Span<'a> {
    /// How many inputs of a case make a span. It depends on nothing but the inputs.
    pub fn length(oracle: &Oracle, inputs: &Inputs, cases: u64) -> Result<u64> {
        let footprint = |input: Input| {
            let outputs = input.case().operands.iter().positions(|it| it.role.is_output());
            input.total_bytes() + 32 * outputs.map(|operand| input.len(operand)).sum::<usize>()
        };
        let (mut count, mut bytes) = (0, 1);
        let mut sample = inputs.range(0..SAMPLE.min(cases));
        while let Some(input) = oracle.guarded(|| sample.next())?.filter(|_| bytes < SPAN_BYTES) {
            (count, bytes) = (count + 1, bytes + footprint(input));
        }
        Ok(1 << ((SPAN_BYTES * count / bytes) as u64).clamp(1, Placement::LONG_STAGE).ilog2())
    }

    pub fn new(
        lab: &'a Lab,
        oracle: &'a Oracle,
        inputs: &'a Inputs,
        numbers: Range<u64>,
        is_shared: bool,
    ) -> Self {
        Self { lab, oracle, inputs, numbers, is_shared, batches: vec![] }
    }

    /// Runs the span until an input fails.
    pub fn run(&mut self, rig: &Rig, subject: &Subject) -> Result<Tally> {
        let started = Instant::now();
        let (seed, flushes) = (self.lab.options.seed, rig.platform.kit.target.flushes_subnormals);
        let mut session = Session::new(&rig.platform, vec![subject], self.lab.patience);
        let mut tally = Tally::default();
        for (index, start) in self.numbers.clone().step_by(BATCH as usize).enumerate() {
            let numbers = start..self.numbers.end.min(start + BATCH);
            let slot = if self.is_shared { index } else { 0 };
            if self.batches.len() == slot {
                self.batches.push(Batch::default());
            }
            let batch = &mut self.batches[slot];
            if batch.numbers != numbers {
                self.oracle.guarded(|| self.inputs.refill(numbers.clone(), &mut batch.inputs))?;
                batch.expected.iter_mut().for_each(|expected| expected.is_current = false);
                batch.numbers = numbers;
            }
            batch.expect(self.oracle, flushes)?;

            let expected = &batch.expected[usize::from(flushes)].each;
            let valid = (0..batch.inputs.len()).filter(|&it| !expected[it].is_outside_contract());
            let valid = valid.collect_vec();
            let call = |&index: &usize| {
                let placement = Placement::of_input(seed, start + index as u64);
                Call::single(subject, &batch.inputs[index], placement)
            };
            let mut calls = valid.iter().map(call).collect_vec();
            let mut panic = None;
            let failed = session.run(&mut calls, &mut |call, outputs| {
                let index = valid[call];
                match self
                    .oracle
                    .guarded(|| expected[index].judge(&batch.inputs[index], &outputs[0]))
                {
                    Ok(judgement) => tally.add(start + index as u64, judgement?, &outputs[0]),
                    Err(error) => panic = Some(error),
                }
                Ok(())
            })?;
            panic.map_or(Ok(()), Err)?;
            if let Some(Failed { index, fault }) = failed {
                let number = start + valid[index] as u64;
                let program = Program::of(&calls[index]);
                let earlier =
                    (self.numbers.start..).zip(self.inputs.range(self.numbers.start..number));
                let earlier = earlier.map(|(number, input)| {
                    Program::of(&Call::single(subject, &input, Placement::of_input(seed, number)))
                });
                tally.inputs += 1;
                tally.caught = Some(Caught {
                    number: Some(number),
                    file: None,
                    fault,
                    program,
                    earlier: earlier.collect(),
                });
                break;
            }
        }
        tally.peak_stack = session.peak_stack();
        tally.time = started.elapsed();
        Ok(tally)
    }
}

impl Batch {
    fn expect(&mut self, oracle: &Oracle, flushes: bool) -> Result<()> {
        let expected = &mut self.expected[usize::from(flushes)];
        if !std::mem::replace(&mut expected.is_current, true) {
            for (index, input) in self.inputs.iter().enumerate() {
                match expected.each.get_mut(index) {
                    Some(expect) => expect.reset(input, flushes),
                    None => expected.each.push(Expect::new(input, flushes)),
                }
                oracle.expect(input, &mut expected.each[index])?;
            }
        }
        Ok(())
    }
}
