//! `list` and `matrix`: what would run, for scripts.

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::engine::{Schedule, Selection};
use crate::exit::{self, print};

/// Standard output holds names only.
pub fn trials(schedule: &Schedule) -> Result<()> {
    schedule.check()?;
    print(&schedule.trials.iter().map(|trial| trial.name.clone() + "\n").collect::<String>())?;
    let skips = schedule.trials.iter().filter_map(|trial| trial.skip.as_ref());
    for (count, reason) in skips.sorted().dedup_with_count() {
        exit::remark(format_args!("{count} of these would be skipped: {reason}"));
    }
    Ok(())
}

/// Only what a fresh CI machine can install.
pub fn matrix(selection: &Selection) -> Result<()> {
    let pairs = selection.pairs(&selection.catalog()?)?;
    let jobs = pairs.iter().filter(|pair| pair.is_installable()).map(
        |pair| serde_json::json!({"target": pair.target.name, "toolchain": pair.toolchain.name}),
    );
    let jobs = jobs.collect_vec();
    ensure!(!jobs.is_empty(), "--install can fetch none of these compilers; see --toolchain");
    print(&format!("{}\n", serde_json::json!({"include": jobs})))
}
