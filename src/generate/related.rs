//! Makes the operands of a call depend on each other, for the faults that no single value shows.

use std::ops::Range;

use smallvec::SmallVec;

use super::elements::Elements;
use super::fill::class_of;
use super::{Class, Rng, edges};
use crate::case::{Case, MAX_OPERANDS, Operand, Type};
use crate::input::Input;

type Operands = SmallVec<[usize; MAX_OPERANDS]>;

#[inline]
pub fn relate(case: &Case, input: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
    let those = |wanted: fn(&Operand) -> bool| -> Operands {
        let takes_part =
            |it: &Operand| it.is_random() && class_of(it, class) == class && wanted(it);
        (0..case.operands.len()).filter(|&it| takes_part(&case.operands[it])).collect()
    };
    let floats = || those(|it| it.element.is_float() && it.range().is_none());
    match (class, rng.below(8)) {
        (Class::Ties | Class::Cancelling, _) | (Class::Edges, 0..3) => {
            scalars(case, input, calls, &those(Operand::is_scalar), class, rng);
        }
        (Class::Subnormal, 0..2) | (Class::Edges, 3..5) => underflow(input, calls, &floats(), rng),
        (Class::Special, 0..3) => meet(input, calls, &floats(), rng),
        _ => {}
    }
}

/// Derives the other scalars from one: equal or opposite after conversion, or nearly so.
fn scalars(
    case: &Case,
    input: &mut Input,
    calls: Range<usize>,
    scalars: &[usize],
    class: Class,
    rng: &mut Rng,
) {
    let Some(&source) = scalars.get(rng.below(scalars.len())) else { return };
    for &target in scalars.iter().filter(|&&it| it != source) {
        let ([from, mut to], operand) =
            (pair(input, [source, target], &calls), &case.operands[target]);
        let negate = class == Class::Cancelling || class == Class::Edges && rng.one_in(4);
        let (mut sources, walks) = (0.., if class == Class::Ties { 0 } else { u64::MAX });
        from.element.specialise(
            #[inline(always)]
            |element| {
                to.map(
                    #[inline(always)]
                    |to, old| {
                        let bits = element
                            .read(&from.bytes[sources.next().unwrap_or(0) * element.size()..]);
                        let bits = match element.is_float() {
                            _ if element == to => edges::negated(to, bits, negate),
                            true => to.bits_of_number(
                                element.number(edges::negated(element, bits, negate)),
                            ),
                            false => edges::negated(
                                to,
                                to.bits_of_integer(element.integer(bits)),
                                negate,
                            ),
                        };
                        let bits = edges::walk(to, bits, rng.bits() & walks);
                        if operand.allows(bits) { bits } else { old }
                    },
                );
            },
        );
    }
}

/// Gives two operands a product or a quotient at or beside the middle between two subnormals. Code
/// that rounds first to full precision, and then to the subnormal, gets it wrong.
fn underflow(input: &mut Input, calls: Range<usize>, floats: &[usize], rng: &mut Rng) {
    let Some(operands) = two_of(input, floats, rng) else { return };
    let [mut first, mut second] = pair(input, operands, &calls);
    let (element, is_quotient) = (first.element, rng.one_in(2));
    if second.element != element {
        return;
    }
    let (fraction_bits, lens) =
        (element.fraction_bits(), [first.len(), second.len()].map(|it| it / calls.len()));
    // The result is in units of the least subnormal, and the two operands share that scale.
    let unit = 1 - element.max_exponent() - i64::from(fraction_bits);
    let least = i64::from(fraction_bits) + 2;
    let shift = least + rng.integer(0..=(element.max_exponent() - 1 - least).min(60));
    let shift = if is_quotient { shift } else { -shift };
    // Few bits in the second operand put the result on the tie itself.
    let cut = if rng.one_in(4) { fraction_bits - rng.below(8) as u32 } else { 0 };
    second.floats(0, 1, rng);
    second.map(|_, bits| bits >> cut << cut);
    for (mut first, second) in first.calls(lens[0]).zip(second.calls(lens[1])) {
        let mut at = 0;
        first.map(
            #[inline(always)]
            |element, _| {
                let chance = rng.bits();
                let whole = chance
                    >> (64 - fraction_bits)
                    >> (((chance & 0xff) * u64::from(fraction_bits + 1)) >> 8);
                let (tie, other) = (whole as i64 as f64 + 0.5, element.number(second.get(at)));
                at = if at + 1 < lens[1] { at + 1 } else { 0 };
                let value =
                    element.bits_of_number(if is_quotient { tie * other } else { tie / other });
                scaled(
                    element,
                    edges::negated(element, value, chance & 0x100 == 0),
                    unit + shift.abs(),
                )
            },
        );
    }
    second.map(|element, bits| scaled(element, bits, shift));
}

/// A normal float times a power of two that leaves it normal.
#[inline(always)]
fn scaled(element: Type, bits: u64, exponent: i64) -> u64 {
    bits.wrapping_add_signed(exponent << element.fraction_bits())
}

/// Makes two special values meet in one term, such as 0 × ∞, with no other to hide what that gives.
fn meet(input: &mut Input, calls: Range<usize>, floats: &[usize], rng: &mut Rng) {
    const INF: f64 = f64::INFINITY;
    // Between scalars, the signs of two zeros or two infinities matter most.
    const SCALARS: [[f64; 2]; 8] =
        [[0.0; 2], [0.0; 2], [0.0; 2], [0.0; 2], [INF; 2], [INF; 2], [0.0, INF], [INF, 0.0]];
    const TERMS: [[f64; 2]; 8] = [
        [0.0, INF],
        [INF, 0.0],
        [0.0, INF],
        [INF, 0.0],
        [0.0, f64::NAN],
        [f64::NAN, 0.0],
        [INF, INF],
        [0.0, 0.0],
    ];
    let Some(operands) = two_of(input, floats, rng) else { return };
    let (lens, seed) = (operands.map(|it| input.len(it)), rng.bits());
    let pairs = if lens == [1, 1] { &SCALARS } else { &TERMS };
    for (side, mut elements) in pair(input, operands, &calls).into_iter().enumerate() {
        elements.floats(-2, 4, rng);
        let mut shared = Rng::new(seed);
        for mut call in elements.calls(lens[side]) {
            // Whatever the shapes, the first elements meet, and so do the last.
            let any = if lens[0] == lens[1] { shared.below(lens[0]) } else { 0 };
            let (at, values) = (shared.pick(&[0, lens[side] - 1, any, any]), shared.pick(pairs));
            call.set(at, call.element.bits_of_number(values[side].copysign(rng.sign())));
        }
    }
}

/// Two of the operands that have elements, mostly in the order of the case.
fn two_of(input: &Input, operands: &[usize], rng: &mut Rng) -> Option<[usize; 2]> {
    let first = rng.below(operands.len().checked_sub(1).filter(|&it| it > 0)?);
    let second = first + 1 + rng.below(operands.len() - first - 1);
    let two = if rng.one_in(8) { [second, first] } else { [first, second] }.map(|it| operands[it]);
    two.iter().all(|&it| input.len(it) > 0).then_some(two)
}

fn pair<'a>(input: &'a mut Input, operands: [usize; 2], calls: &Range<usize>) -> [Elements<'a>; 2] {
    let types = operands.map(|operand| input.element(operand));
    let [first, second] = input.parts_mut(operands, calls.clone());
    [Elements { element: types[0], bytes: first }, Elements { element: types[1], bytes: second }]
}
