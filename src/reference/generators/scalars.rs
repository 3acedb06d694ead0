//! Operands at which divisions and math-library functions go wrong.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use super::{elements_of, power_of_two};
use crate::case::Type;
use crate::generate::{Class, Rng};
use crate::input::Input;
use crate::reference::{operand, output};

/// Puts `a` at or beside a whole multiple of `b`, and keeps integer divisions in the contract.
pub fn quotients(input: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
    let [a, b] = ["a", "b"].map(|name| operand(input, name));
    let (dividends, divisors) = (input.element(a), input.element(b));
    let is_whole =
        [dividends, divisors, input.element(output(input))].iter().all(|it| !it.is_float());
    // Where one of the two is a scalar, each divisor goes with the first dividend that it meets.
    let [per_call, divisors_per_call] = [a, b].map(|operand| input.len(operand));
    if per_call == 0 {
        return;
    }
    let partner = |index: usize| match per_call == divisors_per_call {
        true => index,
        false => index * per_call / divisors_per_call,
    };
    let [a, b] = input.parts_mut([a, b], calls);
    if class == Class::Quotients {
        divisors.change_each(
            b,
            #[inline(always)]
            |divisors, index, _| {
                let quotient = rng.sign() * whole(rng);
                let divisor = match (dividends.is_float(), divisors.is_float()) {
                    (false, true) => whole(rng) / quotient,
                    (true, true) => whole(rng) / rng.pick(&[1.0, 3.0, 7.0, 10.0, 10.0, 100.0]),
                    (_, false) => whole(rng),
                };
                let divisor = rng.sign() * divisor;
                dividends.specialise(
                    #[inline(always)]
                    |of| {
                        of.write(
                            &mut a[partner(index) * of.size()..],
                            beside(of, quotient * divisor, rng),
                        );
                    },
                );
                divisors.bits_of_number(divisor)
            },
        );
    }
    if is_whole {
        divisors.change_each(
            b,
            #[inline(always)]
            |divisors, index, bits| {
                let is_least = || {
                    dividends.integer(dividends.read(&a[partner(index) * dividends.size()..]))
                        == *dividends.integers().start()
                };
                let is_invalid = bits == 0 || divisors.integer(bits) == -1 && is_least();
                if is_invalid { 1 + rng.below(9) as u64 } else { bits }
            },
        );
    }
}

/// Adds arguments between −1 and 1, over the range of `exp`, near 1 and near multiples of π/2.
pub fn arguments(input: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
    let a = operand(input, "a");
    for index in elements_of(input, a, calls) {
        let value = match class {
            Class::Ordinary if rng.one_in(2) => rng.uniform(-1.0, 1.0),
            Class::Ordinary if rng.one_in(2) => rng.uniform(-110.0, 110.0),
            Class::Cancelling if rng.one_in(2) => rng.sign() * whole(rng) * FRAC_PI_2,
            Class::Cancelling => rng.sign() * near_one(rng),
            _ => continue,
        };
        let bits = beside(input.element(a), value, rng);
        input.set_bits(a, index, bits);
    }
}

/// Adds exponents `b` that spread the power of `a` over the floats' range and a little beyond.
pub fn powers(input: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
    let [a, b] = ["a", "b"].map(|name| operand(input, name));
    for index in elements_of(input, a, calls) {
        let base = match class {
            Class::Ordinary => input.number(a, index).abs(),
            Class::Cancelling if input.element(a).is_float() => near_one(rng),
            _ => continue,
        };
        let exponent = rng.uniform(-155.0, 133.0) / libm::log2(base);
        let negative = rng.one_in(4);
        input.set_number(a, index, if negative { -base } else { base });
        input.set_number(b, index, if negative { exponent.round() } else { exponent });
    }
}

/// A whole number from 1 up, more often short than long.
fn whole(rng: &mut Rng) -> f64 {
    let bits = rng.pick(&[3, 4, 7, 12, 16, 26]);
    f64::from(1 + rng.below(1 << bits) as i32)
}

fn near_one(rng: &mut Rng) -> f64 {
    1.0 + rng.uniform(-1.0, 1.0) * power_of_two(11, rng) / 4096.0
}

/// The value of a type that is nearest, or one next to that.
#[inline(always)]
fn beside(element: Type, value: f64, rng: &mut Rng) -> u64 {
    let nearest = element.bits_of_number(if element.is_float() {
        value
    } else {
        value + 0.5f64.copysign(value)
    });
    element.bits_of_ordinal(element.ordinal(nearest) + rng.pick(&[-1, 0, 0, 1]))
}
