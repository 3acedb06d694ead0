//! What a trial's inputs showed, in a form that adds up in any order.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::call::Call;
use super::leads::Leads;
use crate::judge::Errors;
use crate::kind::{Fault, Kind};
use crate::trace::Coverage;

#[derive(Clone, Default)]
pub struct Tally {
    pub inputs: u64,
    /// Those of the inputs that the search added.
    pub searched: u64,
    pub errors: Errors,
    /// Changes with any bit of any result, but for the payload and sign of a NaN.
    pub digest: u64,
    pub peak_stack: u64,
    pub time: Duration,
    /// Absent for chains, and without a tracer.
    pub coverage: Option<Coverage>,
    pub(super) leads: Leads,
    /// How many inputs were held against one with other secrets.
    pub pairs: u64,
    /// How many of the first generated inputs were counted, and their instructions.
    pub(super) counted: u64,
    pub(super) instructions: u64,
    /// The hashes of the suite's saved inputs that ran.
    pub saved_inputs: Vec<String>,
    /// The failure with the lowest number, of a kind that no rule expects. It ends the trial.
    pub caught: Option<Caught>,
    /// The same of a kind that a rule expects. The trial goes on, or it would hide all others.
    pub known: Option<Caught>,
}

/// A failure as it was first met.
#[derive(Clone)]
pub struct Caught {
    pub source: Source,
    pub fault: Fault,
    pub call: Call,
    pub history: History,
}

/// Where an input came from. Saved ones run first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Saved { file: PathBuf, hash: String },
    Generated(u64),
    Searched(u64),
}

/// What ran before a call since the code was loaded. It can be long, and is seldom needed.
#[derive(Clone)]
pub struct History {
    /// At least as many calls as there were.
    pub length: usize,
    pub calls: Arc<dyn Fn() -> Vec<Call> + Send + Sync>,
}

impl From<Vec<Call>> for History {
    fn from(calls: Vec<Call>) -> Self {
        Self { length: calls.len(), calls: Arc::new(move || calls.clone()) }
    }
}

impl Tally {
    /// Where the first failure of this kind goes, given the kinds that rules expect.
    pub(super) fn first_of(&mut self, kind: Kind, known: &[Kind]) -> &mut Option<Caught> {
        if known.contains(&kind) { &mut self.known } else { &mut self.caught }
    }

    pub fn mean_instructions(&self) -> Option<f64> {
        (self.counted > 0).then(|| self.instructions as f64 / self.counted as f64)
    }

    pub fn merge(&mut self, other: Self) {
        let first = |own: &mut Option<Caught>, other: Option<Caught>| {
            *own = own.take().into_iter().chain(other).min_by(|a, b| a.source.cmp(&b.source));
        };
        self.inputs += other.inputs;
        self.searched += other.searched;
        self.errors.merge(&other.errors);
        self.digest = self.digest.wrapping_add(other.digest);
        self.peak_stack = self.peak_stack.max(other.peak_stack);
        self.time += other.time;
        self.leads.merge(other.leads);
        self.pairs += other.pairs;
        self.counted += other.counted;
        self.instructions += other.instructions;
        match (&mut self.coverage, other.coverage) {
            (Some(own), Some(other)) => own.merge(&other),
            (own, other) => *own = own.take().or(other),
        }
        self.saved_inputs.extend(other.saved_inputs);
        first(&mut self.caught, other.caught);
        first(&mut self.known, other.known);
    }

    /// Whether an input before this one has ended the trial.
    pub fn is_settled_before(&self, number: u64) -> bool {
        self.caught.as_ref().is_some_and(|caught| caught.source < Source::Generated(number))
    }
}
