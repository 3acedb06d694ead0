//! Values as people read them.

use std::fmt;

use itertools::Itertools;

use super::Values;
use crate::case::{Fill, Type};

/// Longer arrays are abbreviated.
const MAX_SHOWN: usize = 32;
/// Shorter runs of one value are spelt out.
const MIN_RUN: usize = 5;

/// One element in decimal and as bits, such as `0.1 (0x3dcccccd)`.
pub fn show(element: Type, bytes: &[u8]) -> String {
    let bits = element.read(bytes);
    format!("{} ({})", element.decimal(bits), hexadecimal(element, bits))
}

pub(super) fn hexadecimal(element: Type, bits: u64) -> String {
    format!("0x{bits:0digits$x}", digits = 2 * element.size())
}

/// One line for the dimensions, and one for each operand that does not follow from them.
impl fmt::Display for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let dims = (!self.dims().is_empty()).then(|| self.case.show_dims(self.dims()));
        let operands = self.held().filter_map(|index| {
            let operand = &self.case.operands[index];
            let value = match operand.fill {
                Fill::Computed(_) if !operand.role.is_output() => return None,
                _ if operand.is_scalar() => show(operand.element, self.bytes(index)),
                _ => self.show_array(index),
            };
            Some(format!("{operand} = {value}"))
        });
        write!(formatter, "{}", dims.into_iter().chain(operands).format("\n"))
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.case.name, self.to_string().replace('\n', "; "))
    }
}

/// Equal elements that are shown as one item.
struct Run {
    bits: u64,
    count: usize,
}

impl Values {
    fn show_array(&self, operand: usize) -> String {
        let elements = (0..self.len(operand)).map(|index| self.bits(operand, index));
        let runs = elements.dedup_with_count().flat_map(|(count, bits)| {
            let (items, count) = if count < MIN_RUN { (count, 1) } else { (1, count) };
            (0..items).map(move |_| Run { bits, count })
        });
        let runs = runs.collect_vec();
        let list = |runs: &[Run]| {
            let item = |&Run { bits, count }| match self.element(operand).decimal(bits) {
                value if count == 1 => value,
                value => format!("{value} ({count} times)"),
            };
            runs.iter().map(item).join(", ")
        };
        if runs.len() <= MAX_SHOWN {
            return format!("[{}]", list(&runs));
        }
        let (front, rest) = runs.split_at(MAX_SHOWN / 2);
        let (middle, back) = rest.split_at(rest.len() - MAX_SHOWN / 4);
        let hidden: usize = middle.iter().map(|run| run.count).sum();
        format!("[{}, … {hidden} more …, {}]", list(front), list(back))
    }
}
