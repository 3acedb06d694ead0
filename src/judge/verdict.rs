//! Holds an output against what was expected, and says what is wrong with it.

use itertools::Itertools;

use super::{Allowed, Expect, Rule, Stated};
use crate::case::Type;
use crate::input::{Input, Output, Values, show};
use crate::kind::{Fault, Kind};

/// Longer lists of choices are abbreviated.
const MAX_CHOICES_SHOWN: usize = 6;

/// How an output passed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Judgement {
    /// The largest error as a share of its bound, from 0 to 1.
    pub worst: f64,
    /// How many elements were held against a bound.
    pub judged: u32,
    /// How many could have been anything.
    pub unjudged: u32,
}

impl Expect {
    /// Judges what the code gave for the input. The fault describes the first wrong element.
    #[inline]
    pub fn judge(&self, input: &Input, output: &Output) -> Result<Judgement, Fault> {
        let (mut worst, mut unjudged) = (0.0, 0);
        for Stated { operand, rules } in &self.outputs {
            let (element, bytes) = (output.element(*operand), output.bytes(*operand));
            for (index, rule) in self.rules[rules.clone()].iter().enumerate() {
                let bits = element.read(&bytes[index * element.size()..]);
                let share = match rule {
                    Rule::Checked => continue,
                    Rule::One(allowed) => {
                        unjudged += u32::from(matches!(allowed, Allowed::Unjudged));
                        allowed.admits(element, bits)
                    }
                    _ => {
                        let choices = self.choices(rule);
                        unjudged += u32::from(choices.contains(&Allowed::Unjudged));
                        choices.iter().filter_map(|it| it.admits(element, bits)).reduce(f64::min)
                    }
                };
                match share {
                    Some(share) if share > worst => worst = share,
                    Some(_) => {}
                    None => return Err(mismatch(output, *operand, index, self.choices(rule))),
                }
            }
        }
        for check in &self.checks {
            let share = check(input, output).and_then(|share| match share <= 1.0 {
                true => Ok(share),
                false => Err(format!("the error is {share:.3} times its bound")),
            });
            worst = share.map_err(|message| Fault::new(Kind::Value, message))?.max(worst);
        }
        Ok(Judgement { worst, judged: self.rules.len() as u32 - unjudged, unjudged })
    }

    fn choices<'a>(&'a self, rule: &'a Rule) -> &'a [Allowed] {
        match rule {
            Rule::Unstated | Rule::Checked => &[],
            Rule::One(allowed) => std::slice::from_ref(allowed),
            Rule::AnyOf { start, end } => &self.choices[*start..*end],
        }
    }
}

#[cold]
fn mismatch(output: &Values, operand: usize, index: usize, choices: &[Allowed]) -> Fault {
    let (element, bits) = (output.element(operand), output.bits(operand, index));
    let choices = choices.iter().map(|&allowed| describe(element, allowed, bits));
    let choices = choices.unique().collect_vec();
    let expected = match choices.len() {
        0 => "no value at all".into(),
        1..=MAX_CHOICES_SHOWN => choices.join(" or "),
        count => format!("one of {count} values: {}, …", choices[..MAX_CHOICES_SHOWN].join(", ")),
    };
    let (name, result) = (element_name(output, operand, index), show_bits(element, bits));
    Fault::new(Kind::Value, format!("{name} is {result}, expected {expected}"))
}

fn describe(element: Type, allowed: Allowed, result: u64) -> String {
    let nearest = |value: f64| show_bits(element, element.bits_of_number(value));
    match allowed {
        Allowed::Near { value, bound } if bound != 0.0 && value.is_finite() => {
            let error = (element.number(result) - value).abs();
            format!("{} ± {bound:.2e}; the error is {error:.2e}", nearest(value))
        }
        Allowed::Near { value, .. } | Allowed::Identical(value) => {
            let stored = element.number(element.bits_of_number(value));
            match stored == value || value.is_nan() {
                true => format!("exactly {}", nearest(value)),
                false => format!("exactly {value:?}, which is no {element}"),
            }
        }
        Allowed::Integer(value) => {
            format!("exactly {}", show_bits(element, element.bits_of_integer(value.into())))
        }
        Allowed::Unjudged => "anything".into(),
    }
}

fn show_bits(element: Type, bits: u64) -> String {
    let mut bytes = [0; 8];
    element.write(&mut bytes, bits);
    show(element, &bytes)
}

/// Such as `out[2, 0]`, or `out` for a scalar.
fn element_name(values: &Values, operand: usize, mut index: usize) -> String {
    let operand = &values.case().operands[operand];
    let mut position = operand.extents(values.dims()).collect_vec();
    for extent in position.iter_mut().rev() {
        (*extent, index) = (index % *extent, index / *extent);
    }
    if operand.is_scalar() { operand.name.clone() } else { format!("{}{position:?}", operand.name) }
}
