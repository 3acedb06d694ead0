//! Chooses the dimensions of each input.
//!
//! Every thousand inputs in a row follow one schedule. Some are small in all dimensions. The others
//! put one dimension in focus, to sweep it through the short lengths or to make it long. The rest of
//! the dimensions are then cut until the call is cheap.

use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Options, Rng};
use crate::case::{Case, DimKind, Expr, MAX_BYTES, MAX_DIMS, MAX_SIZE, MAX_WORK, Operand};

const ROUND: u64 = 875;
/// Coprime to the round and near its golden section, so that any part of a round is well mixed.
const STRIDE: u64 = 541;
/// The most combinations of dimensions that are ever listed.
const MAX_LISTED: usize = 1 << 16;
const LONG_SLOTS: usize = 60;
/// Lengths from the lowest on that are swept: every tail of 64 lanes, and just past it.
const SWEEP: usize = 67;
/// Each small value is drawn below one of these.
const SPREADS: [usize; 6] = [2, 3, 5, 9, 17, 34];
/// The work that half of the inputs keep to. A quarter may take twice that, and so on.
const ALLOWANCE: usize = 128;
/// With more dimensions than this, even the smallest shape that exercises them all is larger.
const DIMS_PER_ALLOWANCE: usize = 6;
const MAX_DOUBLINGS: u32 = 7;
/// A range is followed up to this much work, or to `STRETCH` times its upper end or its least work.
const LONG_WORK: usize = 1 << 22;
const STRETCH: usize = 32;
/// Chance alone covers a parameter with so short a range.
const FEW_VALUES: usize = 8;
/// Attempts at a valid shape redraw the other dimensions, then nudge the focus, then halve it.
const REDRAWS: usize = 16 * FITTINGS;
const FITTINGS: usize = 5;
const NUDGES: usize = 128;
const HALVINGS: usize = MAX_SIZE.ilog2() as usize;

pub type Dims = SmallVec<[usize; MAX_DIMS]>;

#[derive(Clone)]
pub struct Shapes {
    case: Arc<Case>,
    /// The dimensions that have more than one value.
    declared: Vec<Free>,
    /// The same, each cut to what the limits allow.
    free: Vec<Free>,
    /// Those of them that take the focus in turn.
    focusable: Vec<Free>,
    /// A valid shape at or near the lower ends.
    least: Dims,
    least_work: usize,
    max_work: usize,
    max_bytes: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Free {
    index: usize,
    low: usize,
    high: usize,
    is_size: bool,
}

impl Free {
    fn takes_focus(&self) -> bool {
        self.is_size || self.high - self.low > FEW_VALUES
    }
}

#[derive(Clone, Copy)]
struct Focus {
    dim: Free,
    value: usize,
}

impl Shapes {
    pub fn new(case: &Arc<Case>, options: &Options) -> Result<Self> {
        let fix = match &options.size {
            Some(size) if *size.end() > MAX_SIZE => {
                bail!("the size {} is past the limit of {MAX_SIZE}; lower --size", size.end())
            }
            Some(size) if size.is_empty() => bail!("--size is empty; put its lower end first"),
            Some(_) => "choose another --size, or leave the case out with a filter",
            None => "change the case's `sizes`, `parameters` or `require`",
        };
        let mut free = ranges(case, options);
        let byte_limit = options.max_bytes.min(MAX_BYTES);
        let least = least_shape(case, &free)
            .and_then(|dims| case.check_limits(&dims, byte_limit).map(|()| dims))
            .map_err(|error| anyhow::anyhow!("{error}; {fix}"))?;
        free.retain(|dim| dim.low < dim.high);

        let least_work = case.work(&least);
        let longest = free.iter().map(|dim| dim.high).fold(least_work, usize::max);
        let mut shapes = Self {
            case: case.clone(),
            declared: free.clone(),
            free: Vec::new(),
            focusable: Vec::new(),
            least: least.clone(),
            least_work,
            max_work: (STRETCH * longest).clamp(LONG_WORK, MAX_WORK),
            max_bytes: byte_shares(case, &least, byte_limit),
        };
        // The shares limit each dimension's reach, and are then cut to what the reach needs.
        shapes.free = free.into_iter().map(|dim| Free { high: shapes.reach(dim), ..dim }).collect();
        shapes.max_bytes = (0..case.operands.len()).map(|it| shapes.needed_bytes(it)).collect();
        shapes.focusable = shapes.free.iter().copied().filter(Free::takes_focus).collect();
        Ok(shapes)
    }

    pub fn max_bytes(&self, operand: usize) -> usize {
        self.max_bytes[operand]
    }

    pub fn least(&self) -> &Dims {
        &self.least
    }

    pub fn is_fixed(&self) -> bool {
        self.free.is_empty()
    }

