//! Inputs that differ only in their secrets: the operands that a case lists as `constant_time`.

use super::fill::{self, Contents};
use super::{Inputs, Purpose};
use crate::input::Input;

impl Inputs {
    /// The input with the secrets of another, which the number selects.
    pub fn with_other_secrets(&self, input: &Input, number: u64) -> Input {
        let rng = &mut self.rng(Purpose::Secrets, number);
        let (mut fresh, class) = (Input::shaped(&self.case, input.dims()), rng.pick(&self.classes));
        fill::fill(&self.case, &mut fresh, 0..1, class, Contents::Any, rng);
        // A generator can fit the secrets to the other operands, unless it makes those anew.
        let mut other = input.with_secrets_of(&fresh);
        self.refine(&mut other, 0..1, class, rng);
        input.with_secrets_of(&other)
    }
}

impl Input {
    /// Takes as many secret elements as both have.
    pub(crate) fn with_secrets_of(&self, other: &Self) -> Self {
        let mut mixed = self.clone();
        for &operand in &self.case().constant_time {
            let length = self.bytes(operand).len().min(other.bytes(operand).len());
            mixed.bytes_mut(operand)[..length].copy_from_slice(&other.bytes(operand)[..length]);
        }
        mixed
    }
}
