//! References that convert floats to integers, rounding towards zero.

use super::{operand, output};
use crate::input::Input;
use crate::judge::{Allowed, Expect};

/// As a cast in C, which leaves open what becomes of a NaN or of a value that does not fit.
pub fn truncate(input: &Input, expect: &mut Expect) {
    let range = input.element(output(input)).integers();
    each_element(input, expect, |value| match value as i128 {
        whole if !value.is_nan() && range.contains(&whole) => Allowed::Integer(whole as i64),
        _ => Allowed::Unjudged,
    });
}

/// A value that does not fit gives the nearer end of the type, and a NaN gives zero.
pub fn saturate(input: &Input, expect: &mut Expect) {
    let (lowest, highest) = input.element(output(input)).integers().into_inner();
    each_element(input, expect, |it| Allowed::Integer((it as i128).clamp(lowest, highest) as i64));
}

fn each_element(input: &Input, expect: &mut Expect, allowed: impl Fn(f64) -> Allowed) {
    let (a, out) = (operand(input, "a"), output(input));
    let len = input.len(a);
    expect.each_call(|call, expect| {
        expect.allow_each(out, |index| allowed(input.number(a, call * len + index)));
    });
}
