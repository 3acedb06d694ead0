//! Generators that give inputs the structure which their references need or their faults hide in.

mod ends;
mod knots;
mod matrices;
mod scalars;

pub use ends::ends;
pub use knots::{bsearch, lerp};
pub use matrices::{det, solve};
pub use scalars::{arguments, powers, quotients};

use crate::generate::Rng;

/// A power of two whose exponent is at most `reach` from 0.
fn power_of_two(reach: usize, rng: &mut Rng) -> f64 {
    libm::scalbn(1.0, rng.integer(-(reach as i64)..=reach as i64) as i32)
}
