//! Decides what the shape of each turn is meant to show.
//!
//! A *round* of turns goes through one list of themes. A theme pins some dimensions, and leaves the
//! others small. The first round is a default run, and later ones vary it.

use itertools::{Itertools, iproduct, repeat_n};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use smallvec::SmallVec;

use super::Rng;
use super::fill::Contents;
use super::roles::Role;
use super::shapes::{Free, LONG_WORK};
use super::uniform::Uniform;

/// The shapes of the first thousand inputs.
const ROUND: usize = 875;
/// So many turns of a round are left, if the sweeps allow, for mixtures of small values.
const SMALL_TURNS: usize = 120;
/// Lengths from the lowest on that are swept: every tail of 64 lanes, and just past it.
const SWEEP: usize = 67;
/// The work that a theme may take, unless it is one of the dear ones that end a round.
const CHEAP: usize = 1 << 14;
/// The work that dimensions which a theme does not pin may bring it to.
pub const SLIGHT: usize = 1 << 11;
/// The work for three dimensions past 128, which a default run spends once.
const DEAREST: usize = 2_400_000;
/// The work for three dimensions past 256, which a longer run spends now and then.
const RARE: usize = 1 << 25;
/// Blocked code changes its path past these lengths.
const BLOCKS: [usize; 9] = [4096, 1024, 512, 256, 128, 64, 32, 16, 8];

/// The window, stride, padding and dilation that fast paths are written for.
#[rustfmt::skip]
const WINDOWS: [[usize; 4]; 24] = [
    [1, 1, 0, 1], [1, 2, 0, 1], [2, 1, 0, 1], [2, 2, 0, 1], [2, 2, 1, 1], [3, 1, 0, 1],
    [3, 1, 1, 1], [3, 1, 2, 1], [3, 2, 0, 1], [3, 2, 1, 1], [3, 3, 0, 1], [3, 1, 0, 2],
    [3, 1, 2, 2], [3, 1, 3, 3], [4, 1, 0, 1], [4, 2, 1, 1], [4, 4, 0, 1], [5, 1, 0, 1],
    [5, 1, 2, 1], [5, 2, 0, 1], [5, 2, 2, 1], [7, 1, 0, 1], [7, 1, 3, 1], [7, 2, 3, 1],
];
/// How many outputs each window gives along an axis, in turn.
const WINDOW_OUTPUTS: [usize; 5] = [2, 5, 8, 4, 17];

pub type Pins = SmallVec<[(Free, usize); 4]>;

/// What a shape should be like, as far as the case allows.
#[derive(Default)]
pub struct Wish {
    pub pins: Pins,
    /// The work that the other dimensions may bring it to. Without one, that is left to chance.
    pub allowance: Option<usize>,
    pub contents: Contents,
}

#[derive(Clone, Copy)]
enum Theme {
    Small,
    /// One dimension takes each short length in turn.
    Sweep(usize),
    /// One dimension is long.
    Long(usize),
    /// One dimension is at the top of its range, and so are the windows if that is asked for.
    Top {
        dim: usize,
        with_windows: bool,
    },
    /// The lengths are the digits of `index`, each standing for one of the values.
    Grid {
        values: &'static [usize],
        index: usize,
    },
    Equal(usize),
    TwoEqual,
    Multiples(usize),
    /// One of the usual windows, or any square one.
    Window {
        usual: Option<usize>,
        outputs: usize,
    },
    /// So many lengths are as large together as the work allows. `index` says which.
    Large {
        count: usize,
        index: usize,
    },
}

#[derive(Clone, Copy)]
struct Turn {
    theme: Theme,
    contents: Contents,
    allowance: usize,
}

#[derive(Clone, Default)]
pub struct Rounds {
    /// The dimensions that have more than one value.
    free: Vec<Free>,
    /// Those that are swept.
    swept: Vec<Free>,
    /// Those of the swept that do not describe a window.
    lengths: Vec<Free>,
    sweep_turns: usize,
    turns: Vec<Turn>,
}

