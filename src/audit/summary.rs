//! What one fragment needs and does wrong, whoever reaches it.

use std::sync::Arc;

use itertools::Itertools;

use super::body::Statement;
use super::{Auditor, checks};
use crate::link::{Link, Referent};
use crate::report::Flaw;

/// Each list holds a name once.
pub struct Summary {
    /// The other fragments that it refers to.
    pub neighbours: Vec<usize>,
    pub section: Arc<str>,
    pub relocation_types: Vec<Arc<str>>,
    pub imports: Vec<Arc<str>>,
    pub holes: Vec<Arc<str>>,
    pub support_symbols: Vec<Arc<str>>,
    pub faults: Vec<Flaw>,
}

impl Auditor {
    pub(super) fn summary(&self, index: usize) -> &Summary {
        self.known[index].summary.get_or_init(|| self.summarise(index))
    }

    fn summarise(&self, index: usize) -> Summary {
        let fragment = &self.graph.fragments[index];
        let symbols = |test: fn(&Referent) -> bool| {
            let links = fragment.links.iter().filter(|link| test(&link.referent));
            links.map(|link| &*link.symbol).unique().map(Arc::from).collect()
        };
        let types = fragment.links.iter().map(|link| &*link.relocation);
        Summary {
            neighbours: self.neighbours(index).collect(),
            section: kind_of_section(fragment.section.name()).into(),
            relocation_types: types.unique().map(Arc::from).collect(),
            imports: symbols(|it| matches!(it, Referent::Import | Referent::Undefined(_))),
            holes: symbols(|it| *it == Referent::Hole),
            support_symbols: symbols(|it| {
                matches!(it, Referent::Fragment { is_in_library: true, .. })
            }),
            faults: checks::ALL.iter().flat_map(|check| check(self, index)).collect(),
        }
    }

    pub(super) fn neighbours(&self, index: usize) -> impl Iterator<Item = usize> {
        let linked = self.graph.fragments[index].links.iter().filter_map(Link::fragment);
        let unlinked =
            self.body(index).statements.iter().filter_map(move |it| self.neighbour(index, it));
        linked.chain(unlinked).filter(move |&it| it != index).unique()
    }

    /// The other fragment of its section that an instruction names without a relocation.
    pub(super) fn neighbour(&self, index: usize, statement: &Statement) -> Option<usize> {
        let fragment = &self.graph.fragments[index];
        let is_elsewhere = |offset: &u64| {
            !(fragment.extent.start..fragment.limit).contains(offset)
                && *offset < fragment.section.bytes().len() as u64
        };
        Some(self.graph.fragment_at(&fragment.section, statement.address.filter(is_elsewhere)?))
    }
}

/// The name under which a linker gathers it: `.text` for `.text.add`.
fn kind_of_section(name: &str) -> &str {
    let known = [".data.rel.ro"].into_iter().find(|kind| name.starts_with(kind));
    let end = name.match_indices('.').map(|(at, _)| at).find(|&at| at > 0);
    known.unwrap_or(&name[..end.unwrap_or(name.len())])
}