    /// Every valid shape, unless there are too many to list.
    pub fn all(&self) -> Option<Vec<Dims>> {
        let ranges = self.declared.iter().map(|dim| dim.low..dim.high + 1);
        ranges
            .clone()
            .try_fold(MAX_LISTED, |left, it| Some(left / it.len()).filter(|&it| it > 0))?;
        let valid = ranges.multi_cartesian_product().filter_map(|values| {
            let mut dims = self.least.clone();
            self.declared.iter().zip(values).for_each(|(dim, value)| dims[dim.index] = value);
            self.case.derive(&mut dims).is_ok().then_some(dims)
        });
        Some(valid.collect_vec()).filter(|all| all.iter().all(|dims| self.within_limits(dims)))
    }

    /// The shape for this turn.
    #[inline]
    pub fn draw(&self, turn: u64, rng: &mut Rng) -> Dims {
        let drawn = (!self.is_fixed()).then(|| self.draw_dims(turn, rng));
        drawn.flatten().unwrap_or_else(|| self.least.clone())
    }

    fn draw_dims(&self, turn: u64, rng: &mut Rng) -> Option<Dims> {
        let focus = self.focus((turn % ROUND * STRIDE % ROUND) as usize, rng);
        let mut dims = Dims::from_slice(&self.least);
        (0..REDRAWS + NUDGES + HALVINGS)
            .find(|&attempt| self.attempt(attempt, focus, &mut dims, rng))?;
        Some(dims)
    }

    fn focus(&self, slot: usize, rng: &mut Rng) -> Option<Focus> {
        let count = self.focusable.len();
        let dim = *self.focusable.get(slot.checked_rem(count)?)?;
        let span = dim.high - dim.low;
        // One dimension has no small combinations to cover, so it is swept more often.
        let sweep_slots = SWEEP * if count == 1 { 11 } else { 9 };
        let value = match slot {
            _ if slot < count => dim.high,
            _ if slot < LONG_SLOTS && span > SWEEP => long(dim.low + SWEEP, dim.high, rng),
            _ if slot < LONG_SLOTS + sweep_slots => dim.low + slot / count % SWEEP.min(span + 1),
            _ => return None,
        };
        Some(Focus { dim, value })
    }

    /// Tries for a valid shape. Later attempts give up more and more of the focus.
    fn attempt(
        &self,
        attempt: usize,
        focus: Option<Focus>,
        dims: &mut Dims,
        rng: &mut Rng,
    ) -> bool {
        // Sizes are fitted to the parameters first, or a large kernel would seldom survive.
        let redraws_all = attempt.is_multiple_of(FITTINGS);
        for dim in self.free.iter().filter(|dim| dim.is_size || redraws_all) {
            let spread = if dim.takes_focus() { rng.pick(&SPREADS) } else { usize::MAX };
            dims[dim.index] = dim.low + rng.below(spread.min(dim.high - dim.low + 1));
        }
        if attempt == REDRAWS - 1 {
            dims.copy_from_slice(&self.least);
        }
        if let Some(Focus { dim, value }) = focus {
            let moved = match attempt.checked_sub(REDRAWS) {
                None => value,
                Some(nudge @ 0..NUDGES) if nudge % 2 == 0 => value.saturating_sub(nudge / 2 + 1),
                Some(nudge @ 0..NUDGES) => value + nudge / 2 + 1,
                Some(later) => value >> (later - NUDGES + 1),
            };
            dims[dim.index] = moved.clamp(dim.low, dim.high);
        }
        if self.case.derive(dims).is_err() {
            return false;
        }
        if self.free.len() > usize::from(focus.is_some()) {
            self.economise(focus, dims, rng);
        }
        self.within_limits(dims)
    }

    /// Halves dimensions out of focus until the work is within an allowance. Large ones mostly go
    /// first, which leaves shapes in which many dimensions are above 1.
    fn economise(&self, focus: Option<Focus>, dims: &mut Dims, rng: &mut Rng) {
        let unavoidable = focus.map_or(self.least_work, |Focus { dim, value }| {
            self.case.work(&self.stretched(dim, value))
        });
        let doublings = rng.bits().trailing_zeros().min(MAX_DOUBLINGS);
        let usual = ALLOWANCE * self.free.len().div_ceil(DIMS_PER_ALLOWANCE);
        let allowance =
            (usual.max(2 * unavoidable.min(self.max_work)) << doublings).min(self.max_work);
        let mut work = self.case.work(dims);
        if work <= allowance {
            return;
        }
        let can_give = |dim: &&Free| {
            dims[dim.index] > dim.low && focus.is_none_or(|focus| focus.dim.index != dim.index)
        };
        let mut givers: SmallVec<[&Free; MAX_DIMS]> = self.free.iter().filter(can_give).collect();
        while work > allowance && !givers.is_empty() {
            let excess = |&giver: &usize| dims[givers[giver].index] - givers[giver].low;
            let drawn = [(); 3].map(|()| rng.below(givers.len()));
            let chosen = drawn.into_iter().max_by_key(excess).unwrap_or(0);
            let Free { index, low, .. } = *givers[chosen];
            let mut smaller = Dims::from_slice(dims);
            smaller[index] = low.midpoint(dims[index]);
            let lesser = self.case.derive(&mut smaller).ok().map(|()| self.case.work(&smaller));
            let lesser = lesser.filter(|&lesser| lesser < work);
            if let Some(lesser) = lesser {
                dims.copy_from_slice(&smaller);
                work = lesser;
            }
            if lesser.is_none() || dims[index] == low {
                givers.swap_remove(chosen);
            }
        }
    }

