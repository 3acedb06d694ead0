//! References that apply one operation to scalars, or to each element of arrays.
//!
//! Unlike a sum, one operation has one right answer: it is rounded once, and a zero has its sign.

mod columns;

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::signature::{Signature, Types};
use super::{operand, output};
use crate::case::Type;
use crate::input::Input;
use crate::judge::{Allowed, Expect, Format, Reference};

/// The tolerance of a math-library function, unless its case gives one.
const LIBRARY_ULPS: f64 = 2.0;

/// The operation on whole numbers, given the type of the first. `None` is outside the contract.
trait OnIntegers: Fn(i128, i128, Type) -> Option<i128> + Send + Sync + 'static {}
impl<F: Fn(i128, i128, Type) -> Option<i128> + Send + Sync + 'static> OnIntegers for F {}

/// The unrounded result. An f64 has enough bits that rounding it again to f32 does no harm.
trait OnFloats: Fn(f64, f64) -> f64 + Send + Sync + 'static {}
impl<F: Fn(f64, f64) -> f64 + Send + Sync + 'static> OnFloats for F {}

/// Each replaces its first column by the results. False if one of them is outside the contract.
type OnIntegerColumns = dyn Fn(&mut [i64], &[i64], Type) -> bool + Send + Sync;
type OnFloatColumns = dyn Fn(&mut [f64], &[f64]) + Send + Sync;

/// An operation on `a` and `b`. One that has a single operand ignores the second.
pub struct Operation {
    pub name: &'static str,
    pub signature: Signature,
    is_binary: bool,
    kind: Kind,
    on_integers: Box<dyn OnIntegers>,
    on_floats: Box<dyn OnFloats>,
    /// The same two, compiled into loops.
    on_integer_columns: Box<OnIntegerColumns>,
    on_float_columns: Box<OnFloatColumns>,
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
    // The signatures keep these from being called.
    let (no_integers, no_floats) = (|_, _, _| None, |_, _| f64::NAN);
    let library = |name, function: fn(f64) -> f64| unary(name, ToF32, Library, no_integers, move |a, _| function(a));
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
        library("exp", libm::exp),
        library("log", libm::log),
        library("sin", libm::sin),
        library("cos", libm::cos),
        library("tan", libm::tan),
        library("asin", libm::asin),
        library("acos", libm::acos),
        library("atan", libm::atan),
        binary("pow", ToF32, Library, no_integers, libm::pow),
        binary("atan2", ToF32, Library, no_integers, libm::atan2),
    ]
}

fn binary(
    name: &'static str,
    types: Types,
    kind: Kind,
    on_integers: impl OnIntegers + Copy,
    on_floats: impl OnFloats + Copy,
) -> Operation {
    Operation {
        name,
        signature: signature("a[..?] b[..?] -> [..]", types, kind),
        is_binary: true,
        kind,
        on_integers: Box::new(on_integers),
        on_floats: Box::new(on_floats),
        on_integer_columns: Box::new(move |a, b, of| {
            a.iter_mut().zip(b).fold(true, |are_valid, (a, &b)| {
                let result = on_integers((*a).into(), b.into(), of);
                *a = result.unwrap_or(0) as i64;
                are_valid & result.is_some()
            })
        }),
        on_float_columns: Box::new(move |a, b| {
            a.iter_mut().zip(b).for_each(|(a, &b)| *a = on_floats(*a, b))
        }),
    }
}

fn unary(
    name: &'static str,
    types: Types,
    kind: Kind,
    on_integers: impl OnIntegers + Copy,
    on_floats: impl OnFloats + Copy,
) -> Operation {
    let signature = signature("a[..] -> [..]", types, kind);
    Operation { signature, is_binary: false, ..binary(name, types, kind, on_integers, on_floats) }
}

fn signature(shapes: &'static str, types: Types, kind: Kind) -> Signature {
    let signature = Signature::new(shapes, types);
    match (kind, types) {
        (Kind::Rounded | Kind::Library, Types::Widening | Types::ToFloat | Types::ToF32) => {
            signature.with_ulps()
        }
        _ => signature,
    }
}

