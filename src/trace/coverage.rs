//! Which directions of a symbol's conditional branches have been taken.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::reach::{Code, Reach};
use super::{Rules, Trace};
use crate::link::{Object, SourceLine, Unit};

/// The bits that stand for "not taken".
const EVEN_BITS: u64 = u64::MAX / 3;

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
    /// For each section of code, with their offsets.
    constants: OnceLock<Vec<Vec<(u64, u64)>>>,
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
        let symbol = Symbol { rules: rules.clone(), reach, constants: OnceLock::new() };
        Self { symbol: Arc::new(symbol), taken }
    }

    /// Returns whether the call took a direction that is new.
    pub fn add(&mut self, trace: &Trace) -> bool {
        let sections = self.symbol.reach.code.iter().zip(&mut self.taken);
        sections
            .fold(false, |any, (code, old)| unite(old, trace.directions(code.section.id())) | any)
    }

    /// Whether [`Self::add`] would find something new.
    pub fn is_new(&self, trace: &Trace) -> bool {
        self.words(trace).any(|(_, old, new)| new & !old != 0)
    }

    /// `other` is of the same unit.
    pub fn merge(&mut self, other: &Self) {
        for (own, other) in self.taken.iter_mut().zip(&other.taken) {
            unite(own, other);
        }
    }

    /// The unreached directions of the branches that the call executed.
    pub fn near_misses(&self, trace: &Trace) -> impl Iterator<Item = Direction> {
        let misses = self.words(trace).flat_map(|(first, old, new)| {
            let opposite = (new & EVEN_BITS) << 1 | new >> 1 & EVEN_BITS;
            let mut bits = opposite & !(old | new);
            std::iter::from_fn(move || {
                let bit = first.bit + (bits != 0).then(|| bits.trailing_zeros() as usize)?;
                bits &= bits - 1;
                Some(Direction { bit, ..first })
            })
        });
        misses.filter(|it| !self.code(*it).decoded.branches[it.bit / 2].is_idle)
    }

    pub fn total(&self) -> usize {
        self.directions().count()
    }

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

    /// The bits of the numbers that the code compares with or builds, each once: those in the
    /// instructions that lead up to `near`, the nearest first; then those of all other code; then
    /// those in tables. A type is not known, nor whether the code wants one less or its negative.
    pub fn constants(&self, near: Option<Direction>) -> Vec<u64> {
        let Symbol { rules, reach, constants } = &*self.symbol;
        let constants = constants.get_or_init(|| {
            reach.code.iter().map(|code| rules.constants_in_code(&code.section)).collect()
        });
        let in_code = constants.iter().enumerate().flat_map(|(section, constants)| {
            let (code, is_entered) = (&reach.code[section], self.entered(section));
            let counts =
                move |it: &&(u64, u64)| code.function_at(it.0).is_some_and(|it| is_entered[it]);
            constants.iter().filter(counts).map(move |&(offset, value)| (section, offset, value))
        });
        // Unsigned, so what follows the branch comes after all that precedes it.
        let by_distance = in_code.sorted_by_key(|&(section, offset, _)| {
            near.map(|near| (section != near.section, self.offset(near).wrapping_sub(offset)))
        });
        let in_tables = reach.constants.iter().flat_map(|it| rules.numbers_in(it.bytes()));
        by_distance.map(|(.., value)| value).chain(in_tables).unique().collect()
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

    /// For each word: its first direction, what was reached before, and what the call took.
    fn words(&self, trace: &Trace) -> impl Iterator<Item = (Direction, u64, u64)> {
        self.symbol.reach.code.iter().enumerate().flat_map(|(section, code)| {
            let words = self.taken[section].iter().zip(trace.directions(code.section.id()));
            words
                .enumerate()
                .map(move |(at, (&old, &new))| (Direction { section, bit: 64 * at }, old, new))
        })
    }

    fn code(&self, direction: Direction) -> &Code {
        &self.symbol.reach.code[direction.section]
    }

    fn offset(&self, direction: Direction) -> u64 {
        self.code(direction).decoded.branches[direction.bit / 2].offset
    }
}

/// Returns whether any bit is new.
fn unite(old: &mut [u64], new: &[u64]) -> bool {
    old.iter_mut().zip(new).fold(false, |any, (old, new)| {
        let is_new = new & !*old != 0;
        *old |= new;
        any | is_new
    })
}
