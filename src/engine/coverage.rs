//! A trial's coverage for the report, and `--min-coverage`.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::execution::Running;
use super::schedule::Schedule;
use crate::report::{Coverage, Direction};
use crate::trace::{self, Description};

impl Schedule {
    /// Coverage that nothing measures must not pass for enough.
    pub(super) fn check_tracers(&self) -> Result<()> {
        let untraced = (self.configurations.iter().flat_map(|it| &it.testbed))
            .filter(|testbed| !testbed.platform.is_traced());
        let targets = untraced.map(|testbed| &testbed.build.target).unique().join(", ");
        ensure!(
            self.options.min_coverage.is_none() || targets.is_empty(),
            "--min-coverage needs the tracer, and {targets} would run without it; leave out --no-trace, or \
             choose an --emulator for which `stencilcheck doctor` lists the check `coverage`"
        );
        Ok(())
    }

    /// Source lines cost a second build, so only a report on disk or a failure gets them.
    pub(super) fn coverage(&self, trial: &Running, traced: &trace::Coverage) -> Coverage {
        let plain = described(traced.describe(&[]));
        let falls_short = self.options.min_coverage.is_some_and(|it| plain.percent() < it);
        match plain.total > 0 && (falls_short || self.options.out.is_some()) {
            true => described(traced.describe(&trial.testbed.code.with_lines(&trial.plan().unit))),
            false => plain,
        }
    }
}

/// Files below the working directory are named from there, which holds in any checkout.
fn described(directions: Vec<Description>) -> Coverage {
    let here = std::env::current_dir().unwrap_or_default();
    Coverage::new(directions.into_iter().map(|Description { place, jumps, is_reached, source }| {
        let source = source.map(|it| {
            format!("{}:{}", it.file.strip_prefix(&here).unwrap_or(&it.file).display(), it.line)
        });
        (Direction { place, jumps, source }, is_reached)
    }))
}
