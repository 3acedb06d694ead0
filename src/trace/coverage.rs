//! Which directions of a symbol's conditional branches have been taken.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::constants::{Constant, Constants};
use super::reach::{CodeSection, Reach};
use super::{Rules, Trace};
use crate::link::{Object, SourceLine, Unit};

/// The code that computes a condition takes about so many bytes.
const GUARD_BYTES: u64 = 32;

/// Of one symbol in one build, wherever its copies were placed. A clone is cheap.
#[derive(Clone)]
pub struct Coverage {
    symbol: Arc<Symbol>,
    /// For each section of code, a bit for each direction.
    taken: Vec<Vec<u64>>,
}

struct Symbol {
    rules: Arc<Rules>,
    reach: Reach,
}

/// One way to leave one conditional branch. It means something only to clones of one [`Coverage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Direction {
    section: usize,
    bit: usize,
}

/// A direction, as people are told of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// `symbol+0x1c`.
    pub place: String,
    /// Whether the branch jumps, as opposed to falling through.
    pub jumps: bool,
    pub is_reached: bool,
    pub source: Option<SourceLine>,
}

impl Coverage {
    /// With nothing reached yet.
    pub fn new(rules: &Arc<Rules>, unit: &Unit) -> Self {
        let reach = Reach::new(rules, unit);
        let taken = reach.code.iter().map(|code| vec![0; code.decoded.words()]).collect();
        let symbol = Symbol { rules: rules.clone(), reach };
        Self { symbol: Arc::new(symbol), taken }
    }

    /// Returns whether the call took a direction that is new.
    pub fn add(&mut self, trace: &Trace) -> bool {
        let sections = self.symbol.reach.code.iter().zip(&mut self.taken);
        sections
            .fold(false, |any, (code, old)| unite(old, trace.directions(code.section.id())) | any)
    }

    /// `other` is of the same unit.
    pub fn merge(&mut self, other: &Self) {
        for (own, other) in self.taken.iter_mut().zip(&other.taken) {
            unite(own, other.iter().copied());
        }
    }

    /// The directions that a call took.
    pub fn taken_by(&self, trace: &Trace) -> impl Iterator<Item = Direction> {
        self.symbol.reach.code.iter().enumerate().flat_map(|(section, code)| {
            let words = trace.directions(code.section.id()).enumerate();
            words.flat_map(move |(at, mut word)| {
                std::iter::from_fn(move || {
                    let bit = 64 * at + (word != 0).then(|| word.trailing_zeros() as usize)?;
                    word &= word - 1;
                    Some(Direction { section, bit })
                })
            })
        })
    }

    /// The other direction of the same branch, if no call has taken it.
    pub fn missed_by(&self, taken: Direction) -> Option<Direction> {
        let other = Direction { bit: taken.bit ^ 1, ..taken };
        let is_idle = self.code(other).decoded.branches[other.bit / 2].is_idle;
        (!is_idle && !self.is_reached(other)).then_some(other)
    }

    #[cfg(test)]
    pub fn total(&self) -> usize {
        self.directions().count()
    }

    #[cfg(test)]
    pub fn reached(&self) -> usize {
        self.directions().filter(|&direction| self.is_reached(direction)).count()
    }

    pub fn unreached(&self) -> impl Iterator<Item = Direction> {
        self.directions().filter(|&direction| !self.is_reached(direction))
    }

    pub fn is_reached(&self, Direction { section, bit }: Direction) -> bool {
        self.taken[section][bit / 64] >> (bit % 64) & 1 != 0
    }

    /// Every direction, reached or not. This reads the line tables of the objects.
    ///
    /// Asking clang for line information can change its code. So `with_lines` may hold second
    /// builds of the objects, under the same names, which serve wherever their code is the same.
    pub fn describe(&self, with_lines: &[Arc<Object>]) -> Vec<Description> {
        let sections = self.symbol.reach.code.iter().map(|code| &code.section);
        let sections =
            sections.map(|it| it.same_in(with_lines).unwrap_or(it.clone())).collect_vec();
        let mut tables = FxHashMap::default();
        let describe = |direction: Direction| {
            let (code, offset) = (self.code(direction), self.offset(direction));
            let function = &code.functions[code.function_at(offset).expect("a branch is in one")];
            let section = &sections[direction.section];
            let (object, _) = section.id();
            let table = tables.entry(object).or_insert_with(|| section.line_table());
            Description {
                place: format!("{}+{:#x}", function.name, offset - function.range.start),
                jumps: direction.bit % 2 == 1,
                is_reached: self.is_reached(direction),
                source: table.line(section, offset).cloned(),
            }
        };
        self.directions().map(describe).collect()
    }