#[inline]
fn floored_quotient(a: i128, b: i128, element: Type) -> Option<i128> {
    // Euclid's quotient is the floor when the divisor is positive. 128 bits divide slowly.
    let (a, b) = (a * b.signum(), b.abs());
    let quotient = match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => a.checked_div_euclid(b)?.into(),
        _ => a.checked_div_euclid(b)?,
    };
    (quotient <= *element.integers().end()).then_some(quotient)
}

fn shift(count: i128, element: Type) -> Option<i128> {
    (0..8 * element.size() as i128).contains(&count).then_some(count)
}

/// The operands `a`, `b` and the output, and the widest float among them.
fn operands(input: &Input, is_binary: bool) -> ([usize; 3], Option<&'static Format>) {
    let [a, b] = ["a", if is_binary { "b" } else { "a" }].map(|name| operand(input, name));
    let operands = [a, b, output(input)];
    let floats = operands.into_iter().map(|it| input.element(it)).filter(|it| it.is_float());
    (operands, floats.max_by_key(|it| it.size()).map(Format::of))
}

/// An element as the operation sees it: an integer that meets a float is converted first.
#[inline(always)]
fn as_float(float: Type, element: Type, bits: u64) -> f64 {
    match element.is_float() {
        true => element.number(bits),
        false => float.number(float.bits_of_integer(element.integer(bits))),
    }
}

impl Operation {
    pub fn into_reference(self) -> Reference {
        let operation = Arc::new(self);
        let same = operation.clone();
        Reference::Exact {
            state: Arc::new(move |input, expect| operation.state(input, expect)),
            compute: Arc::new(move |input, output| same.compute(input, output)),
        }
    }

    fn state(&self, input: &Input, expect: &mut Expect) {
        let ([a, b, out], format) = operands(input, self.is_binary);
        let (len, case, flushes) = (input.len(out), input.case(), expect.flushes_subnormals());
        // A tolerance takes the place of the default, but never asks for more than one rounding.
        let default = if case.tolerance.is_some() { 0.5 } else { LIBRARY_ULPS };
        let ulps = case.ulps.or((self.kind == Kind::Library).then_some(default));
        let columns = [a, b].map(|operand| {
            (input.element(operand), input.bytes(operand), input.len(operand) == len)
        });
        let mut choices = Choices::new();
        expect.each_call(|call, expect| {
            for index in 0..len {
                let [a, b] = columns.map(|(of, bytes, has_each)| {
                    let at = if has_each { call * len + index } else { call };
                    (of, of.read(&bytes[at * of.size()..]))
                });
                let Some(format) = format else {
                    match (self.on_integers)(a.0.integer(a.1), b.0.integer(b.1), a.0) {
                        Some(value) => expect.allow(out, index, Allowed::Integer(value as i64)),
                        None => expect.outside_contract(),
                    }
                    continue;
                };
                let rounding = Rounding { format, ulps, flushes };
                choices.clear();
                for &a in &rounding.readings(a) {
                    let others = if self.is_binary { rounding.readings(b) } else { smallvec![a] };
                    others.iter().for_each(|&b| self.add_choices(&rounding, [a, b], &mut choices));
                }
                match choices[..] {
                    [only] => expect.allow(out, index, only),
                    _ => expect.any_of(out, index, choices.iter().copied()),
                }
            }
        });
    }

    fn add_choices(&self, rounding: &Rounding, [a, b]: [f64; 2], choices: &mut Choices) {
        let Rounding { format, ulps, flushes } = *rounding;
        let value = (self.on_floats)(a, b);
        let is_special = |operand: f64| operand == 0.0 || !operand.is_finite();
        let prescribed = (is_special(a) || is_special(b) || a == 1.0)
            && (is_special(value) || value.abs() == 1.0);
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

type Choices = Vec<Allowed>;

/// The float arithmetic of one input.
#[derive(Clone, Copy)]
struct Rounding {
    format: &'static Format,
    ulps: Option<f64>,
    flushes: bool,
}

impl Rounding {
    /// What the operation may take an element for: itself as a float, or a zero if it is flushed.
    #[inline]
    fn readings(&self, (element, bits): (Type, u64)) -> SmallVec<[f64; 3]> {
        let value = as_float(self.format.element, element, bits);
        match self.flushes && Format::of(element).is_subnormal(value) {
            true => smallvec![value, 0.0, 0.0f64.copysign(value)],
            false => smallvec![value],
        }
    }
}
