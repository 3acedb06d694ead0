//! Single values at which code tends to go wrong, as bits.
//!
//! They are drawn without branches on chance, which would cost more than all else in a long run.

use std::f64::consts::{E, FRAC_PI_2};
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use itertools::{Itertools, chain};

use super::Rng;
use crate::case::Type;

/// How far a value is moved, in ULPs or units.
const STEPS: [i8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 1, -1, 2, -2, 3, -3];
const ROWS: usize = 1024;

/// The notable magnitudes of one type. Each kind of them has an equal share of the rows.
pub struct Notable(Box<[Row; ROWS]>);

/// So many magnitudes, whose bits are evenly spaced.
#[derive(Clone, Copy)]
struct Row {
    first: u64,
    step: u64,
    count: u64,
}

impl Notable {
    pub fn of(element: Type) -> &'static Self {
        static TABLES: [OnceLock<Notable>; Type::Pointer as usize] = [const { OnceLock::new() }; _];
        TABLES[element as usize].get_or_init(|| {
            let kinds = if element.is_float() { floats(element) } else { integers(element) };
            Self(Box::new(std::array::from_fn(|row| {
                let kind = &kinds[row % kinds.len()];
                kind[row / kinds.len() % kind.len()]
            })))
        })
    }

    /// A notable value of either sign, or one a few steps from it.
    #[inline(always)]
    pub fn draw(&self, element: Type, rng: &mut Rng) -> u64 {
        let chance = rng.bits();
        let Row { first, step, count } = self.0[chance as usize % ROWS];
        let magnitude = first + step * (((chance >> 32) * count) >> 32);
        walk(element, negated(element, magnitude, chance >> 16 & 1 == 1), chance >> 20)
    }
}

fn floats(element: Type) -> Vec<Vec<Row>> {
    let one = |value| Row { first: element.bits_of_number(value), step: 0, count: 1 };
    let each = |values: &[f64]| values.iter().copied().map(one).collect_vec();
    let power = |exponent: i64| libm::scalbn(1.0, exponent as i32);
    let powers = |exponents: RangeInclusive<i64>| Row {
        step: 1 << element.fraction_bits(),
        count: exponents.clone().count() as u64,
        ..one(power(*exponents.start()))
    };
    let (top, precision) = (element.max_exponent(), i64::from(precision(element)));
    let largest = element.number(element.bits_of_number(f64::INFINITY) - 1);
    let nan = Row { first: quiet_nan(element), step: 0, count: 1 };
    let count = 1 << (element.fraction_bits() - 2).min(21);
    let payloads = Row { step: 1 + (1 << element.fraction_bits() >> 23), count, ..nan };
    let special = chain([nan, payloads], each(&[f64::INFINITY, f64::INFINITY, 0.0])).collect_vec();
    // Where floats stop having fractions, and where integer types end.
    let limits = [precision - 1, precision, 24, 24, 31, 31, 32, 63, 64];
    let limits = each(&limits.map(|exponent| power(exponent % (top + 1))));
    let subnormal_powers = (2 - top - precision..1 - top).map(power).map(one);
    vec![
        special.clone(),
        special,
        each(&[0.0, 1.0, 1.0, 2.0]),
        (0..=10).map(f64::from).map(one).collect(),
        (0..8).map(|whole| one(f64::from(whole) + 0.5)).collect(),
        each(&[0.1, 0.2, 0.3, 0.01, 1.0 / 3.0, E]),
        vec![powers((1 - top).max(-32)..=top.min(32))],
        subnormal_powers.pad_using(ROWS / 12, |_| powers(1 - top..=top)).collect(),
        limits.clone(),
        limits,
        each(&[largest, largest.sqrt(), power(1 - top), power(2 - top - precision)]),
        (1..=8).map(|quarters| one(f64::from(quarters) * FRAC_PI_2)).collect(),
    ]
}

fn integers(element: Type) -> Vec<Vec<Row>> {
    let width = 8 * element.size();
    let one = |value| Row { first: element.bits_of_integer(value), step: 0, count: 1 };
    let below = |count| vec![Row { first: 0, step: 1, count }];
    let powers = (0..width).map(|exponent| one(1 << exponent)).collect_vec();
    let extremes = extremes(element).map(|bits| one(bits.into())).to_vec();
    // From these on, a conversion to f32 or f64 rounds.
    let inexact = [24, 24, 25, 30, 53].map(|exponent| one((1 << (exponent % width)) + 1)).to_vec();
    vec![
        extremes.clone(),
        extremes,
        below(2),
        below(11),
        below(11),
        powers.clone(),
        powers,
        inexact,
    ]
}

