//! Numbers every input of a case that has few enough of them.

use std::ops::Range;

use super::elements::Elements;
use super::shapes::{Dims, Shapes};
use crate::case::{Case, Operand};
use crate::input::Input;

const MAX_INPUTS: u64 = 1 << 32;

/// Each shape in turn. Within one, the random elements are the digits of the input's number.
#[derive(Clone)]
pub struct Exhaustive(Vec<(Range<u64>, Dims)>);

impl Exhaustive {
    /// `None` if there are too many inputs.
    pub fn new(case: &Case, shapes: &Shapes) -> Option<Self> {
        let (mut all, mut end) = (Vec::new(), 0u64);
        for dims in shapes.all()? {
            let mut random = case.operands.iter().filter(|operand| operand.is_random());
            let count = random.try_fold(1u128, |count, operand| {
                count.checked_mul(values(operand).checked_pow(operand.len(&dims).try_into().ok()?)?)
            })?;
            let start = end;
            end = start.checked_add(count.try_into().ok()?).filter(|&end| end <= MAX_INPUTS)?;
            all.push((start..end, dims));
        }
        Some(Self(all))
    }

    pub fn count(&self) -> u64 {
        self.0.last().map_or(0, |(numbers, _)| numbers.end)
    }

    /// The shape of an input, and the numbers of all that have it.
    pub fn shape(&self, number: u64) -> Option<&(Range<u64>, Dims)> {
        self.0.get(self.0.partition_point(|(numbers, _)| numbers.end <= number))
    }
}

/// Fills a run with consecutive inputs of its shape, from the one that is `first` among them.
pub fn fill(case: &Case, input: &mut Input, first: u64) {
    let (mut weight, calls) = (1, input.calls());
    for (index, operand) in case.operands.iter().enumerate().filter(|(_, it)| it.is_random()) {
        let (element, len, base) = (operand.element, input.len(index), values(operand) as u64);
        let mut column = Elements { element, bytes: input.bytes_mut(index) };
        for at in 0..len {
            let (mut digit, mut left) = (first / weight % base, weight - first % weight);
            if len == 1 && weight == 1 && digit + calls as u64 <= base {
                // The commonest case by far, and the only one that vectorises.
                column.map(|_, _| {
                    digit += 1;
                    digit - 1
                });
                weight *= base;
                continue;
            }
            for call in 0..calls {
                column.set(call * len + at, digit);
                left -= 1;
                if left == 0 {
                    (digit, left) = (if digit + 1 == base { 0 } else { digit + 1 }, weight);
                }
            }
            weight *= base;
        }
        if let Some(range) = operand.range() {
            column.map(|_, digit| element.bits_of_ordinal(range.start() + i128::from(digit)));
        }
    }
}

/// How many values one element can have.
fn values(operand: &Operand) -> u128 {
    let in_range = operand.range().map(|range| range.end().abs_diff(*range.start()));
    in_range.unwrap_or(operand.element.mask().into()) + 1
}
