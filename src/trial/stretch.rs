//! The hot path: a stretch of one case's inputs, generated once and run on every target.

use std::ops::Range;

use anyhow::Result;

use super::attempt::Attempt;
use super::portion::{Portion, footprint};
use super::{Oracle, Tally, Workload};
use crate::call::{Placement, Plan};
use crate::generate::{Inputs, SINGLE_INPUTS};
use crate::kind::Kind;
use crate::trial::Testbed;

/// About the most memory that the inputs of a stretch and their expected results may take.
const STRETCH_BYTES: usize = 16 << 20;
const SAMPLE: u64 = 64;
/// Code with variables keeps them for so many inputs.
const STATEFUL_STRETCH: u64 = 1 << 15;

pub struct Stretch<'a> {
    workload: &'a Workload,
    oracle: &'a Oracle,
    inputs: &'a Inputs,
    numbers: Range<u64>,
    /// All its inputs, if they are [shared](Self::share). If not, one portion is used over and over.
    shared: Vec<Portion>,
}

impl<'a> Stretch<'a> {
    /// How many inputs of a case make a stretch. It does not depend on what else is selected.
    /// Stateful code cannot share one, which would not fit in memory.
    pub fn length(oracle: &Oracle, inputs: &Inputs, is_stateful: bool) -> Result<u64> {
        if is_stateful {
            return Ok(STATEFUL_STRETCH);
        }
        let (mut count, mut bytes, mut input) = (0, 1, inputs.blank());
        for run in
            inputs.runs(SINGLE_INPUTS..u64::MAX).take((SAMPLE / inputs.run_length()) as usize + 1)
        {
            oracle.guarded(|| inputs.fill(run, &mut input))?;
            (count, bytes) = (count + input.calls(), bytes + footprint(&input));
            if bytes > STRETCH_BYTES {
                break;
            }
        }
        let longest = Placement::stage_length(inputs.run_length());
        Ok(1 << ((STRETCH_BYTES * count / bytes) as u64).clamp(1, longest).ilog2())
    }

    pub fn new(
        workload: &'a Workload,
        oracle: &'a Oracle,
        inputs: &'a Inputs,
        numbers: Range<u64>,
    ) -> Self {
        Self { workload, oracle, inputs, numbers, shared: vec![] }
    }

    /// Makes the inputs and their expected results once for all these testbeds.
    pub fn share(&mut self, testbeds: &[&Testbed]) -> Result<()> {
        let mut runs = self.inputs.runs(self.numbers.clone()).peekable();
        while runs.peek().is_some() {
            let mut portion = Portion::default();
            portion.fill(self.oracle, self.inputs, &mut runs)?;
            testbeds.iter().try_for_each(|it| portion.state(self.oracle, it.flushes()))?;
            self.shared.push(portion);
        }
        Ok(())
    }

    /// Runs the stretch until an input fails with a kind that is not `known`.
    pub fn run(&self, testbed: &Testbed, plan: &Plan, known: &[Kind]) -> Result<Tally> {
        let Self { workload, oracle, inputs, .. } = *self;
        let flushes = testbed.flushes();
        testbed.at_each_length(|vector_bits| {
            let mut attempt =
                Attempt::new(workload, (oracle, inputs), testbed, plan, known, self.numbers.start);
            attempt.vector_bits = vector_bits;
            let (mut shared, mut own) = (self.shared.iter(), Portion::default());
            let mut runs = inputs.runs(self.numbers.clone()).peekable();
            while !attempt.is_over() {
                let portion = match shared.next() {
                    Some(portion) => portion,
                    None if !self.shared.is_empty() || runs.peek().is_none() => break,
                    None => {
                        own.fill(oracle, inputs, &mut runs)?;
                        own.state(oracle, flushes)?;
                        &own
                    }
                };
                attempt.run(&portion.judgeable(oracle, flushes))?;
            }
            Ok(attempt.end())
        })
    }
}
