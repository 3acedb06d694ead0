//! Which directions of its conditional branches a trial's inputs took.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::document::{Item, more};
use super::{Failure, Report, Trial};
use crate::kind::Kind;

/// A failure names so many unreached directions.
const NAMED_IN_FAILURE: usize = 20;
/// A summary names so many symbols, each with so many directions.
const LEAST_COVERED: usize = 3;
const NAMED_IN_SUMMARY: usize = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub reached: u64,
    pub total: u64,
    #[serde(default)]
    pub unreached: Vec<Direction>,
    /// The reached ones that have a source line, from which coverage.lcov is made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taken: Vec<Direction>,
}

/// One of the two ways to leave a conditional branch.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Direction {
    /// `symbol+0x1c`.
    pub place: String,
    /// As opposed to falling through.
    pub jumps: bool,
    /// `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Coverage {
    /// From every direction, and whether it was reached.
    pub fn new(directions: impl IntoIterator<Item = (Direction, bool)>) -> Self {
        let mut coverage = Self::default();
        for (direction, is_reached) in directions {
            coverage.total += 1;
            coverage.reached += u64::from(is_reached);
            match is_reached {
                true => coverage.taken.extend(Some(direction).filter(|it| it.source.is_some())),
                false => coverage.unreached.push(direction),
            }
        }
        coverage
    }

    /// Those that it lists, and whether each was reached.
    pub(super) fn directions(&self) -> impl Iterator<Item = (&Direction, bool)> {
        self.taken.iter().map(|it| (it, true)).chain(self.unreached.iter().map(|it| (it, false)))
    }

    /// Code without a branch is covered in full.
    pub fn percent(&self) -> f64 {
        if self.total == 0 { 100.0 } else { 100.0 * self.reached as f64 / self.total as f64 }
    }

    /// The failure of a trial that stays below `--min-coverage`.
    pub fn shortfall(&self, least: f64) -> Option<Failure> {
        (self.percent() < least).then(|| {
            let lines = self.some_unreached(NAMED_IN_FAILURE).join("\n            ");
            let message = format!(
                "the inputs reach {self}, which is below --min-coverage {least}\n  unreached {lines}"
            );
            Failure::new(Kind::Coverage, message)
        })
    }

    fn some_unreached(&self, shown: usize) -> impl Iterator<Item = String> {
        let named = self.unreached.iter().take(shown).map(ToString::to_string);
        named.chain(more(self.unreached.len(), shown))
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // Rounded down, so that 100% means all.
        let percent = (10.0 * self.percent()).floor() / 10.0;
        write!(formatter, "{} of {} branch directions ({percent}%)", self.reached, self.total)
    }
}

impl Direction {
    pub(super) fn file_and_line(&self) -> Option<(&str, u64)> {
        let (file, line) = self.source.as_ref()?.rsplit_once(':')?;
        Some((file, line.parse().ok()?))
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.place)?;
        self.source.iter().try_for_each(|source| write!(formatter, " ({source})"))?;
        formatter.write_str(if self.jumps { " never jumps" } else { " never falls through" })
    }
}

impl Report {
    /// Of all trials together, unless none has a branch.
    pub(super) fn coverage(&self) -> Option<Coverage> {
        let sum = |of: fn(&Coverage) -> u64| {
            self.covered().map(|(_, coverage)| of(coverage)).fold(0, u64::saturating_add)
        };
        let (reached, total) = (sum(|it| it.reached), sum(|it| it.total));
        (total > 0).then(|| Coverage { reached, total, ..Coverage::default() })
    }

    /// The worst trial of each of the worst symbols.
    pub(super) fn least_covered(&self) -> impl Iterator<Item = (String, Item)> {
        let partial = self.covered().filter(|(_, coverage)| coverage.reached < coverage.total);
        let worst = partial.sorted_by(|(_, a), (_, b)| a.percent().total_cmp(&b.percent()));
        // A stencil that calls a routine often misses just what the routine does.
        let worst = worst.unique_by(|(trial, _)| &trial.symbol).unique_by(|(_, it)| &it.unreached);
        worst.take(LEAST_COVERED).map(|(trial, coverage)| {
            let detail = Some(coverage.some_unreached(NAMED_IN_SUMMARY).join(", "));
            (trial.name(), Item { text: coverage.to_string(), names: vec![trial.name()], detail })
        })
    }

    fn covered(&self) -> impl Iterator<Item = (&Trial, &Coverage)> {
        self.trials.iter().filter_map(|trial| Some((trial, trial.coverage.as_ref()?)))
    }
}