/// The value itself half of the time, else one up to three ULPs or units away. A NaN stays, a
/// float stops at an infinity and turns at zero, and an integer wraps.
#[inline(always)]
pub fn walk(element: Type, bits: u64, chance: u64) -> u64 {
    let steps = i64::from(STEPS[chance as usize % STEPS.len()]);
    if !element.is_float() {
        return bits.wrapping_add_signed(steps) & element.mask();
    }
    let (sign, infinity) = (bits & element.sign_bit(), element.bits_of_number(f64::INFINITY));
    let moved = ((bits ^ sign) as i64).wrapping_add(steps).unsigned_abs().min(infinity);
    std::hint::select_unpredictable(bits ^ sign > infinity, bits, sign | moved)
}

#[inline(always)]
pub fn negated(element: Type, bits: u64, negate: bool) -> u64 {
    let opposite = if element.is_float() { bits ^ element.sign_bit() } else { bits.wrapping_neg() };
    std::hint::select_unpredictable(negate, opposite & element.mask(), bits)
}

/// NaNs are quiet: C says nothing of signalling ones.
#[inline(always)]
pub fn quiet_nan(element: Type) -> u64 {
    element.bits_of_number(f64::INFINITY) | 1 << (element.fraction_bits() - 1)
}

/// A NaN, an infinity or a zero, of either sign.
#[inline(always)]
pub fn special(element: Type, rng: &mut Rng) -> u64 {
    let (infinity, nan) = (element.bits_of_number(f64::INFINITY), quiet_nan(element));
    let chance = rng.bits();
    let with_payload = nan | (chance & (element.sign_bit() - 1));
    rng.pick(&[nan, with_payload, infinity, infinity, 0]) | (chance & element.sign_bit())
}

/// A subnormal float of either sign and any size.
#[inline(always)]
pub fn subnormal(element: Type, rng: &mut Rng) -> u64 {
    let chance = rng.bits();
    let fraction = chance & ((1 << element.fraction_bits()) - 1);
    let magnitude = fraction >> rng.below(element.fraction_bits() as usize);
    magnitude.max(1) | (chance & element.sign_bit())
}

/// An end of an integer type or its neighbour, or a value that flips or cancels one.
#[inline(always)]
pub fn extreme(element: Type, rng: &mut Rng) -> u64 {
    rng.pick(&extremes(element))
}

#[inline(always)]
fn extremes(element: Type) -> [u64; 9] {
    let (lowest, highest) = element.integers().into_inner();
    let (lowest, highest) = (element.bits_of_integer(lowest), element.bits_of_integer(highest));
    [lowest, lowest, highest, highest, lowest + 1, highest - 1, element.mask(), 0, 1]
}

/// The most significant bits that a magnitude of the type has.
#[inline(always)]
pub fn precision(element: Type) -> u32 {
    match element.is_float() {
        true => element.fraction_bits() + 1,
        false => 8 * element.size() as u32 - u32::from(element.is_signed()),
    }
}

/// A value at or beside the middle between two that have only `kept` significant bits. If the type
/// has no more than that, or `kept` is 0, any bit is the last: for a float, the units.
#[inline(always)]
pub fn halfway(element: Type, kept: u32, rng: &mut Rng) -> u64 {
    let (precision, chance) = (precision(element), rng.bits());
    let is_narrowed = (1..precision).contains(&kept);
    let any = |count: u32, shift: u32| ((chance >> shift & 0xffff) as u32 * count) >> 16;
    let (magnitude, dropped) = if element.is_float() {
        let (exponent, dropped) = match is_narrowed {
            // Below the normal range of an f32, fewer bits are kept.
            true if kept == 24 && chance & 0x300 == 0 => {
                (-127 - i64::from(any(23, 16)), precision - 23 + any(23, 16))
            }
            true => (i64::from(any(48, 16)) - 24, precision - kept),
            false => (any(precision - 1, 16).into(), precision - 1 - any(precision - 1, 16)),
        };
        let top = element.max_exponent();
        let exponent = ((top + exponent.clamp(-top, top)) as u64) << element.fraction_bits();
        (exponent | rng.bits() >> (65 - precision), dropped)
    } else {
        let kept = if is_narrowed { kept } else { 1 + any(precision - 1, 32) };
        // The longest integers are the ones that a detour through a wider float rounds twice.
        let spare = any(precision - kept, 16);
        let length =
            precision - std::hint::select_unpredictable(chance & 0x100 == 0, spare, spare / 8);
        ((rng.bits() | 1 << 63) >> (64 - length), length - kept)
    };
    let tie = (magnitude >> dropped << 1 | 1) << (dropped - 1);
    let beside = [0, 0, 1, -1, 1, -1, 1 << any(dropped, 48) >> 1, -(1 << any(dropped, 48) >> 1)];
    let magnitude = tie.wrapping_add_signed(beside[chance as usize % 8]) & element.mask();
    negated(element, magnitude, chance & 0x80 != 0 && (element.is_float() || element.is_signed()))
}
