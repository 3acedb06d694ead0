//! Arrays that lie at one end of their type, where a reduction's starting value shows.

use crate::case::Fill;
use crate::generate::{Class, Rng};
use crate::input::Input;

/// Now and then sets every element to one infinity, or to one end of its integer type.
pub fn ends(input: &mut Input, class: Class, rng: &mut Rng) {
    if !matches!(class, Class::Special | Class::Extremes) || !rng.one_in(3) {
        return;
    }
    let case = input.case().clone();
    for (index, operand) in case.operands.iter().enumerate() {
        if matches!(operand.fill, Fill::Random { range: None, .. }) {
            let end = rng.sign() * f64::INFINITY;
            (0..input.len(index)).for_each(|at| input.set_number(index, at, end));
        }
    }
}
