//! Arrays that hold one value throughout, such as silence. Chance alone makes them too seldom.

use itertools::iproduct;

use super::Class;
use crate::case::{Case, Type};

/// The classes that have such values, and how many each.
const VALUES: [(Class, usize); 3] = [(Class::Exact, 1), (Class::Extremes, 5), (Class::Special, 5)];

#[derive(Clone, Copy, PartialEq)]
pub struct Uniform {
    pub class: Class,
    /// Which of the class's values.
    value: usize,
    /// The one random array that has it, counted from 1, if not all do.
    only: Option<usize>,
}

impl Uniform {
    /// Each value of the case's classes: in all arrays, and in each of the first two alone.
    pub fn all(case: &Case) -> Vec<Self> {
        let arrays = case.operands.iter().filter(|it| it.is_random() && !it.is_scalar()).count();
        let choices =
            [None, Some(1), Some(2)].into_iter().take(if arrays > 1 { 3 } else { arrays });
        let classes = VALUES.into_iter().filter(|(class, _)| case.classes.contains(class));
        let values = classes.flat_map(|(class, count)| (0..count).map(move |it| (class, it)));
        iproduct!(values, choices)
            .map(|((class, value), only)| Self { class, value, only })
            .collect()
    }

    pub fn is_for_all(self) -> bool {
        self.only.is_none()
    }

    /// For the arrays that do not have the value. A NaN or an overflow in those could hide a fault.
    pub fn class_of_others(self) -> Class {
        if self.class == Class::Exact { Class::Exact } else { Class::Ordinary }
    }

    /// The value, if the random array with this number and type has it.
    pub fn bits(self, array: usize, element: Type) -> Option<u64> {
        if self.only.is_some_and(|it| it != array) {
            return None;
        }
        let values = match self.class {
            Class::Special if element.is_float() => {
                [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]
                    .map(|it| element.bits_of_number(it))
            }
            Class::Extremes if !element.is_float() => {
                let (lowest, highest) = element.integers().into_inner();
                [0, 1, -1, lowest, highest].map(|it| element.bits_of_integer(it))
            }
            _ => return (self.value == 0).then_some(0),
        };
        Some(values[self.value])
    }
}
