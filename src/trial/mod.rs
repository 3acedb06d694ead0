//! Runs one symbol, or chains of stencils, on generated inputs, and shrinks what fails.

mod attempt;
mod call;
mod chains;
mod conventions;
mod investigate;
mod leads;
mod lengths;
mod oracle;
mod portion;
mod regressions;
mod saved;
mod search;
mod stretch;
mod tally;
mod testbed;
mod tester;
mod timing;
mod twin;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

pub use chains::Chains;
pub use investigate::{Finding, Scenario};
pub use oracle::{Oracle, short_hash};
pub use regressions::Regressions;
pub use saved::{Origin, Saved};
pub use search::Search;
pub use stretch::Stretch;
pub use tally::{Caught, Source, Tally};
pub use testbed::Testbed;
pub use twin::{Twin, TwinBuild, TwinFault};

use crate::call::Patience;
use crate::case::Suite;
use crate::generate;
use crate::reference::Registry;

/// The name of the trial that joins stencils.
pub const CHAINS: &str = "chains";

/// What all trials of a run share, whatever their target.
pub struct Workload {
    pub suite: Arc<Suite>,
    pub options: generate::Options,
    /// Inputs per trial.
    pub cases: u64,
    pub patience: Patience,
    /// One for each case of the suite.
    pub oracles: Vec<Oracle>,
    case_of_symbol: FxHashMap<String, usize>,
}

impl Workload {
    pub fn new(
        suite: Arc<Suite>,
        registry: &Registry,
        options: generate::Options,
        cases: u64,
        timeout: Duration,
    ) -> Result<Self> {
        let symbols = suite.cases.iter().enumerate().flat_map(|(index, case)| {
            case.symbols.iter().map(move |symbol| (symbol.name.clone(), index))
        });
        Ok(Self {
            case_of_symbol: symbols.collect(),
            oracles: suite
                .cases
                .iter()
                .map(|case| Oracle::new(case, registry))
                .collect::<Result<_>>()?,
            // Unoptimised code on a board takes about a tenth of this for an operation.
            patience: Patience { base: timeout, per_operation: Duration::from_micros(4) },
            suite,
            options,
            cases,
        })
    }

    pub fn oracle(&self, symbol: &str) -> Result<&Oracle> {
        let index = self.case_of_symbol.get(symbol).with_context(|| {
            format!("the suite in {} has no case for `{symbol}`", self.suite.root.display())
        })?;
        Ok(&self.oracles[*index])
    }
}

/// Cuts the numbers at each multiple of this length.
pub fn stretches(numbers: Range<u64>, length: u64) -> impl Iterator<Item = Range<u64>> + Send {
    let Range { start, end } = numbers;
    (start / length..end.div_ceil(length))
        .map(move |it| start.max(it * length)..end.min((it + 1) * length))
}
