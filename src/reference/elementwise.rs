//! References that apply one operation to scalars, or to each element of arrays.
//!
//! Unlike a sum, one operation has one right answer: it is rounded once, and a zero has its sign.

use smallvec::{SmallVec, smallvec};

use super::output;
use super::signature::{Signature, Types};
use crate::case::Type;
use crate::input::Input;
use crate::judge::{Allowed, Expect, Format};

/// The tolerance of a math-library function, unless its case gives one.
const LIBRARY_ULPS: f64 = 2.0;

/// The operation on whole numbers, given the type of the first. `None` is outside the contract.
type OnIntegers = fn(i128, i128, Type) -> Option<i128>;

/// An operation on `a` and `b`. One that has a single operand ignores the second.
#[derive(Clone, Copy)]
pub struct Operation {
    pub name: &'static str,
    pub signature: Signature,
    is_binary: bool,
    on_integers: OnIntegers,
    /// The unrounded result. An f64 has enough bits that rounding it again to f32 does no harm.
    on_floats: fn(f64, f64) -> f64,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Rounded,
    /// Rounded, and then rounded down to a whole number.
    Floored,
    /// One of the operands; either of them if they are unordered or equal.
    Chosen,
    /// Within some ULPs, but for the special values of C's Annex F.
    Library,
}

#[rustfmt::skip]
pub fn operations() -> Vec<Operation> {
    use Kind::*;
    use Types::*;
    let operation = |is_binary| move |name, types, kind, on_integers, on_floats| {
        let shapes = if is_binary { "a[..] b[..] -> [..]" } else { "a[..] -> [..]" };
        let signature = Signature::new(shapes, types);
        let takes_ulps = matches!((kind, types), (Rounded | Library, Widening | ToFloat | ToF32));
        let signature = if takes_ulps { signature.with_ulps() } else { signature };
        Operation { name, signature, is_binary, on_integers, on_floats, kind }
    };
    let (unary, binary) = (operation(false), operation(true));
    // The signatures keep these from being called.
    let (no_integers, no_floats): (OnIntegers, fn(f64, f64) -> f64) = (|_, _, _| None, |_, _| f64::NAN);
    let library = |name, on_floats| unary(name, ToF32, Library, no_integers, on_floats);
    vec![
        binary("add", Widening, Rounded, |a, b, _| Some(a + b), |a, b| a + b),
        binary("sub", Widening, Rounded, |a, b, _| Some(a - b), |a, b| a - b),
        binary("mul", Widening, Rounded, |a, b, _| Some(a.wrapping_mul(b)), |a, b| a * b),
        binary("div", ToFloat, Rounded, no_integers, |a, b| a / b),
        binary("floordiv", Widening, Floored, floored_quotient, |a, b| a / b),
        binary("mod", Integers, Rounded, |a, b, of| Some(a - b * floored_quotient(a, b, of)?), no_floats),
        binary("minimum", Widening, Chosen, |a, b, _| Some(a.min(b)), f64::min),
        binary("maximum", Widening, Chosen, |a, b, _| Some(a.max(b)), f64::max),
        binary("gt", ToInteger, Rounded, |a, b, _| Some((a > b).into()), |a, b| (a > b).into()),
        binary("ge", ToInteger, Rounded, |a, b, _| Some((a >= b).into()), |a, b| (a >= b).into()),
        binary("lt", ToInteger, Rounded, |a, b, _| Some((a < b).into()), |a, b| (a < b).into()),
        binary("le", ToInteger, Rounded, |a, b, _| Some((a <= b).into()), |a, b| (a <= b).into()),
        binary("eq", ToInteger, Rounded, |a, b, _| Some((a == b).into()), |a, b| (a == b).into()),
        binary("ne", ToInteger, Rounded, |a, b, _| Some((a != b).into()), |a, b| (a != b).into()),
        binary("bwand", Integers, Rounded, |a, b, _| Some(a & b), no_floats),
        binary("bwor", Integers, Rounded, |a, b, _| Some(a | b), no_floats),
        binary("bwxor", Integers, Rounded, |a, b, _| Some(a ^ b), no_floats),
        binary("lshift", Integers, Rounded, |a, b, of| Some(a << shift(b, of)?), no_floats),
        binary("rshift", Integers, Rounded, |a, b, of| Some(a >> shift(b, of)?), no_floats),
        unary("copy", Widening, Rounded, |a, _, _| Some(a), |a, _| a),
        unary("neg", Widening, Rounded, |a, _, _| Some(-a), |a, _| -a),
        unary("abs", Widening, Rounded, |a, _, _| Some(a.abs()), |a, _| a.abs()),
        unary("sign", ToInteger, Rounded, |a, _, _| Some(a.signum()), |a, _| f64::from(a > 0.0) - f64::from(a < 0.0)),
        unary("sqrt", ToFloat, Rounded, no_integers, |a, _| a.sqrt()),
        library("exp", |a, _| libm::exp(a)),
        library("log", |a, _| libm::log(a)),
        library("sin", |a, _| libm::sin(a)),
        library("cos", |a, _| libm::cos(a)),
        library("tan", |a, _| libm::tan(a)),
        library("asin", |a, _| libm::asin(a)),
        library("acos", |a, _| libm::acos(a)),
        library("atan", |a, _| libm::atan(a)),
        binary("pow", ToF32, Library, no_integers, libm::pow),
        binary("atan2", ToF32, Library, no_integers, libm::atan2),
    ]
}

