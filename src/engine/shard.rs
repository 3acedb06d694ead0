//! Cuts a schedule into slices that separate processes run.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::schedule::{Schedule, Scheduled};
use crate::generate::SINGLE_INPUTS;
use crate::report::Shard;
use crate::trial::{Oracle, Stretch, short_hash};

/// The value of `--shard`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slice {
    /// Counted from 1.
    index: usize,
    count: usize,
}

impl FromStr for Slice {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let slice = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        });
        let is_valid = |slice: &Self| (1..=slice.count).contains(&slice.index);
        slice.filter(is_valid).context("expected I/N with I from 1 to N, such as 2/3")
    }
}

impl Slice {
    /// Its part of so many inputs, unless they are too few to cut. The single inputs stay together,
    /// and so does a stretch of this length wherever each slice can have one.
    fn cut(self, total: u64, stretch: u64) -> Option<Range<u64>> {
        let (index, count) = (self.index as u64, self.count as u64);
        let share = Some(total / count).filter(|&share| share >= SINGLE_INPUTS)?;
        let grain = stretch.clamp(SINGLE_INPUTS, 1 << share.ilog2());
        let edge = |index: u64| (total.div_ceil(grain) * index / count * grain).min(total);
        Some(edge(index - 1)..edge(index))
    }
}

impl Schedule {
    /// Leaves only the trials of the slice that `--shard` asks for.
    pub(super) fn keep_shard(&mut self) -> Result<()> {
        let Some(slice) = self.options.shard else { return Ok(()) };
        let parts = self.parts(slice)?;
        let part = |trial: &Scheduled| parts.get(&trial.case()?).filter(|_| trial.skip.is_none());
        ensure!(
            !parts.is_empty() || slice.count <= self.running().count().max(1),
            "{} trials that run cannot make {} shards; ask for fewer",
            self.running().count(),
            slice.count
        );
        // A symbol stays together where it can: its targets share inputs, and a failure's message
        // compares them. What runs is dealt first, so that every shard gets some.
        let symbols = self.running().unique_by(|trial| &trial.symbol).count();
        let by_symbol = !parts.is_empty() || symbols >= slice.count;
        let key = |trial: &Scheduled| if by_symbol { &trial.symbol } else { &trial.name }.clone();
        let keys = self.running().chain(&self.trials).filter(|it| part(it).is_none());
        let keys = keys.map(key).unique();
        let own: FxHashSet<_> = keys.skip(slice.index - 1).step_by(slice.count).collect();

        let code = &self.options.code;
        let paths = code.tested().chain(&code.libraries);
        let options = paths.map(|path| path.display().to_string()).chain(code.cflags.clone());
        let options = options.chain(code.excludes.clone());
        let cases: String = self.workload.oracles.iter().map(Oracle::hash).try_collect()?;
        let options = options.chain([format!("cases {}", short_hash(&cases))]);
        let names = self.trials.iter().map(|trial| trial.name.clone());
        self.shard = Some(Shard::new(slice.index, slice.count, names, options.collect()));
        for trial in self.trials.iter().filter(|trial| trial.skip.is_none()) {
            self.configurations[trial.configuration].runs_in_a_shard = true;
        }
        self.trials.retain_mut(|trial| match (part(trial), &mut trial.enumerated) {
            (Some(part), Some(enumerated)) => {
                (enumerated.start, enumerated.end) = (part.start, part.end);
                true
            }
            _ => own.contains(&key(trial)),
        });
        Ok(())
    }

    /// For each case whose inputs are cut among all slices, the part of this one.
    fn parts(&self, slice: Slice) -> Result<FxHashMap<usize, Range<u64>>> {
        let totals =
            self.running().filter_map(|it| Some((it.case()?, it.enumerated.as_ref()?.total)));
        let mut parts = FxHashMap::default();
        for (case, total) in totals.unique() {
            // Whether the code has variables is not known before it is built.
            let (oracle, inputs) = (&self.workload.oracles[case], self.inputs(case)?);
            let length = |is_stateful| Stretch::length(oracle, &inputs, is_stateful);
            parts.extend(slice.cut(total, length(false)?.max(length(true)?)).map(|it| (case, it)));
        }
        Ok(parts)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn the_parts_hold_each_input_once_and_none_is_empty(
            total in prop_oneof![1..100_000u64, 1..=1u64 << 32],
            count in 1..70usize,
            stretch in (0..19).prop_map(|bits| 1u64 << bits),
        ) {
            let parts = (1..=count).filter_map(|index| Slice { index, count }.cut(total, stretch));
            let mut next = 0;
            for part in parts {
                prop_assert!(part.start == next && part.start < part.end);
                prop_assert_eq!(part.start % SINGLE_INPUTS, 0);
                prop_assert!(part.start % stretch == 0 || total < count as u64 * stretch);
                next = part.end;
            }
            prop_assert_eq!(next, if total < count as u64 * SINGLE_INPUTS { 0 } else { total });
        }
    }
}
