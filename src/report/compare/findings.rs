//! What counts as a regression, and what as a change.

use std::collections::HashSet;

use super::pairing::{Pair, Pairing};
use super::{Finding, Thresholds, Topic, ran, structure};
use crate::report::{CodeFacts, Status, Trial};
use crate::rules::{Accepted, Globs};

/// In percent. A mean error moves a little whenever bits do.
const NOTABLE_GROWTH: f64 = 25.0;

pub(super) fn find<'a>(
    pairing: &Pairing<'a>,
    accepted: &[Accepted],
    thresholds: &Thresholds,
) -> Vec<Finding<'a>> {
    let mut findings: Vec<Finding> = pairing.pairs.iter().filter_map(outcome).collect();
    findings.extend(NEEDS.iter().flat_map(|need| need.find(pairing, accepted)));
    for pair in &pairing.pairs {
        if let Some((old, new)) = pair.old.zip(pair.new) {
            findings.extend(final_jump(old, new, thresholds));
            let fails_anew = outcome(pair).is_some_and(|it| it.topic == Topic::NewFailure);
            findings.extend(structure::find(old, new, fails_anew));
            findings.extend(size(old, new, thresholds));
        }
        // A trial that failed stopped early, so what it measured while running is partial.
        if let Some((old, new)) = pair.conforming() {
            findings.extend(stack(old, new, thresholds));
            findings.extend(instructions(pair, new, thresholds));
            if pair.same_inputs {
                findings.extend(bits(old, new, thresholds));
                findings.extend(error(old, new, thresholds));
                findings.extend(mean_error(old, new, thresholds));
            }
        }
    }
    findings
}

/// How a measure differs between the runs.
struct Change {
    /// In percent.
    growth: f64,
    text: String,
}

impl<'a> Finding<'a> {
    pub(super) fn new(
        topic: Topic,
        regression: bool,
        trial: &'a Trial,
        text: impl Into<String>,
    ) -> Self {
        Self { topic, regression, trial, text: text.into(), cause: None, growth: None }
    }

    fn measure(topic: Topic, trial: &'a Trial, change: Change, limit: Option<f64>) -> Self {
        let Change { growth, text } = change;
        let exceeded = limit.filter(|&limit| growth > limit);
        let text =
            exceeded.map_or(text.clone(), |limit| format!("{text}, past the limit of {limit}%"));
        Self { growth: Some(growth), ..Self::new(topic, exceeded.is_some(), trial, text) }
    }
}

fn outcome<'a>(pair: &Pair<'a>) -> Option<Finding<'a>> {
    let old = pair.old.filter(|trial| ran(trial));
    let Some(new) = pair.new.filter(|trial| ran(trial)) else {
        let text = match pair.new {
            Some(new) => {
                format!("now skipped ({})", new.reason.as_deref().unwrap_or("no reason given"))
            }
            None => "not in the new run".into(),
        };
        // Compilers emit templates, inline functions and thunks only where they call them.
        let may_go = |old: &Trial| {
            !is_central(old) && ["_Z", "__"].iter().any(|it| old.symbol.starts_with(it))
        };
        return old.map(|old| {
            Finding::new(Topic::NoLongerRuns, !may_go(old), pair.new.unwrap_or(old), text)
        });
    };
    if new.only_read
        && new.failure.is_none()
        && old.is_some_and(|old| !old.only_read && old.family != "source")
    {
        return Some(Finding::new(Topic::NoLongerRuns, true, new, "now only read"));
    }
    let old_kind = old.and_then(|old| Some(old.failure.as_ref()?.kind));
    let Some(failure) = &new.failure else {
        return match old {
            None => Some(Finding::new(Topic::NewlyRuns, false, new, "passes")),
            // An unexpected pass had nothing to fix.
            Some(old) if old.conformed() => None,
            Some(_) => {
                let topic = if pair.retried { Topic::Fixed } else { Topic::Unconfirmed };
                old_kind.map(|kind| Finding::new(topic, false, new, format!("was {kind}")))
            }
        };
    };
    let known = if new.status == Status::Xfail { " (a known failure)" } else { "" };
    let text = format!("{}{known}", failure.kind);
    let text = match old.zip(old_kind) {
        None => text,
        Some((old, _)) if old.conformed() && !new.conformed() => text,
        Some((_, kind)) if kind != failure.kind => format!("{text}, was {kind}"),
        Some((old, _)) if old.status < new.status => format!("{text}, was a known failure"),
        Some(_) => return Some(Finding::new(Topic::StillFailing, false, new, text)),
    };
    Some(Finding { cause: Some(failure), ..Finding::new(Topic::NewFailure, true, new, text) })
}

