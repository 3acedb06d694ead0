//! Which values a class may hold. A suite can rely on its classes, so a search keeps within them.

use super::Class;
use super::fill::{ORDINARY_BITS, exact_bits};
use crate::case::{Operand, Type};

/// The values that can replace an element of an operand, and leave its input one of its class.
#[derive(Clone, Copy)]
pub struct Domain<'a> {
    pub operand: &'a Operand,
    /// The class that the operand takes.
    pub class: Class,
    /// The most elements in an operand of the input.
    pub longest: usize,
    /// Whether `wide` floats may be any but subnormals, as the reference copes with overflow.
    pub is_unbounded: bool,
}

impl Domain<'_> {
    pub fn holds(&self, bits: u64) -> bool {
        let element = self.operand.element;
        self.operand.allows(bits)
            && match self.class {
                Class::Exact => self.is_integer_of(exact_bits(element, self.longest), bits),
                Class::Ordinary | Class::Sorted | Class::Reversed => self.is_ordinary(bits),
                Class::Wide | Class::Extremes | Class::Edges if !element.is_float() => true,
                Class::Subnormal | Class::Special if !element.is_float() => {
                    self.is_integer_of(3, bits)
                }
                Class::Extremes => self.is_ordinary(bits),
                Class::Subnormal => self.is_ordinary(bits) || is_subnormal(element, bits),
                Class::Special => self.is_ordinary(bits) || is_special(element, bits),
                Class::Edges => is_special(element, bits) || element.number(bits).is_finite(),
                Class::Wide => self.is_wide(bits),
                // In the others, each element depends on the rest.
                _ => false,
            }
    }

    fn is_ordinary(&self, bits: u64) -> bool {
        let (element, range) = (self.operand.element, self.operand.range());
        let is_finite = |&end: &i128| element.number(element.bits_of_ordinal(end)).is_finite();
        let is_closed = range.is_some_and(|it| is_finite(it.start()) && is_finite(it.end()));
        match element.is_float() {
            false => is_closed || self.is_integer_of(ORDINARY_BITS, bits),
            true if is_closed => self.is_within(element.max_exponent() - 1, bits),
            true => self.is_within(if self.operand.is_scalar() { 8 } else { 2 }, bits),
        }
    }

    fn is_wide(&self, bits: u64) -> bool {
        let (element, top) = (self.operand.element, self.operand.element.max_exponent());
        let is_normal = element.number(bits).is_finite()
            && !is_subnormal(element, bits)
            && !is_special(element, bits);
        match self.is_unbounded {
            true => is_normal || is_special(element, bits),
            false if self.operand.is_scalar() => is_normal,
            false => self.is_within((top + 1) / 4, bits),
        }
    }

    /// Whether a float's size is from 2^-`binades` up to 2^`binades`.
    fn is_within(&self, binades: i64, bits: u64) -> bool {
        (-binades..binades).contains(&exponent(self.operand.element, bits))
    }

    fn is_integer_of(&self, width: u32, bits: u64) -> bool {
        let (element, half) = (self.operand.element, 1 << (width - 1));
        let lowest = if element.is_signed() || element.is_float() { -half } else { 0 };
        let value = element.integer(bits);
        (lowest..lowest + 2 * half).contains(&value) && element.bits_of_integer(value) == bits
    }
}

fn exponent(element: Type, bits: u64) -> i64 {
    ((bits & !element.sign_bit()) >> element.fraction_bits()) as i64 - element.max_exponent()
}

fn is_subnormal(element: Type, bits: u64) -> bool {
    exponent(element, bits) == -element.max_exponent() && element.number(bits) != 0.0
}

/// A zero, an infinity or a quiet NaN.
fn is_special(element: Type, bits: u64) -> bool {
    let (value, is_quiet) = (element.number(bits), bits >> (element.fraction_bits() - 1) & 1 == 1);
    value == 0.0 || value.is_infinite() || value.is_nan() && is_quiet
}
