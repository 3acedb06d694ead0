//! How what was read of one function differs between the runs.

use itertools::Itertools;

use super::{Finding, Topic};
use crate::report::{Status, Structure, Trial};

/// `fails_anew` says that the function's faults are already told as a new failure.
pub(super) fn find<'a>(old: &Trial, new: &'a Trial, fails_anew: bool) -> Vec<Finding<'a>> {
    let Some((before, after)) = old.structure().zip(new.structure()) else { return vec![] };
    let mut findings = vec![];
    let mut add = |topic, regression, text: String| {
        findings.push(Finding::new(topic, regression, new, text));
    };

    let faults = after.faults.iter().filter(|flaw| {
        !before.faults.iter().any(|it| (it.kind, &it.subject) == (flaw.kind, &flaw.subject))
    });
    let is_known = new.only_read && new.status == Status::Xfail;
    for flaw in faults.filter(|_| !(fails_anew && new.only_read)) {
        add(Topic::Fault, !is_known, format!("{}: {}", flaw.kind, flaw.message));
    }
    match (before.starts_with_landing_pad, after.starts_with_landing_pad) {
        (true, false) => add(Topic::LandingPads, true, "no longer starts with one".into()),
        (false, true) => add(Topic::LandingPads, false, "now starts with one".into()),
        _ => {}
    }
    if before.sets_frame_pointer != after.sets_frame_pointer {
        let text = if after.sets_frame_pointer { "now set up" } else { "no longer set up" };
        add(Topic::FramePointer, false, text.into());
    }
    let lists = |trial| Trial::structure(trial).zip(trial.code.as_ref());
    let [had, has] = [old, new].map(lists).map(|lists| {
        let all = lists.into_iter().flat_map(|(it, code)| {
            [&it.sections, &code.relocation_types, &it.imports, &code.support_symbols, &it.holes]
        });
        all.flatten().collect::<std::collections::BTreeSet<_>>()
    });
    let changes = [("+", has.difference(&had)), ("-", had.difference(&has))].into_iter();
    let changes = changes.flat_map(|(sign, names)| names.map(move |name| format!("{sign}{name}")));
    if had != has {
        add(Topic::Needs, false, changes.format(" ").to_string());
    }

    for (topic, from, to, place) in [
        (Topic::IndirectJumps, before.indirect_jumps, after.indirect_jumps, ""),
        (Topic::Branches, before.conditional_branches, after.conditional_branches, ""),
        (Topic::LandingPads, inner_pads(before), inner_pads(after), " within it"),
    ] {
        if from != to {
            let finding = Finding::new(topic, false, new, format!("{from} → {to}{place}"));
            findings.push(Finding { growth: Some(to as f64 - from as f64), ..finding });
        }
    }
    findings
}

fn inner_pads(structure: &Structure) -> u64 {
    structure.landing_pads.saturating_sub(structure.starts_with_landing_pad.into())
}
