//! What a twin's results allow.

use itertools::Itertools;

use super::verdict::element_name;
use super::{Allowed, Expect, Format, Rule};
use crate::case::{Operand, Type};
use crate::input::{Input, Output};

impl Expect {
    /// Every element of every call is just what the twin gave.
    pub(crate) fn same_as(&mut self, twin: &Output) {
        for stated in &self.outputs {
            let rules = &mut self.rules[stated.first..][..self.calls * stated.len];
            let (element, bytes) = (twin.element(stated.operand), twin.bytes(stated.operand));
            element.read_each(bytes, rules, |element, bits| Rule::One(same(element, bits)));
        }
    }

    /// The same for one call, with what else correct code may give. `flushed` is the twin's result
    /// without subnormals, for a target that may flush them.
    pub(crate) fn like(&mut self, input: &Input, twin: &Output, flushed: Option<&Output>) {
        self.same_as(twin);
        let has = |is_wanted: &dyn Fn(Type, f64) -> bool| {
            let operands = input.case().operands.iter().positions(Operand::is_random);
            let mut all = operands.flat_map(|it| (0..input.len(it)).map(move |index| (it, index)));
            all.any(|(it, index)| is_wanted(input.element(it), input.number(it, index)))
        };
        let has_zero = |zero: f64| has(&|of, it| of.is_float() && it.to_bits() == zero.to_bits());
        let has_both_zeros = has_zero(0.0) && has_zero(-0.0);
        let has_subnormal = has(&|of, it| Format::of(of).is_subnormal(it) && it.abs() < tiny(of));
        for (operand, index) in elements(twin) {
            let (element, value) = (twin.element(operand), twin.number(operand, index));
            let other = flushed.filter(|it| differs(twin, it, operand, index));
            let gap = other.map_or(0.0, |it| (it.number(operand, index) - value).abs());
            if other.is_some() && !(element.is_float() && gap.is_finite()) {
                self.unjudged(operand, index);
            } else if !element.is_float() {
                continue;
            } else if other.is_some() || flushed.is_some() && has_subnormal {
                // Each operation may flush or not, and so lose about as much as all of them do.
                self.within(operand, index, value, input.work() as f64 * (gap + tiny(element)));
            } else if has_both_zeros {
                // A minimum or a maximum of the two may be either.
                self.allow(operand, index, Allowed::exact(value));
            }
        }
    }
}

/// The name of the first element in which two results of one call differ.
pub fn first_difference(left: &Output, right: &Output) -> Option<String> {
    let (operand, index) = elements(left).find(|&(it, index)| differs(left, right, it, index))?;
    Some(element_name(left, operand, index))
}

#[inline(always)]
fn same(element: Type, bits: u64) -> Allowed {
    match element.is_float() {
        true => Allowed::Identical(element.number(bits)),
        false => Allowed::equal(element, bits),
    }
}

fn differs(left: &Output, right: &Output, operand: usize, index: usize) -> bool {
    let element = left.element(operand);
    same(element, left.bits(operand, index)).admits(element, right.bits(operand, index)).is_none()
}

/// Each by its operand and its index.
fn elements(output: &Output) -> impl Iterator<Item = (usize, usize)> {
    let operands = output.case().operands.iter().positions(|operand| operand.role.is_output());
    operands.flat_map(|operand| (0..output.len(operand)).map(move |index| (operand, index)))
}

/// The most that flushing one number loses. Half precision is not flushed.
fn tiny(element: Type) -> f64 {
    Format::of(element).min_normal.min(Format::F32.min_normal)
}
