//! References that compare elements: minima, maxima and sorts.

use std::hint::select_unpredictable;
use std::ops::Range;

use itertools::Itertools;

use super::{map_elements, of_call, operand, output};
use crate::case::Type;
use crate::generate;
use crate::input::{Input, Output, Values};
use crate::judge::{Allowed, Expect, Format};

/// An element of any type as an integer that compares as the element does. −0 equals +0, and all
/// NaNs are equal and greatest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ordered(i64);

const ZERO: Ordered = Ordered(0);
/// For a float. An integer may have this value too.
const NAN: Ordered = Ordered(i64::MAX);

/// How the elements of one operand compare on the target.
#[derive(Clone, Copy)]
pub struct Order {
    element: Type,
    /// Magnitudes with lesser bits may all compare equal to zero; 0 if nothing is flushed.
    flushable: u64,
}

impl Order {
    pub fn new(input: &Input, operand: usize, expect: &Expect) -> Self {
        let element = input.element(operand);
        let flushes = element.is_float() && expect.flushes_subnormals();
        let min_normal = element.bits_of_number(Format::of(element).min_normal);
        Self { element, flushable: if flushes { min_normal } else { 0 } }
    }

    pub fn elements(self, values: &Values, operand: usize) -> Vec<Ordered> {
        map_elements(
            values,
            operand,
            #[inline(always)]
            |element, bits| {
                let sign = element.sign_bit();
                match element {
                    _ if element.is_float() => {
                        let magnitude = (bits & !sign) as i64;
                        let value = select_unpredictable(bits & sign != 0, -magnitude, magnitude);
                        if element.is_nan(bits) { NAN } else { Ordered(value) }
                    }
                    Type::U64 => Ordered((bits ^ sign) as i64),
                    _ => Ordered(element.integer(bits) as i64),
                }
            },
        )
    }

    #[inline]
    fn equal_to(self, Ordered(value): Ordered) -> Allowed {
        match self.element {
            element if element.is_float() => {
                Allowed::exact(self.element.number(value.unsigned_abs()).copysign(value as f64))
            }
            Type::U64 => Allowed::Integer(value ^ i64::MIN),
            _ => Allowed::Integer(value),
        }
    }

    #[inline]
    fn is_nan(self, element: Ordered) -> bool {
        self.element.is_float() && element == NAN
    }

    /// Zero or subnormal, on a target that may not tell these apart.
    #[inline]
    fn is_tiny(self, Ordered(value): Ordered) -> bool {
        value.unsigned_abs() < self.flushable
    }

    /// States the least or the greatest of some elements, as `better` chooses. With a NaN among
    /// them the result is any of them, or `after_nan`.
    #[inline]
    pub fn state_extreme(
        self,
        expect: &mut Expect,
        out: usize,
        index: usize,
        elements: &[Ordered],
        better: impl Fn(Ordered, Ordered) -> Ordered,
        after_nan: Option<Allowed>,
    ) {
        let (elements, mut has_nan) = (elements.iter().copied(), false);
        let best = elements.clone().inspect(|&it| has_nan |= self.is_nan(it)).reduce(better);
        let Some(best) = best else { return expect.outside_contract() };
        if !has_nan && !self.is_tiny(best) {
            return expect.allow(out, index, self.equal_to(best));
        }
        let flushed = elements.clone().any(|it| self.is_tiny(it)).then_some(ZERO);
        let choices = elements.filter(|&it| has_nan || self.is_tiny(it)).chain(flushed);
        let choices = choices.map(|it| self.equal_to(it)).chain(after_nan.filter(|_| has_nan));
        expect.any_of(out, index, choices);
    }