impl Rounds {
    pub fn new(free: &[Free], uniform: &[Uniform], rng: &mut Rng) -> Self {
        let swept = free.iter().copied().filter(Free::is_swept).collect_vec();
        let lengths = swept.iter().copied().filter(Free::is_length).collect();
        let mut rounds = Self { free: free.to_vec(), swept, lengths, ..Self::default() };
        let (mut turns, dear) = (rounds.cheap_turns(uniform), rounds.dear_turns());
        let (count, room) = (rounds.swept.len(), ROUND - dear.len());
        let left = room.saturating_sub(turns.len() + SMALL_TURNS);
        rounds.sweep_turns = left.max(SWEEP * count.min(9)).min(9 * SWEEP * count);
        let any = |theme| Turn { theme, contents: Contents::Any, allowance: CHEAP };
        turns.splice(..0, (0..rounds.sweep_turns).map(Theme::Sweep).map(any));
        turns.resize(room, any(Theme::Small));
        rng.shuffle(&mut turns);
        // Last, so that a fault which any shape shows is found on a cheap one.
        turns.extend(dear);
        Self { turns, ..rounds }
    }

    fn cheap_turns(&self, uniform: &[Uniform]) -> Vec<Turn> {
        use Contents::{Any, Ends, Plain};
        let mut turns = Vec::new();
        let mut add = |theme, contents| turns.push(Turn { theme, contents, allowance: CHEAP });
        let (swept, lengths) = (self.swept.len(), self.lengths.len());
        let has_windows = self.free.iter().any(|dim| dim.role == Some(Role::Window));
        for dim in 0..swept {
            add(Theme::Top { dim, with_windows: false }, Plain);
            let top = Theme::Top { dim, with_windows: has_windows };
            [0, !0, 0b01, 0b10].into_iter().for_each(|ends| add(top, Ends(ends)));
        }
        let long = self.swept.iter().positions(|dim| dim.high - dim.low > SWEEP).cycle();
        long.take(if swept == 1 { 140 } else { 50 }).for_each(|dim| add(Theme::Long(dim), Any));
        if has_windows {
            for (usual, outputs) in iproduct!(0..WINDOWS.len(), WINDOW_OUTPUTS) {
                let contents = if outputs == 5 { Any } else { Plain };
                add(Theme::Window { usual: Some(usual), outputs }, contents);
            }
            (0..24).for_each(|it| add(Theme::Window { usual: None, outputs: 2 + it % 4 }, Plain));
        }
        for width in [4, 8, 16, 32, 64].into_iter().filter(|_| lengths > 0) {
            [Plain, Plain, Any].into_iter().for_each(|it| add(Theme::Multiples(width), it));
        }
        if lengths > 1 {
            (1..=20).chain([24]).for_each(|length| add(Theme::Equal(length), Plain));
            [2, 2, 3, 3, 4, 4, 4, 8, 8].into_iter().for_each(|it| add(Theme::Equal(it), Any));
            (0..12).for_each(|_| add(Theme::TwoEqual, Any));
            for values in [&[1, 2, 3, 4][..], &[4, 8, 16]] {
                let all = values.len().saturating_pow(lengths as u32);
                let turns = if all <= 64 { all } else { 16 };
                (0..turns).for_each(|index| add(Theme::Grid { values, index }, Plain));
            }
        }
        for &it in uniform {
            // Only a tail, only whole vectors, and both.
            let lengths: &[_] = if it.is_for_all() { &[3, 16, 37] } else { &[21] };
            lengths.iter().for_each(|&length| add(Theme::Equal(length), Contents::Uniform(it)));
        }
        turns
    }

    fn dear_turns(&self) -> Vec<Turn> {
        let all = self.lengths.len();
        let large = |count, allowance| {
            let subsets = (0..all).combinations(count).take(10).count();
            (0..subsets).map(move |index| (Theme::Large { count, index }, allowance))
        };
        let themes = itertools::chain!(
            [(Theme::Equal(32), 1 << 15), (Theme::Equal(64), 1 << 18)],
            repeat_n((Theme::Multiples(16), 1 << 16), 2),
            large(2, 1 << 15),
            large(2, 400_000),
            large(3, 150_000).filter(|_| all > 3),
            large(all, if all == 3 { DEAREST } else { DEAREST / 4 }).filter(|_| all > 2),
        );
        let turn = |(theme, allowance)| Turn { theme, contents: Contents::Plain, allowance };
        themes.map(turn).filter(|_| all > 1).collect()
    }

