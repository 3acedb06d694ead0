//! Fills the random operands of some calls after their class.

use std::ops::{Range, RangeInclusive};

use itertools::Itertools;

use super::edges::{self, Notable};
use super::elements::Elements;
use super::uniform::Uniform;
use super::{Class, Rng, related};
use crate::case::{Case, Fill, Operand, Type};
use crate::input::Input;

/// Ordinary integers have this many bits: their products are exact as floats.
pub const ORDINARY_BITS: u32 = 11;

/// What a shape asks of the values, where the case has the class for it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Contents {
    #[default]
    Any,
    /// Ordinary values. They hide no wrong term, and are the quickest to emulate.
    Plain,
    /// Each integer operand is at one end of its type: the upper one if its bit here is set.
    Ends(u16),
    Uniform(Uniform),
}

impl Contents {
    #[inline]
    pub fn class(self, classes: &[Class], rng: &mut Rng) -> Class {
        match self {
            Self::Plain if classes.contains(&Class::Ordinary) => Class::Ordinary,
            Self::Ends(_) if classes.contains(&Class::Extremes) => Class::Extremes,
            Self::Uniform(it) if classes.contains(&it.class) => it.class,
            _ => rng.pick(classes),
        }
    }
}

#[inline]
pub fn fill(
    case: &Case,
    input: &mut Input,
    calls: Range<usize>,
    class: Class,
    contents: Contents,
    rng: &mut Rng,
) {
    let random = case.operands.iter().positions(Operand::is_random);
    let longest = random.map(|index| input.len(index)).max().unwrap_or(0);
    let ends = match contents {
        Contents::Ends(ends) => Some(ends),
        _ => (class == Class::Extremes && longest > 1 && rng.one_in(4)).then(|| rng.bits() as u16),
    };
    let uniform = match contents {
        Contents::Uniform(it) if it.class == class => Some(it),
        _ => None,
    };
    let (coin, mut array) = (rng.one_in(2), 0);
    let mut filler = Filler { case, coin, rng, longest, ends, len: 0, is_first_array: true };
    for (index, operand) in case.operands.iter().enumerate() {
        let Fill::Random { range, .. } = &operand.fill else { continue };
        let class = class_of(operand, class);
        array += usize::from(!operand.is_scalar());
        filler.len = input.len(index);
        let [bytes] = input.parts_mut([index], calls.clone());
        let elements = &mut Elements { element: operand.element, bytes };
        if elements.bytes.is_empty() {
            continue;
        }
        let is_at_end =
            filler.ends.is_some() && class == Class::Extremes && !operand.element.is_float();
        match uniform.filter(|it| it.class == class && !operand.is_scalar()) {
            None => filler.fill(elements, class, operand.is_scalar()),
            Some(uniform) => match uniform.bits(array, operand.element) {
                Some(bits) => elements.map(|_, _| bits),
                None => filler.fill(elements, uniform.class_of_others(), false),
            },
        }
        if let Some(range) = range {
            confine(elements, range, class, is_at_end, filler.rng);
        }
        if matches!(class, Class::Sorted | Class::Reversed) {
            elements.sort(filler.len, class == Class::Reversed);
        }
    }
    if uniform.is_none() {
        related::relate(case, input, calls, class, filler.rng);
    }
}

/// The class that an operand takes in an input of some class.
#[inline]
pub fn class_of(operand: &Operand, class: Class) -> Class {
    match &operand.fill {
        Fill::Random { classes, .. } if !classes.is_empty() && !classes.contains(&class) => {
            classes[0]
        }
        _ => class,
    }
}

/// The width of integers whose products can all be summed exactly as `f32`, in any order, or as `f16`
/// if that is their type.
pub fn exact_bits(element: Type, terms: usize) -> u32 {
    let digits =
        if element == Type::F16 { edges::precision(element) } else { f32::MANTISSA_DIGITS };
    let spare = digits.saturating_sub((terms + 1).next_power_of_two().ilog2());
    (spare / 2 + 1).min(5)
}

/// What the operands of one part share.
struct Filler<'a> {
    case: &'a Case,
    rng: &'a mut Rng,
    /// Settles a two-way choice alike for all operands: the sign, or which terms pair up.
    coin: bool,
    /// The most elements in an operand.
    longest: usize,
    /// As in [`Contents::Ends`], less the bits that have been used.
    ends: Option<u16>,
    /// The elements of the current operand in one call.
    len: usize,
    is_first_array: bool,
}

