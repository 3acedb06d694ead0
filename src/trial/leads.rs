//! The inputs from which a search sets out: for each direction of a branch, the least that took it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::trace::Direction;

/// The work and the number of each.
#[derive(Clone, Default)]
pub struct Leads(FxHashMap<Direction, (usize, u64)>);

impl Leads {
    #[inline]
    pub fn add(&mut self, direction: Direction, work: usize, number: u64) {
        let least = self.0.entry(direction).or_insert((work, number));
        *least = (work, number).min(*least);
    }

    pub fn merge(&mut self, other: Self) {
        other.in_order().for_each(|(direction, work, number)| self.add(direction, work, number));
    }

    pub fn in_order(&self) -> impl Iterator<Item = (Direction, usize, u64)> + use<> {
        self.0.iter().map(|(&direction, &(work, number))| (direction, work, number)).sorted()
    }
}
