//! What a trial's inputs showed, in a form that adds up in any order.

use std::time::Duration;

use super::program::Program;
use crate::case::Type;
use crate::input::Output;
use crate::judge::Judgement;
use crate::kind::Fault;
use crate::report::Histogram;

#[derive(Clone, Default)]
pub struct Tally {
    pub inputs: u64,
    pub judged: u64,
    pub unjudged: u64,
    pub worst_error: f64,
    pub errors: Histogram,
    /// Changes with any bit of any result, but for the payload and sign of a NaN.
    pub digest: u64,
    pub peak_stack: u64,
    pub time: Duration,
    /// The failure with the lowest number.
    pub caught: Option<Caught>,
}

/// A failure as it was first met.
#[derive(Clone)]
pub struct Caught {
    /// The input's number. A saved one has none, and comes before all others.
    pub number: Option<u64>,
    /// The file of a saved input.
    pub file: Option<std::path::PathBuf>,
    pub fault: Fault,
    pub program: Program,
    /// What ran before it since the code was loaded.
    pub earlier: Vec<Program>,
}

impl Tally {
    #[inline]
    pub(super) fn add(&mut self, number: u64, judgement: Judgement, output: &Output) {
        self.inputs += 1;
        self.judged += u64::from(judgement.judged);
        self.unjudged += u64::from(judgement.unjudged);
        self.worst_error = self.worst_error.max(judgement.worst);
        self.errors.add(judgement.worst);
        self.digest = self.digest.wrapping_add(digest(number, output));
    }

    pub fn merge(&mut self, other: Self) {
        self.inputs += other.inputs;
        self.judged += other.judged;
        self.unjudged += other.unjudged;
        self.worst_error = self.worst_error.max(other.worst_error);
        self.errors.merge(&other.errors);
        self.digest = self.digest.wrapping_add(other.digest);
        self.peak_stack = self.peak_stack.max(other.peak_stack);
        self.time += other.time;
        self.caught = self.caught.take().into_iter().chain(other.caught).min_by_key(|it| it.number);
    }

    /// Whether an input before this one has failed already.
    pub fn is_settled_before(&self, number: u64) -> bool {
        self.caught.as_ref().is_some_and(|caught| caught.number < Some(number))
    }
}

#[inline]
fn digest(number: u64, output: &Output) -> u64 {
    let mix =
        |hash: u64, bits: u64| (hash.rotate_left(29) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut hash = mix(1, number);
    for (index, operand) in output.case().operands.iter().enumerate() {
        if !operand.role.is_output() {
            continue;
        }
        let single = |value: &f32| if value.is_nan() { u64::MAX } else { value.to_bits().into() };
        let double = |value: &f64| if value.is_nan() { u64::MAX } else { value.to_bits() };
        hash = match operand.element {
            Type::F32 => output.array(index).iter().map(single).fold(hash, mix),
            Type::F64 => output.array(index).iter().map(double).fold(hash, mix),
            _ => xxhash_rust::xxh3::xxh3_64_with_seed(output.bytes(index), hash),
        };
    }
    mix(hash, hash >> 32)
}
