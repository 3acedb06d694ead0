//! Takes the values of a sequence apart into those of its calls, and puts the results together.

use super::{Input, Output};
use crate::case::Lifetime;

impl Input {
    /// The inputs of a sequence's calls, as its case for each call has them.
    pub(crate) fn in_turn(&self) -> impl Iterator<Item = Self> {
        (0..self.case.repeats(self.dims())).map(|turn| {
            let mut single = Self::shaped(self.case.each_call(), self.dims());
            for (index, operand) in self.case.operands.iter().enumerate() {
                if operand.is_random() {
                    let bytes = single.bytes_mut(index);
                    let start = if operand.is_repeated { turn * bytes.len() } else { 0 };
                    bytes.copy_from_slice(&self.bytes(index)[start..][..bytes.len()]);
                }
            }
            single
        })
    }
}

impl Output {
    /// Takes what one call of the symbol gave.
    pub(crate) fn set_turn(&mut self, turn: usize, single: &Self) {
        let case = self.case.clone();
        for &(own, source) in case.sequence.iter().flat_map(|sequence| &sequence.outputs) {
            if case.operands[own].lifetime != Lifetime::SetupResult {
                let bytes = single.bytes(source);
                self.bytes_mut(own)[turn * bytes.len()..][..bytes.len()].copy_from_slice(bytes);
            }
        }
    }
}