    /// The places in a sorted array whose order the contract leaves open.
    fn unordered(self, sorted: &[Ordered]) -> Range<usize> {
        if sorted.last().is_some_and(|&last| self.is_nan(last)) {
            return 0..sorted.len();
        }
        if self.flushable == 0 {
            return 0..0;
        }
        let start = sorted.partition_point(|&it| it < ZERO && !self.is_tiny(it));
        let tiny = start..start + sorted[start..].partition_point(|&it| self.is_tiny(it));
        if sorted[tiny.clone()].iter().all(|&it| it == ZERO) { 0..0 } else { tiny }
    }
}

pub fn min(input: &Input, expect: &mut Expect) {
    extreme(input, expect, Ord::min);
}

pub fn max(input: &Input, expect: &mut Expect) {
    extreme(input, expect, Ord::max);
}

fn extreme(input: &Input, expect: &mut Expect, better: impl Fn(Ordered, Ordered) -> Ordered) {
    let a = operand(input, "a");
    let order = Order::new(input, a, expect);
    let (elements, out, len) = (order.elements(input, a), output(input), input.len(a));
    expect.each_call(|call, expect| {
        order.state_extreme(expect, out, 0, of_call(&elements, call, len), &better, None);
    });
}

pub fn sort(input: &Input, expect: &mut Expect) {
    let (a, out) = (operand(input, "a"), output(input));
    let (order, len) = (Order::new(input, a, expect), input.len(a));
    let mut elements = order.elements(input, a);
    expect.each_call(|call, expect| {
        let sorted = &mut elements[call * len..][..len];
        generate::sort(sorted);
        state_sequence(out, expect, order, order.unordered(sorted), sorted);
    });
}

pub fn argsort(input: &Input, expect: &mut Expect) {
    let (a, out) = (operand(input, "a"), output(input));
    let (order, index_order) = (Order::new(input, a, expect), Order::new(input, out, expect));
    let (elements, len) = (order.elements(input, a), input.len(a));
    let first = if input.element(out) == Type::U64 { i64::MIN } else { 0 };
    let (mut keys, mut sorted, mut indices) = (Vec::new(), Vec::new(), Vec::new());
    expect.each_call(|call, expect| {
        if len as i128 - 1 > *input.element(out).integers().end() {
            return expect.outside_contract();
        }
        // With the index as the second key no two are equal, so there is one stable order.
        let numbered = of_call(&elements, call, len).iter().zip(0..);
        keys.splice(.., numbered.map(|(&Ordered(value), index)| i128::from(value) << 64 | index));
        generate::sort(&mut keys);
        sorted.splice(.., keys.iter().map(|key| Ordered((key >> 64) as i64)));
        indices.splice(.., keys.iter().map(|&key| Ordered(first + key as i64)));
        state_sequence(out, expect, index_order, order.unordered(&sorted), &indices);
    });
}

/// The output is `sequence`, but for any rearrangement of the `unordered` places.
#[inline]
fn state_sequence(
    out: usize,
    expect: &mut Expect,
    order: Order,
    unordered: Range<usize>,
    sequence: &[Ordered],
) {
    if unordered.is_empty() {
        return expect.allow_each(out, |index| order.equal_to(sequence[index]));
    }
    for index in (0..unordered.start).chain(unordered.end..sequence.len()) {
        expect.allow(out, index, order.equal_to(sequence[index]));
    }
    let wanted = sequence[unordered.clone()].iter().copied().sorted_unstable().collect_vec();
    expect.satisfies(out, move |_, output: &Output| {
        let given = &order.elements(output, out)[unordered.clone()];
        // Where subnormals equal zero, one may be flushed or take the place of another.
        let stands_in = |it| order.is_tiny(it) && (it == ZERO || wanted.binary_search(&it).is_ok());
        let matches =
            |(given, &wanted)| given == wanted || order.is_tiny(wanted) && stands_in(given);
        if given.iter().copied().sorted_unstable().zip(&wanted).all(matches) {
            return Ok(0.0);
        }
        let name = &output.case().operands[out].name;
        Err(format!(
            "{name}[{unordered:?}] may be in any order, because of a NaN or flushed subnormals, \
             but is no permutation of what belongs there:\n{output}"
        ))
    });
}
