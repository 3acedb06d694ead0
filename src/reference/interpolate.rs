//! References for linear interpolation in a table, and for its inverse in a grid.

use std::hint::select_unpredictable;

use super::summation::Grid;
use super::{of_call, output};
use crate::input::Input;
use crate::judge::{Allowed, Expect, Format};

const F32: &Format = Format::F32;

pub fn lerp(input: &Input, expect: &mut Expect) {
    let is_valid = |table: &[f32]| table.iter().fold(true, |valid, it| valid & it.is_finite());
    state_each(input, expect, ["table", "t"], is_valid, value_at);
}

pub fn bsearch(input: &Input, expect: &mut Expect) {
    let normal = |pair: &[f32]| (f32::MIN_POSITIVE..=f32::MAX).contains(&(pair[1] - pair[0]));
    let is_valid = |grid: &[f32]| grid.windows(2).fold(true, |valid, pair| valid & normal(pair));
    state_each(input, expect, ["grid", "x"], is_valid, index_of);
}

/// `names` are those of the knots and of the positions among them.
fn state_each(
    input: &Input,
    expect: &mut Expect,
    names: [&str; 2],
    is_valid: impl Fn(&[f32]) -> bool,
    allowed_at: impl Fn(&[f32], f64, bool) -> Allowed,
) {
    let columns = names.map(|name| (input.array::<f32>(name), input.len(name)));
    let (out, flushes) = (output(input), expect.flushes_subnormals());
    expect.each_call(|call, expect| {
        let [knots, positions] = columns.map(|(column, len)| of_call(column, call, len));
        if knots.len() < 2 || !is_valid(knots) {
            return expect.outside_contract();
        }
        expect.allow_each(out, |index| match f64::from(positions[index]) {
            position if position.is_nan() => Allowed::exact(position),
            position => allowed_at(knots, position, flushes),
        });
    });
}

#[inline]
fn value_at(table: &[f32], t: f64, flushes: bool) -> Allowed {
    let t = t.clamp(0.0, (table.len() - 1) as i32 as f64);
    // A knot counts as the end of the segment before it, whose bound covers the other reading.
    let below = t as i32 as usize;
    let segment = below.saturating_sub(usize::from(f64::from(below as i32) == t));
    let (a, b, f) =
        (f64::from(table[segment]), f64::from(table[segment + 1]), t - f64::from(segment as i32));
    let value = (1.0 - f) * a + f * b;

    let mut bound = F32.gamma(3) * (a.abs() + f * b.abs()) + 6.0 * F32.underflow(flushes);
    if flushes && F32.is_subnormal(f) {
        bound += f * (a.abs() + b.abs());
    }
    let next_step = f64::from(table[(below + 1).min(table.len() - 1)]) - b;
    if [b - a, value.abs() + bound, next_step].iter().any(|it| it.abs() > F32.max) {
        return Allowed::Unjudged;
    }
    let grid = Grid::holding(a.abs() + b.abs(), F32, flushes);
    let on_grid = [[a, 1.0], [b, 1.0], [a, f], [b, f]]
        .into_iter()
        .fold(true, |all, it| all & grid.has_product(it));
    let exact_weights = Grid::holding(0.5, F32, flushes).has_product([f, 1.0]);
    let unflushed = !(flushes && F32.is_subnormal(a));
    let exact = on_grid & exact_weights | (f == 0.0) & unflushed;
    Allowed::near(value, f64::from_bits(select_unpredictable(exact, 0, bound.to_bits())))
}

fn index_of(grid: &[f32], x: f64, flushes: bool) -> Allowed {
    let knot = |index: usize| f64::from(grid[index]);
    let clamped = x.clamp(knot(0), knot(grid.len() - 1));
    // A knot counts as the end of the gap before it, whose bound covers the other reading.
    let below = grid.partition_point(|&knot| f64::from(knot) < clamped).saturating_sub(1);
    let (offset, gap) = (clamped - knot(below), knot(below + 1) - knot(below));
    let fraction = offset / gap;
    let value = below as f64 + fraction;

    let mut bound = F32.gamma(4) * fraction + F32.gamma(3) * value;
    if offset > 0.0 {
        // The quotient may underflow, and so may the reciprocal of a huge gap.
        bound += (2.0 + offset) * F32.underflow(flushes);
    }
    if flushes && [x, knot(below), knot(below + 1)].into_iter().any(|it| F32.is_subnormal(it)) {
        // Flushed comparisons may also settle on a neighbouring gap, and come out at its far end.
        let near = below.saturating_sub(1)..(below + 2).min(grid.len() - 1);
        let gaps = near.map(|index| knot(index + 1) - knot(index));
        let shift = F32.min_normal / gaps.clone().fold(gap, f64::min);
        bound += F32.gamma(4) + gaps.fold(gap, f64::max) * F32.min_normal;
        bound += if shift <= 1.0 / 16.0 { 8.0 * shift } else { f64::INFINITY };
    } else if flushes && F32.is_subnormal(offset) {
        bound += fraction;
    }
    Allowed::near(value, bound)
}
