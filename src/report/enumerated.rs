//! Trials that get every input of their case, and the parts into which shards cut them.

use std::ops::Range;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::trial::Expectation;
use super::{Status, Trial};

/// Which of all the inputs of its case a trial was to get.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Enumerated {
    /// How many the case has.
    pub total: u64,
    pub start: u64,
    pub end: u64,
    /// Those among them that did not run for that reason. Counted where none failed.
    pub outside_contract: u64,
    /// In a part that passed: the rule by which another part must fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) expectation: Option<Expectation>,
}

impl Enumerated {
    pub fn all(total: u64) -> Self {
        Self { total, end: total, ..Self::default() }
    }

    pub fn numbers(&self) -> Range<u64> {
        self.start..self.end
    }
}

impl Trial {
    /// Whether other shards have the rest of its inputs.
    pub(super) fn is_part(&self) -> bool {
        self.enumerated.as_ref().is_some_and(|it| it.numbers() != (0..it.total))
    }
}

/// Makes of all the parts of a trial what one run would have given. Also returns the origin of the
/// part whose failure it has.
pub(super) fn join<T>(mut parts: Vec<(T, Trial)>) -> Result<(T, Trial)> {
    let range = |part: &Trial| part.enumerated.clone().unwrap_or_default();
    parts.sort_by_key(|(_, part)| range(part).start);
    let (name, total) = (parts[0].1.name(), range(&parts[0].1).total);
    let ranges = || parts.iter().map(|(_, part)| range(part));
    let starts = ranges().map(|it| it.start).chain([total]);
    ensure!(
        starts.eq([0].into_iter().chain(ranges().map(|it| it.end)))
            && ranges().all(|it| it.total == total),
        "the parts of {name} hold the inputs {}, and not each of its {total} once; name the \
         folders of all shards of one run",
        ranges().map(|it| format!("{:?}", it.numbers())).join(", ")
    );

    // One run meets the listed inputs first, and then those of the search, which the first part has.
    // A known failure does not end it, and any other does.
    let failures = parts.iter().enumerate().filter_map(|(index, (_, part))| {
        // With a digest, its inputs conformed: it fails for its coverage, or for what was read.
        let failure = part.failure.as_ref().filter(|_| part.digest.is_none())?;
        Some((part.status != Status::Fail, part.searched > 0 && failure.input.is_none(), index))
    });
    let first = failures.min();
    let failed = first.map(|(.., index)| index);
    let stop =
        first.and_then(|(is_known, is_searched, it)| (!is_known && !is_searched).then_some(it));
    let last = stop.unwrap_or(parts.len() - 1);
    let ran = || parts[..=last].iter().map(|(_, part)| part);
    let sum = |of: fn(&Trial) -> u64| ran().map(of).fold(0, u64::saturating_add);
    let searched = if stop.is_some() { 0 } else { parts[0].1.searched };
    let mut whole = Trial {
        inputs: sum(|part| part.inputs.saturating_sub(part.searched)).saturating_add(searched),
        searched,
        seconds: ran().map(|part| part.seconds).sum(),
        saved_inputs: parts[0].1.saved_inputs.clone(),
        enumerated: Some(Enumerated::all(total)),
        ..parts[failed.unwrap_or(0)].1.clone()
    };
    if failed.is_none() && whole.status != Status::Skip {
        (whole.judged, whole.unjudged) = (sum(|part| part.judged), sum(|part| part.unjudged));
        ran().skip(1).for_each(|part| whole.errors.merge(&part.errors));
        whole.worst_error = ran().map(|part| part.worst_error).fold(0.0, f32::max);
        whole.peak_stack = ran().filter_map(|part| part.peak_stack).max();
        let digests = ran().map(|part| u64::from_str_radix(part.digest.as_ref()?, 16).ok());
        let digest = digests.into_iter().fold_options(0, u64::wrapping_add);
        whole.digest = digest.map(|digest| format!("{digest:016x}"));
        let outside_contract = ranges().map(|it| it.outside_contract).fold(0, u64::saturating_add);
        whole.enumerated = Some(Enumerated { outside_contract, ..Enumerated::all(total) });
        whole.conclude()?;
        if let Some(expectation) = ranges().find_map(|it| it.expectation)
            && whole.status == Status::Pass
        {
            whole.disappoint(expectation);
        }
    }
    Ok((parts.swap_remove(failed.unwrap_or(0)).0, whole))
}
