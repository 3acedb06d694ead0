//! Cuts a schedule into slices that separate processes run.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::schedule::{Schedule, Scheduled};
use crate::report::Shard;
use crate::trial::{Oracle, short_hash};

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

impl Schedule {
    /// Leaves only the trials of the slice that `--shard` asks for.
    pub(super) fn keep_shard(&mut self) -> Result<()> {
        let Some(slice) = self.options.shard else { return Ok(()) };
        ensure!(
            slice.count <= self.running().count().max(1),
            "{} trials that run cannot make {} shards; ask for fewer",
            self.running().count(),
            slice.count
        );
        // A symbol stays together where it can: its targets share inputs, and a failure's message
        // compares them. What runs is dealt first, so that every shard gets some.
        let by_symbol = self.running().unique_by(|trial| &trial.symbol).count() >= slice.count;
        let key = |trial: &Scheduled| if by_symbol { &trial.symbol } else { &trial.name }.clone();
        let keys = self.running().chain(&self.trials).map(key).unique();
        let own: FxHashSet<_> = keys.skip(slice.index - 1).step_by(slice.count).collect();

        let code = &self.options.code;
        let paths = [&code.sources, &code.objects, &code.libraries].into_iter().flatten();
        let options = paths.map(|path| path.display().to_string()).chain(code.cflags.clone());
        let cases: String = self.workload.oracles.iter().map(Oracle::hash).try_collect()?;
        let options = options.chain([format!("cases {}", short_hash(&cases))]);
        let names = self.trials.iter().map(|trial| trial.name.clone());
        self.shard = Some(Shard::new(slice.index, slice.count, names, options.collect()));
        self.trials.retain(|trial| own.contains(&key(trial)));
        Ok(())
    }
}
