//! The functions of the new run of which a comparison can say nothing.

use super::Comparison;
use crate::report::{Status, Trial};

/// The families of the trials that are not named after a function.
const NO_FUNCTIONS: [&str; 2] = ["chain", "source"];

pub(super) struct Unseen<'a> {
    pub target: &'a str,
    pub toolchain: &'a str,
    pub symbol: &'a str,
    pub why: &'a str,
}

impl<'a> Comparison<'a> {
    pub(super) fn unseen(&self) -> Vec<Unseen<'a>> {
        let mut unseen = vec![];
        for build in &self.new.builds {
            let (target, toolchain) = (&*build.target, &*build.toolchain);
            for (symbols, why) in
                [(&build.without_case, "no case"), (&build.not_selected, "not selected")]
            {
                unseen.extend(symbols.iter().map(|symbol| Unseen {
                    target,
                    toolchain,
                    symbol,
                    why,
                }));
            }
        }
        for trial in self.new.trials.iter().filter(|it| !NO_FUNCTIONS.contains(&&*it.family)) {
            let Trial { target, toolchain, symbol, .. } = trial;
            let why = match trial.status {
                Status::Skip => "skipped",
                _ if trial.failed_to_build() => "does not compile or link",
                _ => continue,
            };
            unseen.push(Unseen { target, toolchain, symbol, why });
        }
        unseen
    }
}
