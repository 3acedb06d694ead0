//! What one output element may be.

use super::Format;
use crate::case::Type;

/// A set of acceptable values for one element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowed {
    /// Any number at most `bound` from `value`, or the infinity to which such a number overflows.
    /// An infinite or NaN `value` allows only its like.
    Near {
        /// The true result.
        value: f64,
        /// The largest error.
        bound: f64,
    },
    /// This float, down to the sign of a zero. Any NaN equals any other.
    Identical(f64),
    /// This integer, wrapped to the element's width.
    Integer(i64),
    /// Anything.
    Unjudged,
}

impl Allowed {
    /// Within `bound` of `value`. A bound that excludes nothing counts as unjudged.
    #[inline]
    pub(crate) fn near(value: f64, bound: f64) -> Self {
        let unbounded = bound == f64::INFINITY && value.is_finite();
        if unbounded { Self::Unjudged } else { Self::Near { value, bound } }
    }

    /// This number, where −0 equals +0 and any NaN equals any other.
    #[inline]
    pub(crate) fn exact(value: f64) -> Self {
        Self::Near { value, bound: 0.0 }
    }

    /// Equal to the element that has this type and these bits.
    #[inline]
    pub(crate) fn equal(element: Type, bits: u64) -> Self {
        match element.is_float() {
            true => Self::exact(element.number(bits)),
            false => Self::Integer(element.integer(bits) as i64),
        }
    }

    /// The choices for a result within `ulps` of `value`, which may then be flushed.
    pub(crate) fn ulps(
        format: &Format,
        value: f64,
        ulps: f64,
        flushes_subnormals: bool,
    ) -> impl Iterator<Item = Self> + use<> {
        let bound = if value.is_finite() { ulps * format.ulp(value) } else { 0.0 };
        let flushed = flushes_subnormals && value.abs() - bound < format.min_normal;
        std::iter::once(Self::near(value, bound)).chain(flushed.then_some(Self::exact(0.0)))
    }

    /// If the element is allowed, its error as a share of the bound.
    #[inline(always)]
    pub(super) fn admits(self, element: Type, bits: u64) -> Option<f64> {
        let result = || element.number(bits);
        let equal = match self {
            Self::Near { value, bound } => {
                let (result, error) = (result(), (result() - value).abs());
                if error <= bound && value.is_finite() {
                    return Some(error / if bound > 0.0 { bound } else { 1.0 });
                }
                match value.is_finite() {
                    true => overflows_to(result, element, value + bound.copysign(result)),
                    false => result == value || result.is_nan() && value.is_nan(),
                }
            }
            Self::Identical(value) if value.is_nan() => result().is_nan(),
            Self::Identical(value) => result().to_bits() == value.to_bits(),
            Self::Integer(value) if element.is_float() => result() == value as f64,
            Self::Integer(value) => bits == element.bits_of_integer(value.into()),
            Self::Unjudged => true,
        };
        equal.then_some(0.0)
    }
}

fn overflows_to(result: f64, element: Type, farthest: f64) -> bool {
    result.is_infinite() && Format::of(element).round(farthest) == result
}
