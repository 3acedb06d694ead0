//! The ways to make an input smaller. Each lowers a dimension or the rank of some elements and
//! raises none, so shrinking ends.

use std::ops::RangeInclusive;

use itertools::{Itertools, iproduct};

use crate::case::{Case, Operand, Type};
use crate::input::Input;

/// Every value of a dimension this close to its lowest is tried.
const ALL_VALUES_WITHIN: usize = 80;
/// An operand is cut into at most this many pieces. Later passes cut what is left finer.
const MAX_PIECES: usize = 128;
/// Elements are simplified one by one when no more than this many are not yet zero.
const MAX_SINGLES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Stage {
    Dim(usize),
    /// Comes before the zeros, since 0 × NaN could shrink no further.
    Finite(usize),
    /// Sets ever smaller pieces of an operand to one integer.
    Pieces {
        operand: usize,
        integer: i128,
    },
    Singles(usize),
}

#[derive(Clone, Debug)]
pub enum Simplification {
    /// Replaces the NaNs and infinities of an operand.
    Finite {
        operand: usize,
    },
    Resize {
        dim: usize,
        value: usize,
        keep: Keep,
    },
    /// Sets those of the elements for which the bits are simpler.
    Set {
        operand: usize,
        elements: RangeInclusive<usize>,
        bits: u64,
    },
}

/// The part of each axis that stays.
#[derive(Clone, Copy, Debug)]
pub enum Keep {
    Front,
    Back,
    Ends,
}

impl Stage {
    pub fn all(case: &Case) -> Vec<Self> {
        let dims = case.dims.iter().positions(|dim| dim.range().is_some());
        let random = case.operands.iter().positions(Operand::is_random);
        let pieces = iproduct!([0, 1], random.clone());
        let pieces = pieces.map(|(integer, operand)| Self::Pieces { operand, integer });
        let finite = random.clone().map(Self::Finite);
        itertools::chain!(dims.map(Self::Dim), finite, pieces, random.map(Self::Singles)).collect()
    }

    /// The boldest steps come first.
    pub fn steps(self, input: &Input) -> Vec<Simplification> {
        match self {
            Self::Dim(dim) => resizes(input, dim),
            Self::Finite(operand) => vec![Simplification::Finite { operand }],
            Self::Pieces { operand, integer } => pieces(input, operand, integer),
            Self::Singles(operand) => singles(input, operand),
        }
    }
}

impl Simplification {
    /// The smaller input, unless the step changes nothing or breaks a rule of the case.
    pub fn apply(&self, input: &Input) -> Option<Input> {
        match *self {
            Self::Resize { dim, value, keep } => resized(input, dim, value, keep),
            Self::Finite { operand } => {
                let one = nearest_allowed(&input.case().operands[operand], 1);
                let changing = above(input, operand, 0..input.len(operand), one);
                set(
                    input,
                    operand,
                    changing.filter(|&at| !input.number(operand, at).is_finite()),
                    one,
                )
            }
            Self::Set { operand, ref elements, bits } => {
                set(input, operand, above(input, operand, elements.clone(), bits), bits)
            }
        }
    }
}

fn set(
    input: &Input,
    operand: usize,
    elements: impl Iterator<Item = usize>,
    bits: u64,
) -> Option<Input> {
    let mut changed = None;
    for index in elements {
        changed.get_or_insert_with(|| input.clone()).set_bits(operand, index, bits);
    }
    changed
}

fn resizes(input: &Input, dim: usize) -> Vec<Simplification> {
    let low = input.case().dims[dim].range().map_or(0, |range| *range.start());
    let current = input.dims()[dim];
    let excess = current.saturating_sub(low);
    let cuts = (0..usize::BITS).flat_map(|shift| [excess >> shift, 1 << shift]);
    // Cuts by powers of two keep the length's remainder, on which a vector tail depends.
    let values = cuts.filter(|cut| (1..=excess).contains(cut)).map(|cut| current - cut);
    let declared = &input.case().dims[dim];
    // A long sequence is dear to try, and has no tails as a vector loop does.
    let near = if declared.counts_calls { 4 } else { ALL_VALUES_WITHIN };
    let values = match &declared.listed[..] {
        [] => (low..current.min(low + near)).chain(values).sorted().dedup().collect(),
        listed => listed.iter().copied().filter(|&value| value < current).collect_vec(),
    };
    iproduct!(values, [Keep::Front, Keep::Back, Keep::Ends])
        .map(|(value, keep)| Simplification::Resize { dim, value, keep })
        .collect()
}

fn resized(input: &Input, dim: usize, value: usize, keep: Keep) -> Option<Input> {
    let case = input.case();
    let mut dims = input.dims().to_vec();
    dims[dim] = value;
    case.derive(&mut dims).ok()?;
    let operands = case.operands.iter().enumerate();
    if operands.clone().any(|(index, operand)| operand.len(&dims) > input.len(index)) {
        return None;
    }
    let mut smaller = Input::shaped(case, &dims);
    let mut differs_from_front = false;
    for (index, operand) in operands.filter(|(_, operand)| operand.is_random()) {
        let axes = operand.extents(input.dims()).zip(operand.extents(&dims));
        let axes = axes.map(|(old, new)| Axis { old, new }).collect_vec();
        if smaller.len(index) > 0 {
            let moves = |axis: &Axis| {
                axis.source(axis.new - 1, keep) != axis.source(axis.new - 1, Keep::Front)
            };
            differs_from_front |= axes.iter().any(moves);
            crop(input.bytes(index), smaller.bytes_mut(index), &axes, keep);
        }
    }
    (differs_from_front || matches!(keep, Keep::Front)).then_some(smaller)
}

