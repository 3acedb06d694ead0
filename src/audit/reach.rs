//! The sum of all the fragments that a function reaches. Each sum builds on an earlier one, so that
//! a long chain of calls, or a table of all handlers, is not walked again for every function.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Auditor;
use crate::report::Flaw;

/// Of each kind. Through a table of handlers every function reaches all, and each has its own trial.
const MOST_REACHED_FAULTS: usize = 50;

#[derive(Clone, Default)]
pub struct Reach {
    pub size: u64,
    pub sections: BTreeSet<Arc<str>>,
    pub relocation_types: BTreeSet<Arc<str>>,
    pub imports: BTreeSet<Arc<str>>,
    pub holes: BTreeSet<Arc<str>>,
    pub support_symbols: BTreeSet<Arc<str>>,
    /// Each is a fragment, and a place among its faults.
    pub faults: Vec<(usize, usize)>,
    /// A bit for each fragment, in the words that have any.
    members: FxHashMap<usize, u64>,
}

impl Reach {
    fn contains(&self, index: usize) -> bool {
        self.members.get(&(index / 64)).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }
}

impl Auditor {
    pub(super) fn reach(&self, root: usize) -> &Reach {
        let is_new = |index: &&usize| self.known[**index].reach.get().is_none();
        let new = search(root, |from| self.summary(from).neighbours.iter().filter(is_new));
        for index in new.iter().rev().filter(is_new) {
            self.sum_up(*index);
        }
        self.known[root].reach.get().expect("just summed up")
    }

    pub(super) fn fault(&self, (index, place): (usize, usize)) -> &Flaw {
        &self.summary(index).faults[place]
    }

    fn sum_up(&self, root: usize) {
        let neighbours = |from| self.summary(from).neighbours.iter();
        let earlier = neighbours(root).filter_map(|&it| self.known[it].reach.get());
        let mut reach =
            earlier.max_by_key(|it| it.size).map(|it| Reach::clone(it)).unwrap_or_default();
        let mut new = search(root, |from| neighbours(from).filter(|&&to| !reach.contains(to)));
        new.retain(|&index| !reach.contains(index));
        new.iter().for_each(|&index| self.add(index, &mut reach));

        let mut counts = FxHashMap::default();
        let faults = reach.faults.iter().copied().sorted();
        let faults = faults.unique_by(|&it| (self.fault(it).kind, &self.fault(it).subject));
        let faults = faults.filter(|&it| {
            let count = counts.entry(self.fault(it).kind).and_modify(|it| *it += 1).or_insert(1);
            *count <= MOST_REACHED_FAULTS
        });
        let reach = Arc::new(Reach { faults: faults.collect(), ..reach });

        // What leads back to the root reaches just the same.
        let edges = new.iter().flat_map(|&from| neighbours(from).map(move |&to| (to, from)));
        let referrers = edges.into_group_map();
        for index in search(root, |to| referrers.get(&to).into_iter().flatten()) {
            self.known[index].reach.get_or_init(|| reach.clone());
        }
    }

    fn add(&self, index: usize, reach: &mut Reach) {
        let (fragment, summary) = (&self.graph.fragments[index], self.summary(index));
        *reach.members.entry(index / 64).or_default() |= 1 << (index % 64);
        let size = fragment.limit.saturating_sub(fragment.extent.start);
        reach.size = reach.size.saturating_add(size);
        reach.sections.insert(summary.section.clone());
        reach.relocation_types.extend(summary.relocation_types.iter().cloned());
        reach.imports.extend(summary.imports.iter().cloned());
        reach.holes.extend(summary.holes.iter().cloned());
        reach.support_symbols.extend(summary.support_symbols.iter().cloned());
        reach.faults.extend((0..summary.faults.len()).map(|place| (index, place)));
    }
}

/// The root and all that it leads to, nearest first.
fn search<'a, I: Iterator<Item = &'a usize>>(
    root: usize,
    leads_to: impl Fn(usize) -> I,
) -> IndexSet<usize, FxBuildHasher> {
    let (mut found, mut next) = (IndexSet::from_iter([root]), 0);
    while let Some(&index) = found.get_index(next) {
        found.extend(leads_to(index));
        next += 1;
    }
    found
}