/// Something that code asks of the patcher or the runtime that ships it.
struct Need {
    topic: Topic,
    /// Nothing where the report does not say.
    names: fn(&CodeFacts) -> Option<&[String]>,
    accepted: fn(&Accepted) -> &Option<Globs>,
}

const NEEDS: [Need; 4] = [
    Need {
        topic: Topic::RelocationType,
        names: |code| Some(&code.relocation_types),
        accepted: |rule| &rule.relocation_types,
    },
    Need {
        topic: Topic::SupportSymbol,
        names: |code| Some(&code.support_symbols),
        accepted: |rule| &rule.support_symbols,
    },
    Need {
        topic: Topic::Import,
        names: |code| Some(&code.structure.as_ref()?.imports),
        accepted: |rule| &rule.imports,
    },
    Need {
        topic: Topic::Section,
        names: |code| Some(&code.structure.as_ref()?.sections),
        accepted: |rule| &rule.sections,
    },
];

impl Need {
    /// Needs that no symbol had with the old toolchain on this target.
    fn find<'a>(&self, pairing: &Pairing<'a>, accepted: &[Accepted]) -> Vec<Finding<'a>> {
        let names = |trial: &'a Trial| (self.names)(trial.code.as_ref()?);
        let olds =
            || pairing.pairs.iter().filter_map(|pair| pair.old).filter(|it| names(it).is_some());
        let needed_by = |test: fn(&Trial) -> bool| {
            let mut olds = olds().filter(|old| test(old)).peekable();
            olds.peek().is_some().then(|| olds.flat_map(names).flatten().collect::<HashSet<_>>())
        };
        let Some(by_any) = needed_by(|_| true) else { return vec![] };
        let (by_central, mut findings) = (needed_by(is_central), vec![]);
        for trial in pairing.pairs.iter().filter_map(|pair| pair.new) {
            let needed = by_central.as_ref().filter(|_| is_central(trial)).unwrap_or(&by_any);
            for name in names(trial).into_iter().flatten().filter(|name| !needed.contains(name)) {
                let rule = accepted.iter().find(|rule| {
                    let mut globs = (self.accepted)(rule).iter();
                    rule.target.matches(pairing.target) && globs.any(|globs| globs.matches(name))
                });
                let text = match rule {
                    Some(rule) => {
                        format!("{name} on {}, accepted ({})", pairing.target, rule.reason)
                    }
                    None => format!("{name} on {}", pairing.target),
                };
                findings.push(Finding::new(self.topic, rule.is_none(), trial, text));
            }
        }
        findings
    }
}

/// Whether it ran or is a stencil. Objects hold other functions too, which no patcher may ever see.
fn is_central(trial: &Trial) -> bool {
    !trial.only_read || trial.code.as_ref().is_some_and(|code| code.final_jump_droppable.is_some())
}

fn final_jump<'a>(old: &Trial, new: &'a Trial, thresholds: &Thresholds) -> Option<Finding<'a>> {
    let droppable = |trial: &Trial| trial.code.as_ref()?.final_jump_droppable;
    let (regression, text) = match (droppable(old)?, droppable(new)?) {
        (true, false) => (thresholds.fail_on_lost_jump, "can no longer be dropped"),
        (false, true) => (false, "can now be dropped"),
        _ => return None,
    };
    Some(Finding::new(Topic::FinalJump, regression, new, text))
}

