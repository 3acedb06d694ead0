//! What the checks make of each run.

use std::ops::Range;

use smallvec::SmallVec;

use super::observe::Observation;
use super::{Check, Placement, PlannedStep};
use crate::input::Output;
use crate::kind::Fault;
use crate::trace::Detail;

/// What came of one run.
#[derive(Default)]
pub struct Outcome {
    /// All that the checks found, the likeliest cause first. The outputs are still to be judged.
    pub faults: Vec<Fault>,
    /// With what the session chose filled in, so that the run can be repeated.
    pub placement: Placement,
    outputs: SmallVec<[Output; 1]>,
    has_outputs: bool,
    /// The numbers of its calls among those that the tracer still has.
    pub(super) trace: Option<Range<usize>>,
}

impl Outcome {
    /// One for each step, unless some call never gave its results.
    #[inline]
    pub fn outputs(&self) -> Option<&[Output]> {
        self.has_outputs.then_some(&self.outputs)
    }

    /// Checks a run, or the next call of its sequence. `index` counts the runs of the script.
    #[inline]
    pub(super) fn add(&mut self, observation: &Observation, index: usize) {
        let (run, earlier) = (observation.run, self.faults.len());
        // A setup must keep the secrets too, but is neither counted nor covered.
        if run.turn.is_none_or(|turn| turn.number.is_some()) || run.tracing != Some(Detail::Nothing)
        {
            let first = self.trace.as_ref().map_or(index, |calls| calls.start);
            self.trace = observation.trace.map(|_| first..index + 1);
            self.placement.code = observation.encoded.placement.code;
        }
        Check::run(observation, &mut self.faults);
        self.has_outputs = observation.has_results() && (self.has_outputs || !run.continues());
        let PlannedStep { plan, input, .. } = run.steps()[0];
        if self.has_outputs {
            self.outputs.resize_with(run.steps().len(), || Output::new(input));
        }
        let Some(turn) = run.turn else {
            if self.has_outputs {
                observation.read_outputs(&mut self.outputs);
            }
            return;
        };
        // What one call has broken stays broken in those after it.
        for fault in self.faults.split_off(earlier) {
            if self.faults.iter().all(|known| known.kind != fault.kind) {
                self.faults.push(turn.blame(plan, fault));
            }
        }
        if self.has_outputs {
            let mut given = [Output::new(input)];
            observation.read_outputs(&mut given);
            if turn.is_first {
                self.outputs[0].reset(turn.whole);
            }
            turn.deliver(plan, &given[0], &mut self.outputs[0]);
        }
    }
}

/// A list that keeps the memory of the outcomes that it has had.
#[derive(Default)]
pub struct Outcomes {
    all: Vec<Outcome>,
    len: usize,
}

impl Outcomes {
    /// Adds one in which nothing has happened yet.
    #[inline]
    pub fn begin(&mut self, placement: Placement) -> &mut Outcome {
        if self.all.len() == self.len {
            self.all.push(Outcome::default());
        }
        let outcome = &mut self.all[self.len];
        self.len += 1;
        outcome.faults.clear();
        (outcome.placement, outcome.has_outputs, outcome.trace) = (placement, false, None);
        outcome
    }

    /// Empties it, and returns how long it was.
    pub fn clear(&mut self) -> usize {
        std::mem::take(&mut self.len)
    }

    pub fn all(&mut self) -> &mut [Outcome] {
        &mut self.all[..self.len]
    }

    #[inline]
    pub fn last(&mut self) -> &mut Outcome {
        &mut self.all[self.len - 1]
    }
}
