//! Generators that give inputs the structure which their references need or their faults hide in.

mod ends;
mod knots;
mod matrices;
mod scalars;

pub use ends::ends;
pub use knots::{bsearch, lerp};
pub use matrices::{det, solve};
pub use scalars::{arguments, powers, quotients};

use std::ops::Range;

use crate::generate::Rng;
use crate::input::Input;

/// Where the elements of some calls are in the column of an operand.
fn elements_of(input: &Input, operand: usize, calls: Range<usize>) -> Range<usize> {
    calls.start * input.len(operand)..calls.end * input.len(operand)
}

/// The elements that some calls have in `f32` operands.
fn floats_of<'a, const N: usize>(
    input: &'a mut Input,
    names: [&str; N],
    calls: Range<usize>,
) -> [&'a mut [f32]; N] {
    let operands = names.map(|name| super::operand(input, name));
    input.parts_mut(operands, calls).map(bytemuck::cast_slice_mut)
}

/// A power of two whose exponent is at most `reach` from 0.
fn power_of_two(reach: usize, rng: &mut Rng) -> f64 {
    f64::from_bits(((1023 + rng.integer(-(reach as i64)..=reach as i64)) as u64) << 52)
}