impl Filler<'_> {
    #[inline]
    fn fill(&mut self, elements: &mut Elements, class: Class, is_scalar: bool) {
        let is_float = elements.element.is_float();
        match class {
            Class::Exact => elements.integers(exact_bits(elements.element, self.longest), self.rng),
            Class::Wide => self.wide(elements, is_scalar),
            Class::Ties if is_scalar && self.rng.one_in(2) => self.halfway(elements),
            Class::Edges if is_scalar && self.rng.one_in(8) => self.halfway(elements),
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
        if self.rng.one_in(3) {
            return self.halfway(elements);
        }
        if !element.is_float() {
            return elements.map(
                #[inline(always)]
                |element, _| {
                    let bits = element.integer(self.rng.bits() & element.mask());
                    element.bits_of_integer(bits >> self.rng.below(8 * element.size()))
                },
            );
        }
        let top = element.max_exponent();
        if is_scalar && self.coin {
            elements.floats(0, 1, self.rng);
            elements.map(|element, bits| {
                let exponent = self.rng.integer(1 - top..=top) << element.fraction_bits();
                bits.wrapping_add_signed(exponent)
            });
        } else {
            let binades = (top + 1) / 2;
            elements.floats(-binades / 2, binades as u64, self.rng);
        }
    }

    /// Values at and beside the ties of a conversion, mostly to a float type that the case has.
    fn halfway(&mut self, elements: &mut Elements) {
        let floats = self.case.operands.iter().map(|it| it.element).filter(|it| it.is_float());
        let narrowest = floats.map(|it| it.fraction_bits() + 1).min();
        let narrowest = narrowest.filter(|&it| it < edges::precision(elements.element));
        let any = self.rng.pick(&[0, 0, 0, 8, 11, 24, 24, 53]);
        let kept = narrowest.filter(|_| !self.rng.one_in(4)).unwrap_or(any);
        elements.map(
            #[inline(always)]
            |element, _| edges::halfway(element, kept, self.rng),
        );
    }

    /// Pairs are opposite in the first array and equal in the others, so products cancel too.
    fn cancelling(&mut self, elements: &mut Elements) {
        match elements.element.is_float() {
            true if elements.element == Type::F16 => elements.floats(-4, 8, self.rng),
            true => elements.floats(-4, 16, self.rng),
            false => elements.noise(u64::MAX, 0, self.rng),
        }
        let (negate, len, coin) = (std::mem::take(&mut self.is_first_array), self.len, self.coin);
        self.each_call(
            elements,
            #[inline(always)]
            |call, rng| {
                let Elements { element, .. } = *call;
                for pair in 0..len / 2 {
                    let (from, to) =
                        if coin { (2 * pair, 2 * pair + 1) } else { (pair, len - 1 - pair) };
                    let bits = call.get(from);
                    let opposite = edges::negated(element, bits, true);
                    call.set(to, if negate { opposite ^ (rng.bits() & 3) } else { bits });
                }
            },
        );
    }

    fn ties(&mut self, elements: &mut Elements) {
        self.ordinary(elements, false);
        self.each_call(
            elements,
            #[inline(always)]
            |call, rng| {
                let last = call.len() - 1;
                let mut pool = [
                    call.get(0),
                    call.get(last.min(1)),
                    call.get(last.min(2)),
                    call.get(last.min(3)),
                ];
                if call.element.is_float() && rng.one_in(3) {
                    pool[..2].copy_from_slice(&[0, call.element.sign_bit()]);
                }
                let pool = &pool[..=rng.below(pool.len())];
                call.map(|_, _| rng.pick(pool));
            },
        );
    }

    fn subnormal(&mut self, elements: &mut Elements, is_scalar: bool) {
        let bottom = -elements.element.max_exponent();
        match self.rng.below(5) {
            0 => elements.map(|element, _| edges::subnormal(element, self.rng)),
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
        if self.len <= 8 && self.rng.one_in(8) {
            return self.each_call(elements, |call, rng| {
                let bits = edges::special(call.element, rng);
                call.map(|_, _| bits);
            });
        }
        self.ordinary(elements, is_scalar);
        if !self.rng.one_in(4) {
            self.sprinkle(elements, edges::special);
        }
    }

    fn extremes(&mut self, elements: &mut Elements) {
        if let Some(ends) = &mut self.ends {
            let (lowest, highest) = elements.element.integers().into_inner();
            let end = if *ends & 1 == 1 { highest } else { lowest };
            *ends >>= 1;
            return elements.map(|element, _| element.bits_of_integer(end));
        }
        match self.rng.below(5) {
            0 => self.each_call(
                elements,
                #[inline(always)]
                |call, rng| {
                    let bits = edges::extreme(call.element, rng);
                    call.map(|_, _| bits);
                },
            ),
            1 | 2 => elements.map(
                #[inline(always)]
                |element, _| edges::extreme(element, self.rng),
            ),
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
            return elements.map(|element, bits| bits & !element.sign_bit() | sign);
        }
        let count = (1 << (ORDINARY_BITS - 1)).min(element.sign_bit() / 2);
        let lowest = if self.coin && element.is_signed() { count.wrapping_neg() } else { 1 };
        elements.noise(count - 1, lowest, self.rng);
    }

    fn edges(&mut self, elements: &mut Elements) {
        let notable = Notable::of(elements.element);
        if self.len <= 4 {
            return elements.map(
                #[inline(always)]
                |element, _| notable.draw(element, self.rng),
            );
        }
        self.ordinary(elements, false);
        self.sprinkle(elements, |element, rng| notable.draw(element, rng));
    }

    /// Replaces one to three elements of each call, the first and the last more often than others.
    #[inline]
    fn sprinkle(&mut self, elements: &mut Elements, value: impl Fn(Type, &mut Rng) -> u64) {
        let len = self.len;
        if len == 1 {
            return elements.map(
                #[inline(always)]
                |element, _| value(element, self.rng),
            );
        }
        self.each_call(
            elements,
            #[inline(always)]
            |call, rng| {
                for _ in 0..rng.pick(&[1, 1, 2, 3]) {
                    let any = rng.below(len);
                    call.set(rng.pick(&[0, len - 1, any, any, any, any]), value(call.element, rng));
                }
            },
        );
    }

    #[inline(always)]
    fn each_call(&mut self, elements: &mut Elements, work: impl Fn(&mut Elements, &mut Rng)) {
        elements.specialise(
            #[inline(always)]
            |elements| {
                for mut call in elements.calls(self.len) {
                    work(&mut call, self.rng);
                }
            },
        );
    }
}

/// Moves the elements into a range: all ordinary ones, and of other classes those outside it.
fn confine(
    elements: &mut Elements,
    range: &RangeInclusive<i128>,
    class: Class,
    is_at_end: bool,
    rng: &mut Rng,
) {
    let (salt, (low, high)) = (rng.bits(), range.clone().into_inner());
    let favours_ends = matches!(class, Class::Edges | Class::Extremes | Class::Special);
    elements.map(
        #[inline(always)]
        |element, bits| {
            let ordinal = element.ordinal(bits);
            let stays = (class != Class::Ordinary) & (low <= ordinal) & (ordinal <= high);
            if element.is_float() && stays {
                return bits;
            } else if is_at_end {
                return element.bits_of_ordinal(ordinal.clamp(low, high));
            }
            // Seeded by the element, so that ties stay ties.
            let rng =
                &mut Rng::new(if class == Class::Ordinary { rng.bits() } else { salt ^ bits });
            let span = (high - low) as u64;
            let mut offset = match element.is_float() {
                true => {
                    (float_within(range, element, bits, class, rng).clamp(low, high) - low) as u64
                }
                false => ((u128::from(rng.bits()) * (u128::from(span) + 1)) >> 64) as u64,
            };
            if favours_ends {
                offset = rng.pick(&[
                    0,
                    0,
                    span.min(1),
                    span.saturating_sub(1),
                    span,
                    span,
                    offset,
                    offset,
                ]);
            }
            let moved = match element.is_float() {
                true => element.bits_of_ordinal(low + i128::from(offset)),
                false => (low as u64).wrapping_add(offset),
            };
            std::hint::select_unpredictable(stays, bits, moved)
        },
    );
}

/// The ordinal of a float that is spread evenly over a range, if the range is not open.
fn float_within(
    range: &RangeInclusive<i128>,
    element: Type,
    bits: u64,
    class: Class,
    rng: &mut Rng,
) -> i128 {
    let [low, high] =
        [range.start(), range.end()].map(|&end| element.number(element.bits_of_ordinal(end)));
    let value = match (high - low).is_finite() {
        true => rng.uniform(low, high),
        false => mirrored(element.number(bits), low, high),
    };
    element.ordinal(element.bits_of_number(if class == Class::Exact {
        value.round()
    } else {
        value
    }))
}

/// The value reflected at the end of the range that it lies beyond, if any.
fn mirrored(value: f64, low: f64, high: f64) -> f64 {
    let nearest = value.max(low).min(high);
    let reflected = nearest + (nearest - value);
    if reflected.is_nan() { nearest } else { reflected }
}
