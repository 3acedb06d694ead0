//! Fills the random operands of an input after its class.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::elements::Elements;
use super::{Class, Rng, edges};
use crate::case::{Case, Fill, Operand, Type};
use crate::input::Input;

/// Ordinary integers have this many bits: their products are exact as floats.
const ORDINARY_BITS: u32 = 11;

#[inline]
pub fn fill(case: &Case, input: &mut Input, class: Class, rng: &mut Rng) {
    let random = case.operands.iter().positions(Operand::is_random);
    let longest = random.map(|index| input.len(index)).max().unwrap_or(0);
    let mut filler = Filler { coin: rng.one_in(2), rng, longest, is_first_array: true };
    for (index, operand) in case.operands.iter().enumerate() {
        let Fill::Random { range, .. } = &operand.fill else { continue };
        let class = class_of(operand, class);
        let elements = &mut Elements { element: operand.element, bytes: input.bytes_mut(index) };
        if elements.bytes.is_empty() {
            continue;
        }
        filler.fill(elements, class, operand.is_scalar());
        if let Some(range) = range {
            confine(elements, range, class, filler.rng);
        }
        if matches!(class, Class::Sorted | Class::Reversed) {
            elements.sort(class == Class::Reversed);
        }
    }
    if matches!(class, Class::Ties | Class::Cancelling) || class == Class::Edges && filler.coin {
        relate_scalars(case, input, class, filler.rng);
    }
}

#[inline]
fn class_of(operand: &Operand, class: Class) -> Class {
    match &operand.fill {
        Fill::Random { classes, .. } if !classes.is_empty() && !classes.contains(&class) => {
            classes[0]
        }
        _ => class,
    }
}

/// The width of integers whose products can all be summed below 2²⁴, in any order.
fn exact_bits(terms: usize) -> u32 {
    let spare = f32::MANTISSA_DIGITS.saturating_sub((terms + 1).next_power_of_two().ilog2());
    (spare / 2 + 1).min(5)
}

/// What the operands of one input share.
struct Filler<'a> {
    rng: &'a mut Rng,
    /// Settles a two-way choice alike for all operands: the sign, or which terms pair up.
    coin: bool,
    /// The most elements in an operand.
    longest: usize,
    is_first_array: bool,
}