    fn within_limits(&self, dims: &[usize]) -> bool {
        let mut operands = self.case.operands.iter().zip(&self.max_bytes);
        operands.all(|(operand, &max)| operand.bytes(dims) <= max)
            && self.case.work(dims) <= self.max_work
    }

    /// The least shape with one dimension changed. Only its extents count, so it need not be valid.
    fn stretched(&self, dim: Free, value: usize) -> Dims {
        let mut dims = Dims::from_slice(&self.least);
        dims[dim.index] = value;
        let _ = self.case.derive(&mut dims);
        dims
    }

    /// The largest value of a dimension that the limits allow while the others are least.
    fn reach(&self, dim: Free) -> usize {
        let (mut allowed, mut refused) = (self.least[dim.index], dim.high + 1);
        let mut probe = dim.high;
        while probe > allowed {
            let fits = self.within_limits(&self.stretched(dim, probe));
            *if fits { &mut allowed } else { &mut refused } = probe;
            probe = allowed.midpoint(refused);
        }
        allowed
    }

    /// Room for each dimension at its reach and, where there are several, for mixtures of them.
    fn needed_bytes(&self, index: usize) -> usize {
        let operand = &self.case.operands[index];
        let stretched = self.free.iter().map(|&dim| operand.bytes(&self.stretched(dim, dim.high)));
        let needed = stretched.fold(operand.bytes(&self.least), usize::max);
        let mixed = if self.free.len() > 1 { (8 * needed).max(16 << 10) } else { needed };
        mixed.min(self.max_bytes[index])
    }
}

/// The range of each size and parameter in this run.
fn ranges(case: &Case, options: &Options) -> Vec<Free> {
    let ranges = case.dims.iter().enumerate().filter_map(|(index, dim)| {
        let declared = dim.range()?;
        let is_size = matches!(dim.kind, DimKind::Size(_));
        let range = options.size.as_ref().filter(|_| is_size).unwrap_or(declared);
        let [low, high] = [range.start(), range.end()].map(|end| *end.max(declared.start()));
        Some(Free { index, low, high, is_size })
    });
    ranges.collect()
}

/// Each operand's least bytes, with what the limit leaves split among those that can grow.
fn byte_shares(case: &Case, least: &[usize], limit: usize) -> Vec<usize> {
    let grows = |operand: &Operand| !operand.shape.iter().all(Expr::is_constant);
    let growing = case.operands.iter().filter(|operand| grows(operand)).count();
    let share = (limit - case.bytes(least)) / growing.max(1);
    case.operands.iter().map(|it| it.bytes(least) + if grows(it) { share } else { 0 }).collect()
}

/// The lower ends if they are valid; else a search that strays ever further from them.
fn least_shape(case: &Case, ranges: &[Free]) -> Result<Dims> {
    let mut lowest = Dims::from_elem(0, case.dims.len());
    ranges.iter().for_each(|dim| lowest[dim.index] = dim.low);
    let Err(unmet) = case.derive(&mut lowest) else { return Ok(lowest) };
    let mut dims = lowest.clone();
    let mut rng = Rng::new(0);
    for doublings in 1..=MAX_SIZE.ilog2() {
        for _ in 0..2000 {
            for dim in ranges {
                let spread = 2 << rng.below(doublings as usize);
                dims[dim.index] = dim.low + rng.below((dim.high - dim.low + 1).min(spread));
            }
            if case.derive(&mut dims).is_ok() {
                return Ok(dims);
            }
        }
    }
    bail!("found no valid sizes: with {}, {unmet}", case.show_dims(&lowest))
}

/// A length spread evenly in magnitude, but often near the top or beside a power of two.
fn long(low: usize, high: usize, rng: &mut Rng) -> usize {
    let ceiling = high >> rng.below((high / low).ilog2() as usize + 1);
    let anywhere = ceiling - rng.below(ceiling / 2);
    let length = match rng.below(6) {
        0 => high - rng.below(high / 8),
        1 => anywhere.next_power_of_two() + rng.below(3) - 1,
        _ => anywhere,
    };
    if (low..=high).contains(&length) { length } else { low + rng.below(ceiling - low + 1) }
}