fn bits<'a>(old: &Trial, new: &'a Trial, thresholds: &Thresholds) -> Option<Finding<'a>> {
    let text = || format!("{} differs within the bound", new.family);
    (old.digest.as_ref()? != new.digest.as_ref()?)
        .then(|| Finding::new(Topic::Bits, thresholds.fail_on_bits, new, text()))
}

fn error<'a>(old: &Trial, new: &'a Trial, thresholds: &Thresholds) -> Option<Finding<'a>> {
    let change = error_change(old.worst_error.into(), new.worst_error.into())?;
    Some(Finding::measure(Topic::Error, new, change, thresholds.max_error_growth))
}

/// One rounding of a short input can set the worst error, and hide that long ones lost precision.
fn mean_error<'a>(old: &Trial, new: &'a Trial, thresholds: &Thresholds) -> Option<Finding<'a>> {
    let change = error_change(old.errors.mean(), new.errors.mean())?;
    let is_notable = change.growth.abs() >= NOTABLE_GROWTH;
    Some(Finding::measure(Topic::MeanError, new, change, thresholds.max_error_growth))
        .filter(|finding| finding.regression || is_notable)
}

fn error_change(before: f64, after: f64) -> Option<Change> {
    let [from, to] = [before, after].map(|ratio| {
        if ratio > 0.0 && ratio < 0.01 { format!("{ratio:.1e}") } else { format!("{ratio:.3}") }
    });
    let text = format!("{from} → {to} of the bound{}", in_percent(before, after));
    (before != after).then(|| Change { growth: growth(before, after), text })
}

fn instructions<'a>(pair: &Pair, new: &'a Trial, thresholds: &Thresholds) -> Option<Finding<'a>> {
    let (before, after) = pair.instructions?;
    // One instruction in all the inputs shows at this precision, and JSON's rounding does not.
    let [from, to] = [before, after].map(|mean| (1000.0 * mean).round() / 1000.0);
    let text = format!("{from} → {to} for an input{}", in_percent(before, after));
    let change = Change { growth: growth(before, after), text };
    let limit = thresholds.max_instruction_growth;
    (from != to).then(|| Finding::measure(Topic::Instructions, new, change, limit))
}

fn size<'a>(old: &Trial, new: &'a Trial, thresholds: &Thresholds) -> Option<Finding<'a>> {
    let (before, after) = (old.code.as_ref()?, new.code.as_ref()?);
    let own = byte_change(before.size, after.size);
    let total = byte_change(before.total_size, after.total_size)
        .map(|change| Change { text: change.text + " with all that it reaches", ..change });
    // On a tie, the last one wins.
    let change = total.into_iter().chain(own).max_by(|a, b| a.growth.total_cmp(&b.growth))?;
    Some(Finding::measure(Topic::Size, new, change, thresholds.max_size_growth))
}

fn stack<'a>(old: &Trial, new: &'a Trial, thresholds: &Thresholds) -> Option<Finding<'a>> {
    let change = byte_change(old.peak_stack?, new.peak_stack?)?;
    Some(Finding::measure(Topic::Stack, new, change, thresholds.max_stack_growth))
}

fn byte_change(before: u64, after: u64) -> Option<Change> {
    let (before, after) = (before as f64, after as f64);
    let text = || format!("{before} → {after} bytes{}", in_percent(before, after));
    (before != after).then(|| Change { growth: growth(before, after), text: text() })
}

/// In percent. Growth from zero is infinite, so it passes every limit.
fn growth(before: f64, after: f64) -> f64 {
    100.0 * (after - before) / before
}

fn in_percent(before: f64, after: f64) -> String {
    if before == 0.0 { String::new() } else { format!(" ({:+.1}%)", growth(before, after)) }
}