    /// `fits` says whether some pins keep within some work, while the other dimensions are least.
    #[inline]
    pub fn wish(&self, turn: u64, rng: &mut Rng, fits: impl Fn(&Pins, usize) -> bool) -> Wish {
        let (round, place) = ((turn / ROUND as u64) as usize, (turn % ROUND as u64) as usize);
        let Turn { theme, mut contents, mut allowance } = self.turns[place];
        if round > 0 && allowance == CHEAP && contents == Contents::Plain {
            contents = Contents::Any;
        } else if round % 64 == 1 && place == ROUND - 1 {
            allowance = RARE;
        } else if round > 0 && allowance > CHEAP {
            allowance = CHEAP << rng.bits().trailing_zeros().min(9);
        }
        let one = |dim: Free, value| Pins::from_iter([(dim, value)]);
        let mut pins = match theme {
            Theme::Small => return Wish::default(),
            Theme::Sweep(step) => {
                let (count, overall) = (self.swept.len(), step + round * self.sweep_turns);
                let dim = self.swept[overall % count];
                let lap = SWEEP.min(dim.high - dim.low + 1);
                let pins = one(dim, dim.low + overall / count % lap);
                // A list may hold values so dear that one lap in a round must do for them.
                let is_spared = dim.is_listed && step / count >= lap && !fits(&pins, LONG_WORK);
                return if is_spared { Wish::default() } else { Wish { pins, ..Wish::default() } };
            }
            Theme::Long(dim) => {
                let dim = self.swept[dim];
                let pins = one(dim, long(dim.low + SWEEP, dim.high, rng));
                return Wish { pins, ..Wish::default() };
            }
            Theme::Top { dim, with_windows } => {
                let windows = self.free.iter().filter(|it| it.role == Some(Role::Window));
                let dims = windows.filter(|_| with_windows).chain([&self.swept[dim]]);
                let pins = dims.map(|&dim| (dim, dim.high)).collect();
                return Wish { pins, contents, allowance: Some(SLIGHT) };
            }
            Theme::Large { count, index } => {
                let pins = match round > 0 && allowance < RARE {
                    true => self.any_large(rng, |pins| fits(pins, allowance)),
                    false => self.large(count, index, rng, |pins| fits(pins, allowance)),
                };
                return Wish { pins, contents, allowance: Some(allowance.min(2 * CHEAP)) };
            }
            Theme::Grid { values, index } => {
                let is_whole = values.len().saturating_pow(self.lengths.len() as u32) <= 64;
                let mut digits = if is_whole { index } else { rng.bits() as usize };
                self.each_length(|_| {
                    let digit = digits % values.len();
                    digits /= values.len();
                    values[digit]
                })
            }
            Theme::Equal(length) if round % 2 == 0 => self.each_length(|_| length),
            Theme::Equal(length) => {
                let length = length + rng.below(length);
                self.each_length(|_| length)
            }
            Theme::TwoEqual => {
                let length = 2 + rng.below(40);
                let mut pins = self.each_length(|_| length);
                rng.shuffle(&mut pins);
                pins.truncate(2);
                pins
            }
            Theme::Multiples(width) => {
                let most = if self.lengths.len() == 1 { 8 } else { (48 / width).clamp(1, 5) };
                self.each_length(|dim| width * (1 + rng.below(most.min(dim.high / width))))
            }
            Theme::Window { usual, outputs } => self.window(usual, outputs, rng),
        };
        pins.iter_mut().for_each(|(dim, value)| *value = (*value).clamp(dim.low, dim.high));
        while !fits(&pins, allowance) {
            // What describes a window goes last.
            let keep =
                |it: &usize| (pins[*it].0.is_setting(), pins[*it].0.role.is_some(), rng.bits());
            let Some(released) = (0..pins.len()).min_by_key(keep) else { break };
            pins.remove(released);
        }
        Wish { pins, contents, allowance: Some(SLIGHT) }
    }

