//! How much a comparison saw of the new run's functions.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Comparison, ran};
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
    /// How many functions ran on some target, and how many others were read.
    pub(super) fn seen(&self) -> (usize, usize) {
        let functions =
            || self.pairs().filter_map(|pair| pair.new).filter(|it| ran(it) && it.code.is_some());
        let ran = functions().filter(|it| it.inputs > 0).unique_by(|it| &it.symbol).count();
        (ran, functions().unique_by(|it| &it.symbol).count() - ran)
    }

    pub(super) fn unseen(&self) -> Vec<Unseen<'a>> {
        let mut unseen = vec![];
        let seen: HashSet<_> = self.pairs().filter_map(|pair| pair.new).map(Trial::name).collect();
        for build in &self.new.builds {
            let (target, toolchain) = (&*build.target, &*build.toolchain);
            for (symbols, why) in
                [(&build.without_case, "no case"), (&build.not_selected, "not selected")]
            {
                let symbols =
                    symbols.iter().filter(|it| !seen.contains(&format!("{}::{it}", build.name())));
                unseen.extend(symbols.map(|symbol| Unseen { target, toolchain, symbol, why }));
            }
        }
        for trial in self.new.all().filter(|it| !NO_FUNCTIONS.contains(&&*it.family)) {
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
