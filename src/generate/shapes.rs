//! Chooses the dimensions of each input: as its round wishes, within what the case allows.
//!
//! Dimensions that a wish does not pin are drawn small, and then cut until the call is cheap.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;
use smallvec::SmallVec;

use super::fill::Contents;
use super::roles::{Role, roles};
use super::rounds::{Pins, Rounds, SLIGHT, Wish};
use super::uniform::Uniform;
use super::{Options, Rng};
use crate::case::{Case, DimKind, Expr, MAX_BYTES, MAX_DIMS, MAX_SIZE, MAX_WORK, Operand};

/// The most combinations of dimensions that are ever listed.
const MAX_LISTED: usize = 1 << 16;
/// Each small value is drawn below one of these.
const SPREADS: [usize; 6] = [2, 3, 5, 9, 17, 34];
/// The work that half of the inputs keep to. A quarter may take twice that, and so on.
const ALLOWANCE: usize = 128;
/// With more dimensions than this, even the smallest shape that exercises them all is larger.
const DIMS_PER_ALLOWANCE: usize = 6;
const MAX_DOUBLINGS: u32 = 7;
/// A range is followed up to this much work, or to `STRETCH` times its upper end or its least work.
pub const LONG_WORK: usize = 1 << 22;
const STRETCH: usize = 32;
/// Chance alone covers a parameter with so short a range.
const FEW_VALUES: usize = 8;
/// Attempts at a valid shape redraw the other dimensions, then nudge the pins, then round them
/// at random, and at last halve them.
const REDRAWS: usize = 16 * FITTINGS;
const FITTINGS: usize = 5;
const NUDGES: usize = 128;
const ROUNDINGS: usize = 64;
const HALVINGS: usize = MAX_SIZE.ilog2() as usize;
/// With a fixed shape, one turn in so many has uniform arrays, until each kind has had one.
const UNIFORM_PERIOD: u64 = 16;

pub type Dims = SmallVec<[usize; MAX_DIMS]>;

#[derive(Clone)]
pub struct Shapes {
    case: Arc<Case>,
    /// The dimensions that have more than one value.
    declared: Vec<Free>,
    /// The same, each cut to what the limits allow.
    free: Vec<Free>,
    rounds: Rounds,
    uniform: Vec<Uniform>,
    /// A valid shape at or near the lower ends.
    least: Dims,
    least_work: usize,
    max_work: usize,
    max_bytes: Vec<usize>,
}

/// A dimension that is drawn, with its range in this run. If it has a list, its ends and its pins
/// are positions in that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Free {
    index: usize,
    pub low: usize,
    pub high: usize,
    is_size: bool,
    pub is_listed: bool,
    pub role: Option<Role>,
}

impl Free {
    pub fn is_swept(&self) -> bool {
        self.is_size || self.is_listed || self.high - self.low > FEW_VALUES
    }

    /// Whether it counts data, and can be any number.
    pub fn is_length(&self) -> bool {
        !self.is_listed && !self.is_setting()
    }

    #[inline]
    fn value(&self, case: &Case, position: usize) -> usize {
        if self.is_listed { case.dims[self.index].listed[position] } else { position }
    }

    /// The position of a value, if it can have that.
    #[inline]
    fn position(&self, case: &Case, value: usize) -> Option<usize> {
        match self.is_listed {
            true => case.dims[self.index].listed.binary_search(&value).ok(),
            false => Some(value),
        }
    }

    #[inline]
    fn get(&self, case: &Case, dims: &[usize]) -> usize {
        self.position(case, dims[self.index]).expect("a shape keeps to the lists")
    }

    #[inline]
    fn set(&self, case: &Case, dims: &mut [usize], position: usize) {
        dims[self.index] = self.value(case, position);
    }

    /// Whether it describes a window, and not the data.
    pub fn is_setting(&self) -> bool {
        self.role.is_some_and(|role| role != Role::Plane)
    }
}

