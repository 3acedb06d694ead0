//! Takes the run of a sequence apart into its calls. They follow each other in one script, and the
//! buffers that persist stay where the first of them found them.

use std::borrow::Cow;

use anyhow::Result;

use super::{Placement, Plan, PlannedStep, Run};
use crate::generate::Rng;
use crate::guest::Platform;
use crate::input::{Input, Output};
use crate::kind::Fault;

/// About as many calls as one script has room for.
const CALLS_PER_SCRIPT: usize = 384;
/// Each call of a stencil with holes may need a copy, which at a given position takes a whole period
/// of the code's room. So only these many are given the position.
const POSITIONED_CALLS: usize = 64;

/// Which call of a sequence a run is.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    /// The input of the whole sequence.
    pub whole: &'a Input,
    /// Among the calls of the symbol under test. Those of `setup` have none.
    pub number: Option<usize>,
    pub is_first: bool,
}

/// The inputs of each call, for as many of the runs as suit one script. Empty unless they are
/// sequences.
pub fn inputs(runs: &[Run]) -> Vec<Vec<Input>> {
    let mut calls = 0;
    let wholes = runs.iter().map(|run| run.last().input);
    let inputs = wholes.map_while(|whole| {
        let is_wanted = whole.case().sequence.is_some() && calls < CALLS_PER_SCRIPT;
        let inputs: Vec<_> = is_wanted.then(|| whole.in_turn().collect())?;
        calls += inputs.len() + whole.case().setup().len();
        Some(inputs)
    });
    inputs.collect()
}

/// A run for each call of the sequences that have these inputs. Other runs stay as they are.
pub fn calls<'r, 'a>(
    platform: &Platform,
    runs: &'r [Run<'a>],
    inputs: &'a [Vec<Input>],
) -> Result<Cow<'r, [Run<'a>]>> {
    if inputs.is_empty() {
        return Ok(runs.into());
    }
    let mut calls = vec![];
    for (run, inputs) in runs.iter().zip(inputs) {
        let PlannedStep { plan, input: whole, .. } = run.last();
        let setup = plan.setup.iter().map(|setup| (setup, &inputs[0], None));
        let own = inputs.iter().enumerate().map(|(number, input)| (plan, input, Some(number)));
        let (mut placement, has_holes) = (run.placement, !plan.symbol.holes.is_empty());
        for (index, (plan, input, number)) in setup.chain(own).enumerate() {
            let turn = Some(Turn { whole, number, is_first: index == 0 });
            calls.push(Run {
                turn,
                tracing: run.tracing,
                ..Run::new(platform, plan, input, placement)?
            });
            // What does not persist moves, and finds other garbage.
            let noise = Rng::new(placement.noise.into()).bits() as u32;
            let code = placement.code.filter(|_| !has_holes || index + 1 < POSITIONED_CALLS);
            placement = Placement { noise, code, ..placement };
        }
    }
    Ok(calls.into())
}

impl Turn<'_> {
    /// Adds to the output of the sequence what this call gave.
    pub fn deliver(&self, plan: &Plan, given: &Output, whole: &mut Output) {
        let result = plan.symbol.returns.filter(|&it| plan.case.operands[it].role.is_output());
        match (self.number, result) {
            (Some(number), _) => whole.set_turn(number, given),
            (None, Some(result)) => whole.set_bits(result, 0, given.bits(result, 0)),
            (None, None) => {}
        }
    }

    /// Says which call has the fault.
    pub fn blame(&self, plan: &Plan, Fault { kind, message }: Fault) -> Fault {
        let message = match (self.number, self.whole.case().repeats(self.whole.dims())) {
            (None, _) => format!("in the setup {}: {message}", plan.symbol.name),
            (Some(_), 1) => message,
            (Some(number), count) => format!("in call {} of {count}: {message}", number + 1),
        };
        Fault::new(kind, message)
    }
}