fn floored_quotient(a: i128, b: i128, element: Type) -> Option<i128> {
    // Euclid's quotient is the floor when the divisor is positive.
    let quotient = (a * b.signum()).checked_div_euclid(b.abs())?;
    (quotient <= *element.integers().end()).then_some(quotient)
}

fn shift(count: i128, element: Type) -> Option<i128> {
    (0..8 * element.size() as i128).contains(&count).then_some(count)
}

impl Operation {
    pub fn state(&self, input: &Input, expect: &mut Expect) {
        let names = ["a", if self.is_binary { "b" } else { "a" }];
        let ([a, b], out) = (names.map(|name| super::operand(input, name)), output(input));
        let types = [a, b, out].map(|operand| input.element(operand));
        let widest_float = types.into_iter().filter(|it| it.is_float()).max_by_key(|it| it.size());
        for index in 0..input.len(out) {
            let Some(format) = widest_float.map(Format::of) else {
                let [a, b] = [a, b].map(|operand| input.integer(operand, index));
                match (self.on_integers)(a, b, types[0]) {
                    Some(value) => expect.allow(out, index, Allowed::Integer(value as i64)),
                    None => expect.outside_contract(),
                }
                continue;
            };
            let rounding =
                Rounding { format, ulps: input.case().ulps, flushes: expect.flushes_subnormals() };
            let [a, b] = [a, b].map(|operand| rounding.readings(input, operand, index));
            let mut choices = Choices::new();
            for (&a, &b) in itertools::iproduct!(&a, &b) {
                self.add_choices(&rounding, [a, if self.is_binary { b } else { a }], &mut choices);
            }
            match choices[..] {
                [only] => expect.allow(out, index, only),
                _ => expect.any_of(out, index, choices),
            }
        }
    }

    fn add_choices(&self, rounding: &Rounding, [a, b]: [f64; 2], choices: &mut Choices) {
        let Rounding { format, ulps, flushes } = *rounding;
        let value = (self.on_floats)(a, b);
        let is_special = |operand: f64| operand == 0.0 || !operand.is_finite();
        let prescribed = (is_special(a) || is_special(b) || a == 1.0)
            && (is_special(value) || value.abs() == 1.0);
        let ulps = if self.kind == Kind::Library { ulps.or(Some(LIBRARY_ULPS)) } else { ulps };
        let is_tiny = |operand: f64| operand == 0.0 || flushes && format.is_subnormal(operand);
        match (self.kind, ulps) {
            (_, Some(ulps)) if !prescribed => {
                choices.extend(Allowed::ulps(format, value, ulps, flushes));
            }
            (Kind::Chosen, _) if a.is_nan() || b.is_nan() || is_tiny(a) && is_tiny(b) => {
                choices.extend([a, b].map(Allowed::Identical));
            }
            _ => {
                let rounded = format.round(value);
                let result = if self.kind == Kind::Floored { rounded.floor() } else { rounded };
                choices.push(Allowed::Identical(result));
                choices
                    .extend((flushes && format.is_subnormal(value)).then_some(Allowed::exact(0.0)));
            }
        }
    }
}

type Choices = SmallVec<[Allowed; 2]>;

/// The float arithmetic of one input.
#[derive(Clone, Copy)]
struct Rounding {
    format: &'static Format,
    ulps: Option<f64>,
    flushes: bool,
}

impl Rounding {
    /// What the operation may take an element for: itself as a float, or a zero if it is flushed.
    fn readings(&self, input: &Input, operand: usize, index: usize) -> SmallVec<[f64; 3]> {
        let (element, bits, float) =
            (input.element(operand), input.bits(operand, index), self.format.element);
        if !element.is_float() {
            return smallvec![float.number(float.bits_of_integer(element.integer(bits)))];
        }
        let value = element.number(bits);
        match self.flushes && Format::of(element).is_subnormal(value) {
            true => smallvec![value, 0.0, 0.0f64.copysign(value)],
            false => smallvec![value],
        }
    }
}
