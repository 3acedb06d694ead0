//! What a whole run of calls must give.

use anyhow::Result;
use itertools::Itertools;
use multiversion::multiversion;

use super::{Errors, Expect, Reference};
use crate::case::Type;
use crate::input::{Input, Output};
use crate::kind::Fault;

/// So many elements are compared at once.
const CHUNK: usize = 64;

/// What each call of a run must give. It keeps its memory from one run to the next.
#[derive(Default)]
pub struct Expected {
    flushes: bool,
    /// Whether `computed` is for this run, and not `rules`.
    is_computed: bool,
    /// Results that are sure to pass. Only a call that gives others needs rules.
    computed: Option<Output>,
    rules: Option<Expect>,
}

impl Expected {
    /// Has the reference state the outputs of every call. It is an error if it leaves one out.
    pub fn state(&mut self, reference: &Reference, input: &Input, flushes: bool) -> Result<()> {
        self.flushes = flushes;
        self.is_computed = match reference {
            Reference::Exact { compute, .. } => {
                let computed = self.computed.get_or_insert_with(|| Output::new(input));
                computed.reset(input);
                compute(input, computed)
            }
            _ => false,
        };
        if self.is_computed {
            return Ok(());
        }
        stated(&mut self.rules, reference, input, flushes).check_complete()
    }

    /// Every call must give what a twin gave.
    pub fn state_as(&mut self, input: &Input, twin: &Output) {
        self.is_computed = false;
        blank(&mut self.rules, input, false).same_as(twin);
    }

    /// The calls that must not run, in order.
    pub fn outside_contract(&self) -> &[usize] {
        self.rules.as_ref().filter(|_| !self.is_computed).map_or(&[], |it| &it.outside_contract)
    }

    /// Finds the first wrong call from `start` on, and adds those before it to `errors`.
    pub fn judge(
        &self,
        reference: &Reference,
        input: &Input,
        output: &Output,
        start: usize,
        errors: &mut Errors,
    ) -> Option<(usize, Fault)> {
        let Some(computed) = self.computed.as_ref().filter(|_| self.is_computed) else {
            let rules = self.rules.as_ref().expect("a run is stated before it is judged");
            return rules.judge_calls(input, output, start, |judgement| errors.add(judgement));
        };
        let outputs = input.case().operands.iter().positions(|operand| operand.role.is_output());
        let out =
            outputs.exactly_one().unwrap_or_else(|_| panic!("an exact reference has one output"));
        let (element, len) = (output.element(out), output.len(out));
        let (mut next, mut single, mut rules) = (start, None, None);
        loop {
            let [computed, given] =
                [computed, output].map(|it| &it.bytes(out)[next * len * element.size()..]);
            let differs = first_unequal(element, computed, given).map(|at| next + at / len);
            errors.add_exact(differs.unwrap_or(input.calls()) - next, len);
            let call = differs?;
            let (one_input, one_output) =
                single.get_or_insert_with(|| (input.call(0), output.call(0)));
            one_input.copy_call(0, input, call);
            one_output.copy_call(0, output, call);
            match stated(&mut rules, reference, one_input, self.flushes)
                .judge(one_input, one_output)
            {
                Ok(judgement) => errors.add(judgement),
                Err(fault) => return Some((call, fault)),
            }
            next = call + 1;
        }
    }
}

/// States the rules of an input, in the memory of earlier ones.
fn stated<'a>(
    rules: &'a mut Option<Expect>,
    reference: &Reference,
    input: &Input,
    flushes: bool,
) -> &'a Expect {
    let rules = blank(rules, input, flushes);
    reference.state(input, rules);
    rules
}

fn blank<'a>(rules: &'a mut Option<Expect>, input: &Input, flushes: bool) -> &'a mut Expect {
    let rules = rules.get_or_insert_with(|| Expect::new(input, flushes));
    rules.reset(input, flushes);
    rules
}

/// The first element that differs between two columns. Any NaN equals any other.
#[multiversion(targets("x86_64+avx2"))]
fn first_unequal(element: Type, left: &[u8], right: &[u8]) -> Option<usize> {
    #[inline(always)]
    fn first<T: bytemuck::Pod>(
        left: &[u8],
        right: &[u8],
        differ: impl Fn(T, T) -> bool,
    ) -> Option<usize> {
        let [left, right] = [left, right].map(bytemuck::cast_slice::<_, T>);
        for start in (0..left.len()).step_by(CHUNK) {
            let chunk = start..left.len().min(start + CHUNK);
            let mut any = false;
            for (&left, &right) in left[chunk.clone()].iter().zip(&right[chunk.clone()]) {
                any |= differ(left, right);
            }
            if any {
                return chunk.into_iter().find(|&at| differ(left[at], right[at]));
            }
        }
        None
    }
    let differ = |of: Type, a: u64, b: u64| (a != b) & !(of.is_nan(a) & of.is_nan(b));
    match element {
        _ if left == right => None,
        Type::F16 => first(left, right, |a: u16, b: u16| differ(Type::F16, a.into(), b.into())),
        Type::F32 => first(left, right, |a: u32, b: u32| differ(Type::F32, a.into(), b.into())),
        Type::F64 => first(left, right, |a, b| differ(Type::F64, a, b)),
        _ => first(left, right, |a: u8, b| a != b).map(|byte| byte / element.size()),
    }
}