/// The dimensions of one turn.
pub struct Shape {
    pub dims: Dims,
    pub contents: Contents,
    /// It was chosen for being large, so one call of it is enough.
    pub is_dear: bool,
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
            .map_err(|error| anyhow!("{error}; {fix}"))?;
        free.retain(|dim| dim.low < dim.high);

        let least_work = case.work(&least);
        let longest = free.iter().map(|dim| dim.value(case, dim.high)).fold(least_work, usize::max);
        let mut shapes = Self {
            case: case.clone(),
            declared: free.clone(),
            free: Vec::new(),
            rounds: Rounds::default(),
            uniform: Uniform::all(case),
            least: least.clone(),
            least_work,
            max_work: (STRETCH * longest).clamp(LONG_WORK, MAX_WORK),
            max_bytes: Vec::new(),
        };
        let promised = shapes.promised_bytes(byte_limit)?;
        shapes.max_bytes = byte_shares(case, &promised, byte_limit);
        // The shares limit each dimension's reach, and are then cut to what the reach needs.
        shapes.free = free.into_iter().map(|dim| Free { high: shapes.reach(dim), ..dim }).collect();
        let needed = |(operand, &bytes)| shapes.needed_bytes(operand).max(bytes);
        shapes.max_bytes = promised.iter().enumerate().map(needed).collect();
        if !shapes.is_fixed() {
            shapes.rounds = Rounds::new(&shapes.free, &shapes.uniform, &mut Rng::new(options.seed));
        }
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
            self.declared
                .iter()
                .zip(values)
                .for_each(|(dim, value)| dim.set(&self.case, &mut dims, value));
            self.case.derive(&mut dims).is_ok().then_some(dims)
        });
        Some(valid.collect_vec())
            .filter(|all| all.iter().all(|dims| self.within_limits(dims, self.max_work)))
    }

    /// The shape for this turn.
    #[inline]
    pub fn draw(&self, turn: u64, rng: &mut Rng) -> Shape {
        if self.is_fixed() {
            let is_due = turn % UNIFORM_PERIOD == UNIFORM_PERIOD - 1;
            let uniform = self.uniform.get((turn / UNIFORM_PERIOD) as usize).filter(|_| is_due);
            let contents = uniform.map_or(Contents::Any, |&it| Contents::Uniform(it));
            return Shape { dims: self.least.clone(), contents, is_dear: false };
        }
        self.grant(self.rounds.wish(turn, rng, |pins, work| self.fits(pins, work)), rng)
    }

    /// A shape that is small in all dimensions.
    pub fn draw_small(&self, rng: &mut Rng) -> Shape {
        self.grant(Wish::default(), rng)
    }

    /// A valid shape like another, in which dimensions take some of these values. Without any that
    /// fits, one moves a little.
    pub fn near(&self, other: &[usize], values: &[usize], rng: &mut Rng) -> Dims {
        let (mut pins, mut free) = (Pins::new(), self.free.clone());
        rng.shuffle(&mut free);
        // Code compares with a value once, however many dimensions must have it.
        let repeats = if rng.one_in(4) { rng.below(3) } else { 0 };
        let again = (0..repeats.min(values.len() * 2)).map(|_| rng.pick(values)).collect_vec();
        for &value in values.iter().chain(&again) {
            let fitting = free.iter().enumerate().find_map(|(at, dim)| {
                let position = dim.position(&self.case, value)?;
                (dim.low..=dim.high).contains(&position).then_some((at, position))
            });
            pins.extend(fitting.map(|(at, position)| (free.remove(at), position)));
        }
        if let Some(&dim) = free.first().filter(|_| pins.is_empty() || rng.one_in(4)) {
            let (old, small) = (dim.get(&self.case, other), dim.low + rng.below(4));
            let value = rng.pick(&[old + 1, old.saturating_sub(1), 2 * old, old + 8, small]);
            pins.push((dim, value.clamp(dim.low, dim.high)));
        }
        let mut dims = Dims::from_slice(other);
        pins.iter().for_each(|&(dim, value)| dim.set(&self.case, &mut dims, value));
        if self.case.derive(&mut dims).is_ok() && self.within_limits(&dims, self.max_work) {
            return dims;
        }
        self.grant(Wish { pins, allowance: Some(ALLOWANCE), ..Wish::default() }, rng).dims
    }

    pub fn worst_work(&self, dims: &[usize]) -> usize {
        self.nested_work(self.free.iter(), dims).max(self.case.work(dims))
    }

    /// A case that does not state its work may well nest a loop for each of these dimensions.
    fn nested_work<'a>(&self, loops: impl Iterator<Item = &'a Free>, dims: &[usize]) -> usize {
        let loops = loops.filter(|dim| !dim.is_setting() && self.case.work.is_none());
        loops.map(|dim| dims[dim.index].max(1)).fold(1, usize::saturating_mul)
    }

    fn grant(&self, wish: Wish, rng: &mut Rng) -> Shape {
        let mut dims = self.least.clone();
        let mut attempts = 0..REDRAWS + NUDGES + ROUNDINGS + HALVINGS;
        if !attempts.any(|attempt| self.attempt(attempt, &wish, &mut dims, rng)) {
            dims.copy_from_slice(&self.least);
        }
        let is_dear =
            wish.allowance.is_some() && self.case.work(&dims) > SLIGHT.max(2 * self.least_work);
        Shape { dims, contents: wish.contents, is_dear }
    }

    /// Whether the pins keep within the limits and this work, with the other dimensions least.
    fn fits(&self, pins: &Pins, work: usize) -> bool {
        let dims = self.stretched(pins);
        let nested = self.nested_work(pins.iter().map(|(dim, _)| dim), &dims);
        let work = work.max(2 * self.least_work);
        nested <= work && self.within_limits(&dims, work)
    }

    /// Tries for a valid shape. Later attempts give up more and more of the wish.
    fn attempt(&self, attempt: usize, wish: &Wish, dims: &mut Dims, rng: &mut Rng) -> bool {
        // Sizes are fitted to the parameters first, or a large kernel would seldom survive.
        let redraws_all = attempt.is_multiple_of(FITTINGS);
        for dim in self.free.iter().filter(|dim| dim.is_size || redraws_all) {
            let spread = if dim.is_swept() { rng.pick(&SPREADS) } else { usize::MAX };
            dim.set(&self.case, dims, dim.low + rng.below(spread.min(dim.high - dim.low + 1)));
        }
        if attempt == REDRAWS - 1 {
            dims.copy_from_slice(&self.least);
        }
        for &(dim, value) in &wish.pins {
            dim.set(
                &self.case,
                dims,
                moved(value, dim.high, attempt, rng).clamp(dim.low, dim.high),
            );
        }
        if self.case.derive(dims).is_err() {
            return false;
        }
        let unavoidable = match wish.pins[..] {
            [] => self.least_work,
            _ => self.case.work(&self.stretched(&wish.pins)),
        };
        if self.free.len() > wish.pins.len() {
            let allowance = wish.allowance.map(|it| it.max(unavoidable)).unwrap_or_else(|| {
                let usual = ALLOWANCE * self.free.len().div_ceil(DIMS_PER_ALLOWANCE);
                let doublings = rng.bits().trailing_zeros().min(MAX_DOUBLINGS);
                (usual.max(2 * unavoidable.min(self.max_work)) << doublings).min(self.max_work)
            });
            self.economise(&wish.pins, allowance, dims, rng);
        }
        self.within_limits(dims, self.max_work.max(unavoidable.min(MAX_WORK)))
    }

    /// Halves dimensions that are not pinned until the work is within the allowance. Large ones
    /// mostly go first, which leaves shapes in which many dimensions are above 1.
    fn economise(&self, pins: &Pins, allowance: usize, dims: &mut Dims, rng: &mut Rng) {
        let mut work = self.case.work(dims);
        if work <= allowance {
            return;
        }
        let case = &*self.case;
        let can_give = |dim: &&Free| {
            dim.get(case, dims) > dim.low
                && pins.iter().all(|(pinned, _)| pinned.index != dim.index)
        };
        let mut givers: SmallVec<[&Free; MAX_DIMS]> = self.free.iter().filter(can_give).collect();
        while work > allowance && !givers.is_empty() {
            let excess = |&giver: &usize| givers[giver].get(case, dims) - givers[giver].low;
            let drawn = [(); 3].map(|()| rng.below(givers.len()));
            let chosen = drawn.into_iter().max_by_key(excess).unwrap_or(0);
            let giver = givers[chosen];
            let mut smaller = Dims::from_slice(dims);
            giver.set(case, &mut smaller, giver.low.midpoint(giver.get(case, dims)));
            let lesser = self.case.derive(&mut smaller).ok().map(|()| self.case.work(&smaller));
            let lesser = lesser.filter(|&lesser| lesser < work);
            if let Some(lesser) = lesser {
                dims.copy_from_slice(&smaller);
                work = lesser;
            }
            if lesser.is_none() || giver.get(case, dims) == giver.low {
                givers.swap_remove(chosen);
            }
        }
    }

    fn within_limits(&self, dims: &[usize], work: usize) -> bool {
        let mut operands = self.case.operands.iter().zip(&self.max_bytes);
        operands.all(|(operand, &max)| operand.bytes(dims) <= max) && self.case.work(dims) <= work
    }

    /// The least shape with some dimensions changed. Only its extents count, so it need not be valid.
    fn stretched(&self, pins: &[(Free, usize)]) -> Dims {
        let mut dims = Dims::from_slice(&self.least);
        pins.iter().for_each(|&(dim, value)| dim.set(&self.case, &mut dims, value));
        let _ = self.case.derive(&mut dims);
        dims
    }

    /// What each operand needs for the least shape and for every value of a list. Who lists a value
    /// wants just that one, so one past the limits is an error.
    fn promised_bytes(&self, limit: usize) -> Result<Vec<usize>> {
        let case = &*self.case;
        let mut promised = case.operands.iter().map(|it| it.bytes(&self.least)).collect_vec();
        let lists = self.declared.iter().filter(|dim| dim.is_listed);
        for pin in lists.flat_map(|&dim| (dim.low..=dim.high).map(move |at| (dim, at))) {
            let dims = self.stretched(&[pin]);
            let (name, value) = (&case.dims[pin.0.index].name, dims[pin.0.index]);
            let fix = || format!("take {value} out of the list of `{name}`");
            case.check_limits(&dims, limit).map_err(|error| anyhow!("{error}; {}", fix()))?;
            for (bytes, operand) in promised.iter_mut().zip(&case.operands) {
                *bytes = operand.bytes(&dims).max(*bytes);
            }
            ensure!(
                promised.iter().sum::<usize>() <= limit,
                "its lists together need more than the limit of {limit} bytes; {}, and give it a \
                 case of its own",
                fix()
            );
        }
        Ok(promised)
    }

    /// The largest value of a dimension that the limits allow while the others are least.
    fn reach(&self, dim: Free) -> usize {
        let (mut allowed, mut refused) = (dim.get(&self.case, &self.least), dim.high + 1);
        let work = if dim.is_listed { MAX_WORK } else { self.max_work };
        let mut probe = dim.high;
        while probe > allowed {
            let fits = self.within_limits(&self.stretched(&[(dim, probe)]), work);
            *if fits { &mut allowed } else { &mut refused } = probe;
            probe = allowed.midpoint(refused);
        }
        allowed
    }

    /// Room for each dimension at its reach and, where there are several, for mixtures of them.
    fn needed_bytes(&self, index: usize) -> usize {
        let bytes = |pins: &[_]| self.case.operands[index].bytes(&self.stretched(pins));
        let tops = self.free.iter().map(|&dim| (dim, dim.high)).collect_vec();
        let needed = tops.chunks(1).map(bytes).fold(bytes(&[]), usize::max);
        let lengths = tops.iter().copied().filter(|(dim, _)| !dim.is_setting()).collect_vec();
        let mixed = [8 * needed, 16 << 10, bytes(&lengths), bytes(&tops)].into_iter().max();
        mixed.filter(|_| tops.len() > 1).unwrap_or(needed).min(self.max_bytes[index])
    }
}