    /// The numbers that the code compares with or builds: those in the instructions around `near`,
    /// the nearest first; then those of all other code; then those in tables.
    pub fn constants(&self, near: Option<Direction>) -> Constants {
        let Symbol { rules, reach } = &*self.symbol;
        let in_code = reach.code.iter().enumerate().flat_map(|(section, code)| {
            let is_entered = self.entered(section);
            let counts =
                move |it: &&Constant| code.function_at(it.offset).is_some_and(|it| is_entered[it]);
            self.constants_in(code).iter().filter(counts).map(move |&it| (section, it))
        });
        let by_distance = in_code.sorted_by_key(|&(section, Constant { offset, .. })| {
            let (near, branch) = near.map(|near| (near, self.offset(near)))?;
            // What follows a branch has no say in it, but may in the select behind it.
            let distance =
                branch.checked_sub(offset).unwrap_or_else(|| GUARD_BYTES + offset - branch);
            Some((section != near.section, distance))
        });
        let in_tables = reach.constants.iter().flat_map(|it| rules.numbers_in(it.bytes()));
        let in_tables = in_tables.map(|bits| Constant::new(0, bits, true));
        let all = by_distance.map(|it| it.1).chain(in_tables).collect_vec();
        Constants {
            telling: all.iter().filter(|it| it.is_telling).map(|it| it.bits).unique().collect(),
            all: all.iter().map(|it| it.bits).unique().collect(),
        }
    }

    /// Whether a telling constant is used just before the branch.
    pub fn is_guarded(&self, direction: Direction) -> bool {
        let is_near = |it: &Constant| self.offset(direction).wrapping_sub(it.offset) < GUARD_BYTES;
        self.constants_in(self.code(direction)).iter().any(|it| it.is_telling && is_near(it))
    }

    fn constants_in<'a>(&self, code: &'a CodeSection) -> &'a [Constant] {
        code.decoded.constants.get_or_init(|| self.symbol.rules.constants_in_code(&code.section))
    }

    fn directions(&self) -> impl Iterator<Item = Direction> {
        self.symbol.reach.code.iter().enumerate().flat_map(|(section, code)| {
            let is_entered = self.entered(section);
            let counts = move |bit: &usize| {
                let branch = &code.decoded.branches[bit / 2];
                !branch.is_idle && code.function_at(branch.offset).is_some_and(|it| is_entered[it])
            };
            (0..2 * code.decoded.branches.len())
                .filter(counts)
                .map(move |bit| Direction { section, bit })
        })
    }

    /// For each function of a section, whether it counts. Code can also get into one by falling
    /// through, or by computing its address.
    fn entered(&self, section: usize) -> Vec<bool> {
        let code = &self.symbol.reach.code[section];
        let mut is_entered = code.is_reached.clone();
        let directions = (0..2 * code.decoded.branches.len()).map(|bit| Direction { section, bit });
        for direction in directions.filter(|&direction| self.is_reached(direction)) {
            is_entered[code.function_at(self.offset(direction)).expect("a branch is in one")] =
                true;
        }
        is_entered
    }

    fn code(&self, direction: Direction) -> &CodeSection {
        &self.symbol.reach.code[direction.section]
    }

    fn offset(&self, direction: Direction) -> u64 {
        self.code(direction).decoded.branches[direction.bit / 2].offset
    }
}

/// Returns whether any bit is new.
fn unite(old: &mut [u64], new: impl Iterator<Item = u64>) -> bool {
    old.iter_mut().zip(new).fold(false, |any, (old, new)| {
        let is_new = new & !*old != 0;
        *old |= new;
        any | is_new
    })
}
