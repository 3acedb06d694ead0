//! A case's `tolerance`, which has the last word on a result that the reference refuses.

use super::{Allowed, Format};
use crate::case::{Tolerance, Type};

/// The tolerance of one output in one call.
#[derive(Clone, Copy)]
pub struct Leeway {
    element: Type,
    /// What does not depend on the element.
    fixed: f64,
    ulps: f64,
}

impl Leeway {
    pub fn new(tolerance: &Tolerance, element: Type, all: impl Iterator<Item = Allowed>) -> Self {
        let magnitudes = all.filter_map(|allowed| centre(allowed, element)).map(f64::abs);
        let fixed = tolerance.absolute + tolerance.relative * magnitudes.fold(0.0, f64::max);
        Self { element, fixed, ulps: tolerance.ulps }
    }

    /// What is allowed with it. A wider bound of the reference stays.
    pub fn widened(self, allowed: Allowed) -> Allowed {
        let Some(value) = centre(allowed, self.element) else { return allowed };
        let unit = if self.element.is_float() { Format::of(self.element).ulp(value) } else { 1.0 };
        let own = if let Allowed::Near { bound, .. } = allowed { bound } else { 0.0 };
        Allowed::Near { value, bound: own.max(self.fixed + self.ulps * unit) }
    }

    /// As [`Allowed::admits`].
    pub fn admits(self, allowed: Allowed, bits: u64) -> Option<f64> {
        let element = self.element;
        match (allowed, self.widened(allowed)) {
            // An `f64` would round the difference away.
            (Allowed::Integer(value), Allowed::Near { bound, .. }) if !element.is_float() => {
                let expected = element.integer(element.bits_of_integer(value.into()));
                let error = element.integer(bits).abs_diff(expected) as f64;
                (error <= bound).then(|| error / bound.max(1.0))
            }
            (_, widened) => widened.admits(element, bits),
        }
    }
}

/// The expected number, if it is finite.
fn centre(allowed: Allowed, element: Type) -> Option<f64> {
    match allowed {
        Allowed::Near { value, .. } | Allowed::Identical(value) => {
            value.is_finite().then_some(value)
        }
        Allowed::Integer(value) => Some(element.number(element.bits_of_integer(value.into()))),
        Allowed::Unjudged => None,
    }
}
