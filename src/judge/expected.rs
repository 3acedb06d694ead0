//! What a whole run of calls must give.
#![allow(dead_code)]

use anyhow::Result;

use super::{Errors, Expect, Reference};
use crate::input::{Input, Output};
use crate::kind::Fault;

/// What each call of a run must give. It keeps its memory from one run to the next.
#[derive(Default)]
pub struct Expected {
    each: Vec<Expect>,
    outside_contract: Vec<usize>,
}

impl Expected {
    /// Has the reference state the outputs of every call. It is an error if it leaves one out.
    pub fn state(&mut self, reference: &Reference, input: &Input, flushes: bool) -> Result<()> {
        self.outside_contract.clear();
        for call in 0..input.calls() {
            let one = input.call(call);
            match self.each.get_mut(call) {
                Some(expect) => expect.reset(&one, flushes),
                None => self.each.push(Expect::new(&one, flushes)),
            }
            let expect = &mut self.each[call];
            reference.state(&one, expect);
            expect.check_complete()?;
            self.outside_contract.extend(expect.is_outside_contract().then_some(call));
        }
        Ok(())
    }

    /// The calls that must not run, in order.
    pub fn outside_contract(&self) -> &[usize] {
        &self.outside_contract
    }

    /// Finds the first wrong call, and adds those before it to `errors`.
    pub fn judge(
        &self,
        _reference: &Reference,
        input: &Input,
        output: &Output,
        errors: &mut Errors,
    ) -> Option<(usize, Fault)> {
        for (call, expect) in self.each[..input.calls()].iter().enumerate() {
            match expect.judge(&input.call(call), &output.call(call)) {
                Ok(judgement) => errors.add(judgement),
                Err(fault) => return Some((call, fault)),
            }
        }
        None
    }
}