/// What an attempt makes of a pinned value.
fn moved(value: usize, high: usize, attempt: usize, rng: &mut Rng) -> usize {
    match attempt.checked_sub(REDRAWS) {
        None => value,
        Some(nudge @ 0..NUDGES) if nudge % 2 == 0 => value.saturating_sub(nudge / 2 + 1),
        Some(nudge @ 0..NUDGES) => value + nudge / 2 + 1,
        Some(later) if later < NUDGES + ROUNDINGS => {
            let step = 1 << rng.below(7);
            (value + rng.below(3)).next_multiple_of(step).min(high / step * step)
        }
        Some(last) => value >> (last - NUDGES - ROUNDINGS + 1),
    }
}

/// The range of each size and parameter in this run.
fn ranges(case: &Case, options: &Options) -> Vec<Free> {
    let roles = roles(case);
    let ranges = case.dims.iter().enumerate().filter_map(|(index, dim)| {
        let declared = dim.range()?;
        let is_size = matches!(dim.kind, DimKind::Size(_));
        let range = options.size.as_ref().filter(|_| is_size).unwrap_or(declared);
        let [low, high] = [range.start(), range.end()].map(|end| *end.max(declared.start()));
        if dim.listed.is_empty() {
            return Some(Free { index, low, high, is_size, is_listed: false, role: roles[index] });
        }
        // `--size` chooses among the values of a list, unless it would leave none.
        let chosen = dim.listed.iter().positions(|it| range.contains(it)).minmax().into_option();
        let (low, high) = chosen.unwrap_or((0, dim.listed.len() - 1));
        Some(Free { index, low, high, is_size, is_listed: true, role: None })
    });
    ranges.collect()
}

