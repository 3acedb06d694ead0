//! Single values at which code tends to go wrong, as bits.

use std::f64::consts::{E, FRAC_PI_2};

use super::Rng;
use crate::case::Type;

/// A notable value of the type, or one a few steps from it.
pub fn edge(element: Type, rng: &mut Rng) -> u64 {
    let notable = if element.is_float() { float(element, rng) } else { integer(element, rng) };
    walk(element, notable, rng)
}

/// The value itself half of the time, else one up to three ULPs or units away.
pub fn walk(element: Type, bits: u64, rng: &mut Rng) -> u64 {
    let steps = rng.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 1, -1, 2, -2, 3, -3]);
    if element.number(bits).is_nan() {
        return bits;
    }
    element.bits_of_ordinal(element.ordinal(bits) + steps)
}

/// A NaN, an infinity or a zero, of either sign. NaNs are quiet: C says nothing of signalling ones.
pub fn special(element: Type, rng: &mut Rng) -> u64 {
    let infinity = element.bits_of_number(f64::INFINITY);
    let nan = infinity | 1 << (element.fraction_bits() - 1);
    let with_payload = nan | (rng.bits() & (element.sign_bit() - 1));
    rng.pick(&[nan, with_payload, infinity, infinity, 0]) | (rng.bits() & element.sign_bit())
}

/// A subnormal float of either sign and any size.
pub fn subnormal(element: Type, rng: &mut Rng) -> u64 {
    let fraction = rng.bits() >> (64 - element.fraction_bits());
    let magnitude = fraction >> rng.below(element.fraction_bits() as usize);
    magnitude.max(1) | (rng.bits() & element.sign_bit())
}

/// An end of an integer type or its neighbour, or a value that flips or cancels one.
pub fn extreme(element: Type, rng: &mut Rng) -> u64 {
    let (lowest, highest) = element.integers().into_inner();
    let choices = [lowest, lowest, highest, highest, lowest + 1, highest - 1, -1, 0, 1];
    element.bits_of_integer(rng.pick(&choices))
}

/// The value of one type converted to another, negated or not.
pub fn converted(from: Type, bits: u64, to: Type, negate: bool) -> u64 {
    if from.is_float() {
        return to.bits_of_number(if negate { -from.number(bits) } else { from.number(bits) });
    }
    to.bits_of_integer(if negate { -from.integer(bits) } else { from.integer(bits) })
}

fn float(element: Type, rng: &mut Rng) -> u64 {
    let power = |exponent: i64| libm::scalbn(1.0, exponent as i32);
    let (top, precision) = (element.max_exponent(), i64::from(element.fraction_bits()) + 1);
    let largest = element.number(element.bits_of_number(f64::INFINITY) - 1);
    let magnitude = match rng.below(12) {
        0 | 1 => return special(element, rng),
        2 => rng.pick(&[0.0, 1.0, 1.0, 2.0]),
        3 => rng.below(11) as f64,
        4 => rng.below(8) as f64 + 0.5,
        5 => rng.pick(&[0.1, 0.2, 0.3, 0.01, 1.0 / 3.0, E]),
        6 => power(rng.integer(-32..=32)),
        7 => power(rng.integer(2 - top - precision..=top)),
        // Where floats stop having fractions, and where integer types end.
        8 | 9 => power(rng.pick(&[precision - 1, precision, 24, 24, 31, 31, 32, 63, 64])),
        10 => rng.pick(&[largest, largest.sqrt(), power(1 - top), power(2 - top - precision)]),
        _ => rng.integer(1..=8) as f64 * FRAC_PI_2,
    };
    element.bits_of_number(rng.sign() * magnitude)
}

fn integer(element: Type, rng: &mut Rng) -> u64 {
    let width = 8 * element.size();
    let magnitude: i128 = match rng.below(8) {
        0 | 1 => return extreme(element, rng),
        2 => rng.below(2) as i128,
        3 | 4 => rng.below(11) as i128,
        5 | 6 => 1 << rng.below(width),
        // From these on, a conversion to f32 or f64 rounds.
        _ => (1 << (rng.pick(&[24, 24, 25, 30, 53]) % width)) + 1,
    };
    element.bits_of_integer(if rng.one_in(2) { magnitude } else { -magnitude })
}
