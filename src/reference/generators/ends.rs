//! Arrays that lie at one end of their type, where a reduction's starting value shows.

use std::ops::Range;

use super::elements_of;
use crate::case::Fill;
use crate::generate::{Class, Rng};
use crate::input::Input;

/// Now and then sets every element to one infinity, or to one end of its integer type.
pub fn ends(input: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
    if !matches!(class, Class::Special | Class::Extremes) {
        return;
    }
    for call in calls {
        if !rng.one_in(3) {
            continue;
        }
        for index in 0..input.case().operands.len() {
            if matches!(input.case().operands[index].fill, Fill::Random { range: None, .. }) {
                let end = rng.sign() * f64::INFINITY;
                elements_of(input, index, call..call + 1)
                    .for_each(|at| input.set_number(index, at, end));
            }
        }
    }
}
