//! Holds an output against what was expected, and says what is wrong with it.

use std::ops::Range;

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::leeway::Leeway;
use super::{Allowed, Expect, Rule, Stated};
use crate::case::{Operand, Type};
use crate::input::{Input, Output, Values, show};
use crate::kind::{Fault, Kind, labelled};

/// Longer lists of choices are abbreviated.
const MAX_CHOICES_SHOWN: usize = 6;
const ROUNDS_OTHERWISE: &str = "the twin rounds each operation in the order written; code that may \
                                fuse or reorder them needs a `tolerance`";
const NOT_TOLERATED: &str = " (this check expects no one value, so `tolerance` does not apply)";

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
    /// Judges what the code gave for a single input. The fault describes the first wrong element.
    #[inline]
    pub(crate) fn judge(&self, input: &Input, output: &Output) -> Result<Judgement, Fault> {
        let mut judgement = Judgement::default();
        let wrong = self.judge_calls(input, output, 0, |passed| judgement = passed);
        wrong.map_or(Ok(judgement), |(_, fault)| Err(fault))
    }

    /// Finds the first wrong call of a run from `start` on, and tells `passed` of each before it.
    #[inline]
    pub(super) fn judge_calls(
        &self,
        input: &Input,
        output: &Output,
        start: usize,
        mut passed: impl FnMut(Judgement),
    ) -> Option<(usize, Fault)> {
        let mut judgements: SmallVec<[_; 8]> = smallvec![Judgement::default(); self.calls - start];
        let mut wrong = None;
        for stated in &self.outputs {
            let found = output.element(stated.operand).specialise(
                #[inline(always)]
                |element| {
                    self.judge_column(stated, element, (input, output), start, &mut judgements)
                },
            );
            if let Some((call, index)) = found {
                judgements.truncate(call - start);
                wrong = Some((call, stated, index));
            }
        }
        let elements = self.outputs.iter().map(|it| it.len as u32).sum::<u32>();
        let (mut checks, mut single) =
            (&self.checks[self.checks.partition_point(|it| it.0 < start)..], None);
        for (call, &(mut judgement)) in (start..).zip(judgements.iter()) {
            while let Some((_, check)) = checks.first().filter(|(its_call, _)| *its_call == call) {
                checks = &checks[1..];
                let (one_input, one_output) =
                    single.get_or_insert_with(|| (input.call(0), output.call(0)));
                one_input.copy_call(0, input, call);
                one_output.copy_call(0, output, call);
                let message = match check(one_input, one_output) {
                    Ok(share) if share <= 1.0 => {
                        judgement.worst = judgement.worst.max(share);
                        continue;
                    }
                    Ok(share) => format!("the error is {share:.3} times its bound"),
                    Err(message) => message,
                };
                let note = self.case.tolerance.as_ref().map_or("", |_| NOT_TOLERATED);
                return Some((call, Fault::new(Kind::Value, message + note)));
            }
            passed(Judgement { judged: elements - judgement.unjudged, ..judgement });
        }
        let (call, stated, index) = wrong?;
        let leeway = self.leeway(stated.operand, self.peers(stated, call, index, input));
        let choices = self.choices(&self.rules[stated.rules(call)][index]);
        let choices = choices.iter().map(|&it| leeway.map_or(it, |leeway| leeway.widened(it)));
        Some((call, mismatch(&output.call(call), stated.operand, index, choices)))
    }

    /// Adds one output to the judgements of the calls from `start` on, up to the first wrong
    /// element. Returns that one's call and index.
    #[inline(always)]
    fn judge_column(
        &self,
        stated: &Stated,
        element: Type,
        (input, output): (&Input, &Output),
        start: usize,
        judgements: &mut [Judgement],
    ) -> Option<(usize, usize)> {
        // An empty output has no chunks of any size.
        let (len, mut leeway) = (stated.len.max(1), None);
        let rules = &self.rules[stated.rules(start).start..][..judgements.len() * stated.len];
        let column = &output.bytes(stated.operand)[start * stated.len * element.size()..];
        let calls = rules.chunks_exact(len).zip(column.chunks_exact(len * element.size()));
        for (call, (judgement, (rules, bytes))) in (start..).zip(judgements.iter_mut().zip(calls)) {
            let excuses =
                |index, bits| self.excuse((stated, call), &mut leeway, input, index, bits);
            if let Some(index) = self.first_wrong(rules, element, bytes, excuses, judgement) {
                return Some((call, index));
            }
        }
        None
    }

    /// The error of bits that their rule refuses, if they may pass all the same. `known` keeps
    /// the last leeway that was needed, with the rules that it is for.
    #[inline(never)]
    fn excuse(
        &self,
        (stated, call): (&Stated, usize),
        known: &mut Option<(Range<usize>, Option<Leeway>)>,
        input: &Input,
        index: usize,
        bits: u64,
    ) -> Option<f64> {
        let at = stated.rules(call).start + index;
        known.take_if(|(peers, _)| !peers.contains(&at));
        let &mut (_, leeway) = known.get_or_insert_with(|| {
            let peers = self.peers(stated, call, index, input);
            (peers.clone(), self.leeway(stated.operand, peers))
        });
        let shares =
            self.choices(&self.rules[at]).iter().filter_map(|&it| leeway?.admits(it, bits));
        let is_nan = self.case.operands[stated.operand].element.is_nan(bits);
        shares.reduce(f64::min).or((is_nan && signals(input, call)).then_some(0.0))
    }

    /// The rules of an element and of all that came out with it. In a sequence, that is one turn.
    fn peers(&self, stated: &Stated, call: usize, index: usize, input: &Input) -> Range<usize> {
        let is_repeated = self.case.operands[stated.operand].is_repeated;
        let len = stated.len / if is_repeated { self.case.repeats(input.dims()) } else { 1 };
        let start = stated.rules(call).start + index / len * len;
        start..start + len
    }

    #[inline]
    fn leeway(&self, operand: usize, rules: Range<usize>) -> Option<Leeway> {
        let tolerance = self.case.tolerance.as_ref().filter(|it| it.outputs.contains(&operand))?;
        let all = self.rules[rules].iter().flat_map(|rule| self.choices(rule)).copied();
        Some(Leeway::new(tolerance, self.case.operands[operand].element, all))
    }

    /// `excuses` has the last word on bits that their rule refuses, and gives their error.
    #[inline(always)]
    fn first_wrong(
        &self,
        rules: &[Rule],
        element: Type,
        bytes: &[u8],
        mut excuses: impl FnMut(usize, u64) -> Option<f64>,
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
            let Some(share) = (if share.is_some() { share } else { excuses(index, bits) }) else {
                return Some(index);
            };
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

/// Whether a call has a signalling NaN. IEEE 754 lets any operation on one give a NaN, even where a
/// quiet one is passed over, as in `fmax` and `pow`.
#[cold]
fn signals(input: &Input, call: usize) -> bool {
    input.case().operands.iter().positions(Operand::is_random).any(|operand| {
        let (element, len) = (input.element(operand), input.len(operand));
        let mut elements = (call * len..(call + 1) * len).map(|at| input.bits(operand, at));
        elements.any(|bits| element.is_nan(bits) && bits >> (element.fraction_bits() - 1) & 1 == 0)
    })
}

#[cold]
fn mismatch(
    output: &Values,
    operand: usize,
    index: usize,
    choices: impl Iterator<Item = Allowed>,
) -> Fault {
    let (element, bits) = (output.element(operand), output.bits(operand, index));
    let choices = choices.map(|allowed| describe(element, allowed, bits));
    let choices = choices.unique().collect_vec();
    let expected = match choices.len() {
        0 => "no value at all".into(),
        1..=MAX_CHOICES_SHOWN => choices.join(" or "),
        count => format!("one of {count} values: {}, …", choices[..MAX_CHOICES_SHOWN].join(", ")),
    };
    let (name, result) = (element_name(output, operand, index), show_bits(element, bits));
    let case = output.case();
    let is_strict = case.twin.is_some() && case.tolerance.is_none() && element.is_float();
    let note =
        if is_strict { format!("\n{}", labelled("note", ROUNDS_OTHERWISE)) } else { "".into() };
    Fault::new(Kind::Value, format!("{name} is {result}, expected {expected}{note}"))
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

/// Such as `out[2, 0]`, `out` for a scalar, or `out[2] of call 3` in a sequence.
pub(super) fn element_name(values: &Values, operand: usize, mut index: usize) -> String {
    let operand = &values.case().operands[operand];
    let mut position = operand.extents(values.dims()).collect_vec();
    for extent in position.iter_mut().rev() {
        (*extent, index) = (index % *extent, index / *extent);
    }
    let call = operand.is_repeated.then(|| format!(" of call {}", position.remove(0) + 1));
    let position = if position.is_empty() { String::new() } else { format!("{position:?}") };
    format!("{}{position}{}", operand.name, call.unwrap_or_default())
}
