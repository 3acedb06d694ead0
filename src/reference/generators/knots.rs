//! Tables, grids and positions for interpolation.

use std::ops::Range;

use super::{floats_of, power_of_two};
use crate::generate::{Class, Rng};
use crate::input::Input;

/// Positions far outside any table, such as those at which a conversion to int overflows.
const FAR: [f32; 8] =
    [f32::NAN, f32::NAN, f32::INFINITY, f32::MAX, 0.0, 2147483648.0, 4294967296.0, 1e20];

pub fn lerp(input: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
    let n = input.len("table");
    let [tables, positions] = floats_of(input, ["table", "t"], calls);
    tables.iter_mut().for_each(|entry| *entry = if entry.is_finite() { *entry } else { 0.0 });
    place(positions, n, |index| index as i32 as f32, class, rng);
}

pub fn bsearch(input: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
    let (n, m) = (input.len("grid"), input.len("x"));
    let [grids, positions] = floats_of(input, ["grid", "x"], calls.clone());
    for call in 0..calls.len() {
        let grid = &mut grids[call * n..][..n];
        fill_grid(grid, class, rng);
        place(&mut positions[call * m..][..m], n, |index| grid[index], class, rng);
    }
}

/// Makes a strictly increasing grid whose gaps are normal numbers.
fn fill_grid(grid: &mut [f32], class: Class, rng: &mut Rng) {
    let knots = grid.len();
    let unit = match class {
        Class::Wide => power_of_two(90, rng) as f32,
        Class::Subnormal => f32::MIN_POSITIVE * (1 << rng.below(12)) as f32,
        _ => 1.0,
    };
    let mut knot = match class {
        Class::Exact => -(rng.below(2 * knots) as f32),
        Class::SameSign | Class::Ties => rng.uniform(1.0, 1000.0) as f32,
        _ => unit * rng.uniform(-(knots as f64), 1.0) as f32,
    };
    grid.fill_with(|| {
        let gap = match class {
            Class::Exact => (1 + rng.below(4)) as f32,
            // Knots that are neighbouring floats, or nearly.
            Class::Ties => knot * f32::EPSILON * rng.below(3) as f32,
            Class::Wide => unit * (1 << rng.below(16)) as f32 / 4096.0,
            _ => (unit * rng.uniform(0.01, 2.0) as f32).max(1.5 * f32::MIN_POSITIVE),
        };
        knot = (knot + gap).max(knot.next_up());
        knot
    });
}

/// Spreads positions over the knots and a little beyond, and often near the ends.
fn place(
    positions: &mut [f32],
    knots: usize,
    knot: impl Fn(usize) -> f32,
    class: Class,
    rng: &mut Rng,
) {
    let Some(last_gap) = knots.checked_sub(2) else { return };
    for position in positions {
        // Chance picks from tables, since it would defeat the prediction of branches.
        let (any, unit) = (rng.below(last_gap + 1), rng.unit() as f32);
        let beyond = 3.0 * unit - 1.0;
        let way = rng.below(6);
        let (gap, fraction) = ([0, last_gap, any][way.min(2)], [beyond, beyond, unit][way.min(2)]);
        let (low, high) = (knot(gap), knot(gap + 1));
        *position = match class {
            Class::Knots => {
                let knot = rng.pick(&[low, high]);
                rng.pick(&[knot.next_down(), knot, knot.next_up()])
            }
            Class::Exact => low + (8.0 * fraction) as i32 as f32 / 8.0 * (high - low),
            Class::Special if rng.one_in(2) => rng.pick(&FAR) * rng.sign() as f32,
            Class::Wide | Class::Subnormal if rng.one_in(4) => *position,
            _ => low + fraction * (high - low),
        };
    }
}