impl Filler<'_> {
    #[inline]
    fn fill(&mut self, elements: &mut Elements, class: Class, is_scalar: bool) {
        let is_float = elements.element.is_float();
        match class {
            Class::Exact => elements.integers(exact_bits(self.longest), self.rng),
            Class::Wide => self.wide(elements, is_scalar),
            // Mostly too long for a float, so that it ties with one only after rounding.
            Class::Ties if is_scalar && !is_float => elements.noise(u64::MAX, 0, self.rng),
            Class::Cancelling if is_scalar && !is_float => self.wide(elements, true),
            Class::Cancelling if !is_scalar => self.cancelling(elements),
            Class::Ties if !is_scalar => self.ties(elements),
            Class::Subnormal if is_float => self.subnormal(elements, is_scalar),
            Class::Special if is_float => self.special(elements, is_scalar),
            // Beside subnormal and special floats, the integers that matter are 0 and ±1.
            Class::Subnormal | Class::Special => elements.integers(3, self.rng),
            Class::Extremes if !is_float => self.extremes(elements),
            Class::SameSign => self.same_sign(elements, is_scalar),
            Class::Edges => self.edges(elements),
            _ => self.ordinary(elements, is_scalar),
        }
    }

    /// Floats in an array are close in size, so that each term counts in a sum.
    #[inline]
    fn ordinary(&mut self, elements: &mut Elements, is_scalar: bool) {
        match elements.element.is_float() {
            true if is_scalar => elements.floats(-8, 16, self.rng),
            true => elements.floats(-2, 4, self.rng),
            false => elements.integers(ORDINARY_BITS, self.rng),
        }
    }

    /// Floats take a quarter of the exponents, which keeps products finite. Scalars may take all.
    fn wide(&mut self, elements: &mut Elements, is_scalar: bool) {
        let Elements { element, .. } = *elements;
        if !element.is_float() {
            let shifts = 8 * element.size();
            let any_size =
                |rng: &mut Rng| element.integer(rng.bits() & element.mask()) >> rng.below(shifts);
            return elements.map(|_| element.bits_of_integer(any_size(self.rng)));
        }
        let top = element.max_exponent();
        if is_scalar && self.coin {
            elements.floats(self.rng.integer(1 - top..=top), 1, self.rng);
        } else {
            let binades = (top + 1) / 2;
            elements.floats(-binades / 2, binades as u64, self.rng);
        }
    }

    /// Pairs are opposite in the first array and equal in the others, so products cancel too.
    fn cancelling(&mut self, elements: &mut Elements) {
        let Elements { element, .. } = *elements;
        match element.is_float() {
            true => elements.floats(-4, 16, self.rng),
            false => elements.noise(u64::MAX, 0, self.rng),
        }
        let negate = std::mem::take(&mut self.is_first_array);
        let len = elements.len();
        for pair in 0..len / 2 {
            let (from, to) =
                if self.coin { (2 * pair, 2 * pair + 1) } else { (pair, len - 1 - pair) };
            let bits = elements.get(from);
            let opposite =
                if element.is_float() { bits ^ element.sign_bit() } else { bits.wrapping_neg() };
            elements.set(to, if negate { opposite ^ (self.rng.bits() & 3) } else { bits });
        }
    }

    fn ties(&mut self, elements: &mut Elements) {
        self.ordinary(elements, false);
        let mut pool = [0, 1, 2, 3].map(|index| elements.get(index % elements.len()));
        if elements.element.is_float() && self.rng.one_in(3) {
            pool[..2].copy_from_slice(&[0, elements.element.sign_bit()]);
        }
        let pool = &pool[..=self.rng.below(pool.len())];
        elements.map(|_| self.rng.pick(pool));
    }

    fn subnormal(&mut self, elements: &mut Elements, is_scalar: bool) {
        let Elements { element, .. } = *elements;
        let bottom = -element.max_exponent();
        match self.rng.below(5) {
            0 => elements.map(|_| edges::subnormal(element, self.rng)),
            // Either side of the border, then factors whose product is near it.
            1 => elements.floats(bottom, 2, self.rng),
            2 => elements.floats(bottom / 2 - 6, 8, self.rng),
            3 => self.ordinary(elements, is_scalar),
            _ => {
                self.ordinary(elements, is_scalar);
                self.sprinkle(elements, edges::subnormal);
            }
        }
    }

    fn special(&mut self, elements: &mut Elements, is_scalar: bool) {
        self.ordinary(elements, is_scalar);
        if elements.len() <= 8 && self.rng.one_in(8) {
            let bits = edges::special(elements.element, self.rng);
            elements.map(|_| bits);
        } else if !self.rng.one_in(4) {
            self.sprinkle(elements, edges::special);
        }
    }

    fn extremes(&mut self, elements: &mut Elements) {
        let Elements { element, .. } = *elements;
        let one = edges::extreme(element, self.rng);
        match self.rng.below(5) {
            0 => elements.map(|_| one),
            1 | 2 => elements.map(|_| edges::extreme(element, self.rng)),
            3 => elements.noise(u64::MAX, 0, self.rng),
            _ => {
                self.ordinary(elements, false);
                self.sprinkle(elements, edges::extreme);
            }
        }
    }

    fn same_sign(&mut self, elements: &mut Elements, is_scalar: bool) {
        let Elements { element, .. } = *elements;
        if element.is_float() {
            let sign = if self.coin { element.sign_bit() } else { 0 };
            self.ordinary(elements, is_scalar);
            return elements.map(|bits| bits & !element.sign_bit() | sign);
        }
        let count = (1 << (ORDINARY_BITS - 1)).min(element.sign_bit() / 2);
        let lowest = if self.coin && element.is_signed() { count.wrapping_neg() } else { 1 };
        elements.noise(count - 1, lowest, self.rng);
    }

    fn edges(&mut self, elements: &mut Elements) {
        let Elements { element, .. } = *elements;
        if elements.len() <= 4 {
            return elements.map(|_| edges::edge(element, self.rng));
        }
        self.ordinary(elements, false);
        self.sprinkle(elements, edges::edge);
    }

    /// Replaces one to three elements, the first and the last more often than others.
    fn sprinkle(&mut self, elements: &mut Elements, value: fn(Type, &mut Rng) -> u64) {
        let len = elements.len();
        for _ in 0..self.rng.pick(&[1, 1, 2, 3]) {
            let index = match self.rng.below(6) {
                0 => 0,
                1 => len - 1,
                _ => self.rng.below(len),
            };
            elements.set(index, value(elements.element, self.rng));
        }
    }
}

