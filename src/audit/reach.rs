//! The sum of all the fragments that a function reaches.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Auditor;
use crate::report::Flaw;

/// Of each kind. Through a table of handlers every function reaches all, and each has its own trial.
const MOST_REACHED_FAULTS: usize = 50;

#[derive(Default)]
pub struct Reach {
    pub size: u64,
    pub sections: BTreeSet<Arc<str>>,
    pub relocation_types: BTreeSet<Arc<str>>,
    pub imports: BTreeSet<Arc<str>>,
    pub holes: BTreeSet<Arc<str>>,
    pub support_symbols: BTreeSet<Arc<str>>,
    pub faults: Vec<Flaw>,
}

impl Auditor {
    pub(super) fn reach(&self, root: usize) -> Arc<Reach> {
        if let Some(known) = self.known[root].reach.get() {
            return known.clone();
        }
        let mut edges = vec![];
        let reached = search(root, |from, found| {
            let neighbours = &self.summary(from).neighbours;
            edges.extend(neighbours.iter().map(|&to| (to, from)));
            found.extend(neighbours);
        });
        let reach = Arc::new(self.sum(reached.into_iter().sorted()));
        // What leads back to the root reaches just the same.
        let referrers: FxHashMap<_, _> = match edges.iter().any(|&(to, _)| to == root) {
            true => edges.into_iter().into_group_map().into_iter().collect(),
            false => FxHashMap::default(),
        };
        for index in
            search(root, |to, found| found.extend(referrers.get(&to).into_iter().flatten()))
        {
            self.known[index].reach.get_or_init(|| reach.clone());
        }
        reach
    }

    fn sum(&self, fragments: impl Iterator<Item = usize>) -> Reach {
        let (mut reach, mut faults) = (Reach::default(), vec![]);
        for index in fragments {
            let (fragment, summary) = (&self.graph.fragments[index], self.summary(index));
            let size = fragment.limit.saturating_sub(fragment.extent.start);
            reach.size = reach.size.saturating_add(size);
            for (all, own) in [
                (&mut reach.sections, std::slice::from_ref(&summary.section)),
                (&mut reach.relocation_types, &summary.relocation_types),
                (&mut reach.imports, &summary.imports),
                (&mut reach.holes, &summary.holes),
                (&mut reach.support_symbols, &summary.support_symbols),
            ] {
                all.extend(own.iter().cloned());
            }
            faults.extend(&summary.faults);
        }
        let mut counts = FxHashMap::default();
        let distinct = faults.into_iter().unique_by(|flaw| (flaw.kind, &flaw.subject));
        let shown = distinct.filter(|flaw| {
            *counts.entry(flaw.kind).and_modify(|it| *it += 1).or_insert(1) <= MOST_REACHED_FAULTS
        });
        Reach { faults: shown.cloned().collect(), ..reach }
    }
}

type Found = IndexSet<usize, FxBuildHasher>;

/// All that `add` finds, starting from `root`.
fn search(root: usize, mut add: impl FnMut(usize, &mut Found)) -> Found {
    let (mut found, mut next) = (Found::from_iter([root]), 0);
    while let Some(&index) = found.get_index(next) {
        add(index, &mut found);
        next += 1;
    }
    found
}
