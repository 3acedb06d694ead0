//! Lets one function either state what a run must give, or compute it where that is integers.

use super::{Allowed, Expect, Rule};
use crate::input::Output;

/// Takes what each element of an output may be.
pub trait AllowedSink {
    fn flushes_subnormals(&self) -> bool;

    /// Takes the elements one by one, call after call.
    fn in_order(&mut self, output: usize) -> impl FnMut(Allowed);
}

impl AllowedSink for Expect {
    fn flushes_subnormals(&self) -> bool {
        self.flushes_subnormals
    }

    #[inline(always)]
    fn in_order(&mut self, output: usize) -> impl FnMut(Allowed) {
        let first = self.stated(output).first;
        let mut rules = self.rules[first..].iter_mut();
        #[inline(always)]
        move |allowed| *rules.next().expect("a rule for each element") = Rule::One(allowed)
    }
}

impl AllowedSink for Output {
    fn flushes_subnormals(&self) -> bool {
        false
    }

    #[inline(always)]
    fn in_order(&mut self, output: usize) -> impl FnMut(Allowed) {
        let element = self.element(output);
        let mut elements = self.bytes_mut(output).chunks_exact_mut(element.size());
        #[inline(always)]
        move |allowed| {
            let Allowed::Integer(value) = allowed else {
                unreachable!("only integers are computed")
            };
            element.write(elements.next().expect("room for each element"), value as u64);
        }
    }
}