/// Each operand's promised bytes, with what the limit leaves split among those that can grow.
fn byte_shares(case: &Case, promised: &[usize], limit: usize) -> Vec<usize> {
    let grows =
        |operand: &Operand| !operand.shape.iter().chain(&operand.copies).all(Expr::is_constant);
    let growing = case.operands.iter().filter(|operand| grows(operand)).count();
    let share = (limit - promised.iter().sum::<usize>()) / growing.max(1);
    let operands = case.operands.iter().zip(promised);
    operands.map(|(it, bytes)| bytes + if grows(it) { share } else { 0 }).collect()
}

/// The lower ends if they are valid; else a search that strays ever further from them.
fn least_shape(case: &Case, ranges: &[Free]) -> Result<Dims> {
    let mut lowest = Dims::from_elem(0, case.dims.len());
    ranges.iter().for_each(|dim| dim.set(case, &mut lowest, dim.low));
    let Err(unmet) = case.derive(&mut lowest) else { return Ok(lowest) };
    let mut dims = lowest.clone();
    let mut rng = Rng::new(0);
    for doublings in 1..=MAX_SIZE.ilog2() {
        for _ in 0..2000 {
            for dim in ranges {
                let spread = 2 << rng.below(doublings as usize);
                dim.set(case, &mut dims, dim.low + rng.below((dim.high - dim.low + 1).min(spread)));
            }
            if case.derive(&mut dims).is_ok() {
                return Ok(dims);
            }
        }
    }
    bail!("found no valid sizes: with {}, {unmet}", case.show_dims(&lowest))
}
