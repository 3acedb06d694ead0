//! Operands at which divisions and math-library functions go wrong.

use std::f64::consts::FRAC_PI_2;

use super::power_of_two;
use crate::generate::{Class, Rng};
use crate::input::Input;
use crate::reference::output;

/// Puts `a` at or beside a whole multiple of `b`, and keeps integer divisions in the contract.
pub fn quotients(input: &mut Input, class: Class, rng: &mut Rng) {
    let (dividends, divisors) = (input.element("a"), input.element("b"));
    for index in 0..input.len("a") {
        if class == Class::Quotients {
            let quotient = rng.sign() * whole(rng);
            let divisor = match (dividends.is_float(), divisors.is_float()) {
                (false, true) => whole(rng) / quotient,
                (true, true) => whole(rng) / rng.pick(&[1.0, 3.0, 7.0, 10.0, 10.0, 100.0]),
                (_, false) => whole(rng),
            };
            let divisor = rng.sign() * divisor;
            input.set_number("b", index, divisor);
            set_beside(input, "a", index, quotient * divisor, rng);
        }
        if !input.element(output(input)).is_float() && !dividends.is_float() && !divisors.is_float()
        {
            let (a, b) = (input.integer("a", index), input.integer("b", index));
            if b == 0 || b == -1 && a == *dividends.integers().start() {
                input.set_number("b", index, 1.0 + rng.below(9) as f64);
            }
        }
    }
}

/// Adds arguments between −1 and 1, over the range of `exp`, near 1 and near multiples of π/2.
pub fn arguments(input: &mut Input, class: Class, rng: &mut Rng) {
    for index in 0..input.len("a") {
        let value = match class {
            Class::Ordinary if rng.one_in(2) => rng.uniform(-1.0, 1.0),
            Class::Ordinary if rng.one_in(2) => rng.uniform(-110.0, 110.0),
            Class::Cancelling if rng.one_in(2) => rng.sign() * whole(rng) * FRAC_PI_2,
            Class::Cancelling => rng.sign() * near_one(rng),
            _ => continue,
        };
        set_beside(input, "a", index, value, rng);
    }
}

/// Adds exponents `b` that spread the power of `a` over the floats' range and a little beyond.
pub fn powers(input: &mut Input, class: Class, rng: &mut Rng) {
    for index in 0..input.len("a") {
        let base = match class {
            Class::Ordinary => input.number("a", index).abs(),
            Class::Cancelling if input.element("a").is_float() => near_one(rng),
            _ => continue,
        };
        let exponent = rng.uniform(-155.0, 133.0) / libm::log2(base);
        let negative = rng.one_in(4);
        input.set_number("a", index, if negative { -base } else { base });
        input.set_number("b", index, if negative { exponent.round() } else { exponent });
    }
}

/// A whole number from 1 up, more often short than long.
fn whole(rng: &mut Rng) -> f64 {
    let bits = rng.pick(&[3, 4, 7, 12, 16, 26]);
    (1 + rng.below(1 << bits)) as f64
}

fn near_one(rng: &mut Rng) -> f64 {
    1.0 + rng.uniform(-1.0, 1.0) * power_of_two(11, rng) / 4096.0
}

/// Sets an element to the value of its type that is nearest, or to one next to that.
fn set_beside(input: &mut Input, operand: &str, index: usize, value: f64, rng: &mut Rng) {
    let element = input.element(operand);
    let nearest = element.bits_of_number(if element.is_float() { value } else { value.round() });
    let ordinal = element.ordinal(nearest) + rng.pick(&[-1, 0, 0, 1]);
    input.set_bits(operand, index, element.bits_of_ordinal(ordinal));
}
