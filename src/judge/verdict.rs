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
    pub(crate) fn judge(&self, input: &Input, output: &Output) -> Result<Judgement, Fault> {
        let mut judgement = Judgement::default();
        for Stated { operand, rules } in &self.outputs {
            let (element, bytes) = (output.element(*operand), output.bytes(*operand));
            let rules = &self.rules[rules.clone()];
            // With the type a constant, the loops for the commonest ones are quicker.
            let wrong = match element {
                Type::I32 => self.first_wrong(rules, Type::I32, bytes, &mut judgement),
                Type::F32 => self.first_wrong(rules, Type::F32, bytes, &mut judgement),
                _ => self.first_wrong(rules, element, bytes, &mut judgement),
            };
            if let Some(index) = wrong {
                return Err(mismatch(output, *operand, index, self.choices(&rules[index])));
            }
        }
        for check in &self.checks {
            let share = check(input, output).and_then(|share| match share <= 1.0 {
                true => Ok(share),
                false => Err(format!("the error is {share:.3} times its bound")),
            });
            let share = share.map_err(|message| Fault::new(Kind::Value, message))?;
            judgement.worst = judgement.worst.max(share);
        }
        Ok(Judgement { judged: self.rules.len() as u32 - judgement.unjudged, ..judgement })
    }

    #[inline(always)]
    fn first_wrong(
        &self,
        rules: &[Rule],
        element: Type,
        bytes: &[u8],
        judgement: &mut Judgement,
    ) -> Option<usize> {
        for (index, (rule, bytes)) in
            rules.iter().zip(bytes.chunks_exact(element.size())).enumerate()
        {
            let bits = element.read(bytes);
            let share = match rule {
                Rule::Checked => continue,
                Rule::One(Allowed::Unjudged) => {
                    judgement.unjudged += 1;
                    continue;
                }
                Rule::One(allowed) => allowed.admits(element, bits),
                _ => {
                    let choices = self.choices(rule);
                    judgement.unjudged += u32::from(choices.contains(&Allowed::Unjudged));
                    choices.iter().filter_map(|it| it.admits(element, bits)).reduce(f64::min)
                }
            };
            let Some(share) = share else { return Some(index) };
            judgement.worst = if share > judgement.worst { share } else { judgement.worst };
        }
        None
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