    fn each_length(&self, mut value: impl FnMut(Free) -> usize) -> Pins {
        self.lengths.iter().map(|&dim| (dim, value(dim))).collect()
    }

    fn window(&self, usual: Option<usize>, outputs: usize, rng: &mut Rng) -> Pins {
        let [window, stride, padding, dilation] = usual.map_or_else(
            || [1 + rng.below(11), 1 + rng.below(4), rng.below(4), rng.pick(&[1, 1, 2, 3])],
            |usual| WINDOWS[usual],
        );
        let plane =
            (stride * (outputs - 1) + dilation * (window - 1) + 1).saturating_sub(2 * padding);
        // An even plane leaves a stride of two a remainder, and is what networks have.
        let plane = plane + if outputs == 5 { 0 } else { stride - 1 };
        let channels = match outputs {
            2 | 4 => Some(8),
            8 => Some(4),
            5 => Some(rng.pick(&[1, 2, 3])),
            _ => None,
        };
        let pin = |&dim: &Free| {
            let value = match dim.role {
                Some(Role::Window) => window,
                Some(Role::Stride) => stride,
                Some(Role::Padding) => padding,
                Some(Role::Dilation) => dilation,
                Some(Role::Plane) => plane,
                None => channels.filter(|_| dim.high >= 8)?,
            };
            Some((dim, value))
        };
        self.free.iter().filter_map(pin).collect()
    }

    /// Some lengths at the tops of their ranges, or else just past the largest block that fits.
    fn large(
        &self,
        count: usize,
        index: usize,
        rng: &mut Rng,
        fits: impl Fn(&Pins) -> bool,
    ) -> Pins {
        let dims = self.lengths.iter().combinations(count).nth(index).unwrap_or_default();
        let mut past = |(block, rest): (usize, usize)| -> Pins {
            let mut value = |dim| match dims.contains(&dim) {
                true => block + 1 + rng.below(3),
                false if self.lengths.contains(dim) => rest,
                // The least window gives the most outputs.
                false => 0,
            };
            let pinned = self.free.iter().filter(|dim| dim.is_swept() || dim.is_setting());
            pinned.map(|dim| (*dim, value(dim).clamp(dim.low, dim.high))).collect()
        };
        let blocks = [crate::case::MAX_SIZE].into_iter().chain(BLOCKS);
        iproduct!(blocks, [2, 1]).map(&mut past).find(fits).unwrap_or_default()
    }

    /// Any two or more lengths, of any size, cut in proportion until they fit.
    #[cold]
    fn any_large(&self, rng: &mut Rng, fits: impl Fn(&Pins) -> bool) -> Pins {
        let dims = proptest::sample::subsequence(self.lengths.clone(), 2..=self.lengths.len());
        let values = self.lengths.iter().map(|dim| dim.low..=dim.high).collect_vec();
        let seed = bytemuck::cast::<_, [u8; 16]>([rng.bits(), rng.bits()]);
        let config = Config { failure_persistence: None, ..Config::default() };
        let mut runner =
            TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::XorShift, &seed));
        let (dims, values) =
            (dims, values).new_tree(&mut runner).expect("none is refused").current();
        let drawn = self.lengths.iter().zip(values).filter(|(dim, _)| dims.contains(dim));
        let mut pins: Pins = drawn.map(|(&dim, value)| (dim, value)).collect();
        while !fits(&pins) && pins.iter().any(|(dim, value)| *value > dim.low) {
            pins.iter_mut().for_each(|(dim, value)| *value = dim.low + (*value - dim.low) * 7 / 8);
        }
        pins
    }
}

/// A length spread evenly in magnitude, but often near the top or beside a power of two.
fn long(low: usize, high: usize, rng: &mut Rng) -> usize {
    let ceiling = high >> rng.below((high / low).ilog2() as usize + 1);
    let anywhere = ceiling - rng.below(ceiling / 2);
    let length = match rng.below(6) {
        0 | 1 => high - rng.below(high / 8),
        2 => anywhere.next_power_of_two() + rng.below(3) - 1,
        _ => anywhere,
    };
    if (low..=high).contains(&length) { length } else { low + rng.below(ceiling - low + 1) }
}
