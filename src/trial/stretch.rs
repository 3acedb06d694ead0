//! The hot path: a stretch of one case's inputs, generated once and run on every target.

use std::iter::Peekable;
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
    /// Whether another trial will want the same inputs. If not, one portion is used over and over.
    is_shared: bool,
    portions: Vec<Portion>,
    /// The runs that no portion has yet.
    rest: Peekable<Box<dyn Iterator<Item = Range<u64>> + 'a>>,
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
        is_shared: bool,
    ) -> Self {
        let rest: Box<dyn Iterator<Item = _>> = Box::new(inputs.runs(numbers.clone()));
        Self {
            workload,
            oracle,
            inputs,
            numbers,
            is_shared,
            portions: vec![],
            rest: rest.peekable(),
        }
    }

    /// Runs the stretch until an input fails with a kind that is not `known`.
    pub fn run(&mut self, testbed: &Testbed, plan: &Plan, known: &[Kind]) -> Result<Tally> {
        testbed.at_each_length(|vector_bits| self.run_at(vector_bits, testbed, plan, known))
    }

    fn run_at(
        &mut self,
        vector_bits: Option<u32>,
        testbed: &Testbed,
        plan: &Plan,
        known: &[Kind],
    ) -> Result<Tally> {
        let Self { workload, oracle, inputs, .. } = *self;
        if !self.is_shared && !self.portions.is_empty() {
            *self = Self::new(workload, oracle, inputs, self.numbers.clone(), false);
        }
        let mut attempt =
            Attempt::new(workload, (oracle, inputs), testbed, plan, known, self.numbers.start);
        attempt.vector_bits = vector_bits;
        for index in 0.. {
            let slot = if self.is_shared { index } else { 0 };
            if attempt.is_over() || self.portions.len() <= index && self.rest.peek().is_none() {
                break;
            } else if self.portions.len() <= index {
                self.portions.resize_with(slot + 1, Portion::default);
                self.portions[slot].fill(oracle, inputs, &mut self.rest)?;
            }
            attempt.run(&self.portions[slot].judgeable(oracle, testbed.flushes())?)?;
        }
        Ok(attempt.end())
    }
}