/// Moves the elements into a range: all ordinary ones, and of other classes those outside it.
fn confine(elements: &mut Elements, range: &RangeInclusive<i128>, class: Class, rng: &mut Rng) {
    let Elements { element, .. } = *elements;
    let salt = rng.bits();
    elements.map(|bits| match class {
        Class::Ordinary => moved_into(range, element, bits, class, rng),
        _ if range.contains(&element.ordinal(bits)) => bits,
        // Seeded by the element, so that ties stay ties.
        _ => moved_into(range, element, bits, class, &mut Rng::new(salt ^ bits)),
    });
}

fn moved_into(
    range: &RangeInclusive<i128>,
    element: Type,
    bits: u64,
    class: Class,
    rng: &mut Rng,
) -> u64 {
    let (low, high) = range.clone().into_inner();
    let favours_ends = matches!(class, Class::Edges | Class::Extremes | Class::Special);
    let ordinal = if favours_ends && !rng.one_in(4) {
        rng.pick(&[low, low, low + 1, high - 1, high, high])
    } else if element.is_float() {
        let [low, high] = [low, high].map(|end| element.number(element.bits_of_ordinal(end)));
        let value = match (high - low).is_finite() {
            true => rng.uniform(low, high),
            // An open range has no even spread.
            false => mirrored(element.number(bits), low, high),
        };
        let value = if class == Class::Exact { value.round() } else { value };
        element.ordinal(element.bits_of_number(value))
    } else {
        low + ((u128::from(rng.bits()) * (high - low + 1) as u128) >> 64) as i128
    };
    element.bits_of_ordinal(ordinal.clamp(low, high))
}

/// The value reflected at the end of the range that it lies beyond, if any.
fn mirrored(value: f64, low: f64, high: f64) -> f64 {
    let nearest = value.max(low).min(high);
    let reflected = nearest + (nearest - value);
    if reflected.is_nan() { nearest } else { reflected }
}

/// Derives the other scalars from one: equal or opposite after conversion, or nearly so.
fn relate_scalars(case: &Case, input: &mut Input, class: Class, rng: &mut Rng) {
    let scalars = case.operands.iter().enumerate().filter(|(_, operand)| {
        operand.is_scalar() && operand.is_random() && class_of(operand, class) == class
    });
    let chosen = rng.below(scalars.clone().count());
    let Some((source, from)) = scalars.clone().nth(chosen) else { return };
    for (index, to) in scalars.filter(|&(index, _)| index != source) {
        let negate = class == Class::Cancelling || class == Class::Edges && rng.one_in(4);
        let mut bits = edges::converted(from.element, input.bits(source, 0), to.element, negate);
        if class != Class::Ties {
            bits = edges::walk(to.element, bits, rng);
        }
        if to.allows(bits) {
            input.set_bits(index, 0, bits);
        }
    }
}