struct Axis {
    old: usize,
    new: usize,
}

impl Axis {
    /// The old position of what is at a new one. An axis that grows repeats its last entry.
    fn source(&self, position: usize, keep: Keep) -> usize {
        let skipped = match keep {
            Keep::Front => 0,
            Keep::Ends if position < self.new.div_ceil(2) => 0,
            Keep::Back | Keep::Ends => self.old.saturating_sub(self.new),
        };
        (position + skipped).min(self.old - 1)
    }
}

fn crop(from: &[u8], to: &mut [u8], axes: &[Axis], keep: Keep) {
    let [axis, inner @ ..] = axes else { return to.copy_from_slice(from) };
    let stride = from.len() / axis.old;
    for (position, to) in to.chunks_exact_mut(to.len() / axis.new).enumerate() {
        crop(&from[axis.source(position, keep) * stride..][..stride], to, inner, keep);
    }
}

fn pieces(input: &Input, operand: usize, integer: i128) -> Vec<Simplification> {
    let bits = nearest_allowed(&input.case().operands[operand], integer);
    let changing = above(input, operand, 0..input.len(operand), bits).collect_vec();
    let counts = (0..=MAX_PIECES.ilog2()).map(|halvings| 1 << halvings);
    let lengths = counts.map(|count| changing.len().div_ceil(count).max(1)).dedup();
    let pieces = lengths.flat_map(|length| changing.chunks(length));
    let step = |piece: &[usize]| Simplification::Set {
        operand,
        elements: piece[0]..=piece[piece.len() - 1],
        bits,
    };
    pieces.map(step).collect()
}

fn singles(input: &Input, operand: usize) -> Vec<Simplification> {
    let declared = &input.case().operands[operand];
    let changing = above(input, operand, 0..input.len(operand), nearest_allowed(declared, 0));
    let changing = changing.take(MAX_SINGLES + 1).collect_vec();
    if changing.len() > MAX_SINGLES {
        return Vec::new();
    }
    let steps = changing.into_iter().flat_map(|index| {
        let mut choices = simpler(declared.element, input.bits(operand, index));
        choices.retain(|&bits| declared.allows(bits));
        choices.sort_by_key(|&bits| rank(declared.element, bits));
        choices.dedup();
        choices.into_iter().map(move |bits| Simplification::Set {
            operand,
            elements: index..=index,
            bits,
        })
    });
    steps.collect()
}

fn nearest_allowed(operand: &Operand, integer: i128) -> u64 {
    let element = operand.element;
    let bits = element.bits_of_integer(integer);
    operand.range().map_or(bits, |range| {
        element.bits_of_ordinal(element.ordinal(bits).clamp(*range.start(), *range.end()))
    })
}

/// Those of the elements that rank above `bits`.
fn above(
    input: &Input,
    operand: usize,
    elements: impl Iterator<Item = usize>,
    bits: u64,
) -> impl Iterator<Item = usize> {
    let element = input.element(operand);
    let limit = rank(element, bits);
    elements.filter(move |&index| rank(element, input.bits(operand, index)) > limit)
}

/// Values that may be simpler than the given one.
fn simpler(element: Type, bits: u64) -> Vec<u64> {
    let mut choices = (-4..=8).map(|integer| element.bits_of_integer(integer)).collect_vec();
    if !element.is_float() {
        let value = element.integer(bits);
        let nearer_zero =
            (1..64).flat_map(|shift| [value / (1 << shift), value - value / (1 << shift)]);
        let nearer_zero = nearer_zero.chain([-value, value - value.signum()]);
        choices.extend(nearer_zero.map(|value| element.saturated(value)));
        return choices;
    }
    let value = element.number(bits);
    if value.is_finite() {
        let exponent = libm::frexp(value).1 - 1;
        let nearer_one = (0..11).map(|shift| libm::scalbn(value, -exponent / (1 << shift)));
        choices
            .extend(nearer_one.chain([value.trunc()]).map(|value| element.bits_of_number(value)));
    }
    // The top bit of a NaN's fraction keeps it a quiet NaN.
    let fraction = element.fraction_bits() - u32::from(value.is_nan());
    let kept = [0, 1, 2, 3, 4, 8, 12, 16, 20, 32, 44].into_iter().filter(|&kept| kept < fraction);
    choices.extend(kept.map(|kept| bits >> (fraction - kept) << (fraction - kept)));
    choices.push(bits & !element.sign_bit());
    choices
}

/// Lower is simpler: small integers, then few significant bits and an exponent near zero.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Integer { magnitude: u128, negative: bool },
    Finite { digits: u32, scale: u32, bits: u64 },
    NotFinite { bits: u64 },
}

fn rank(element: Type, bits: u64) -> Rank {
    if !element.is_float() {
        let value = element.integer(bits);
        return Rank::Integer { magnitude: value.unsigned_abs(), negative: value < 0 };
    }
    let value = element.number(bits);
    let whole = value.abs() as u8;
    if f64::from(whole) == value.abs() {
        Rank::Integer { magnitude: whole.into(), negative: value.is_sign_negative() }
    } else if value.is_finite() {
        let (fraction, exponent) = libm::frexp(value);
        let digits = f64::MANTISSA_DIGITS - fraction.to_bits().trailing_zeros().min(52);
        Rank::Finite { digits, scale: (exponent - 1).unsigned_abs(), bits }
    } else {
        Rank::NotFinite { bits }
    }
}
