//! Bounds the backward error of every `f32` elimination with partial pivoting, however pivots tie.
//!
//! Such an elimination is exact for A + ΔA, where |ΔA| ≤ γ·|L|·|U|. The factors depend on the
//! pivots, so they are followed with error radii for as long as only one row can win. From the first
//! step at which another might, the worst growth is assumed: a doubling in each step.

use std::ops::BitAnd;

use super::matrix::{Lanes, Matrices, Room, greatest, unrolled};
use super::pivots::{Pivots, Row};
use crate::judge::Format;

const F32: &Format = Format::F32;
/// The most that a step multiplies the largest entry by, its roundings included.
const GROWTH: f64 = 2.01;

/// A bound on each entry of ΔA, for an algorithm whose analysis counts so many roundings.
pub fn perturbation(a: &Matrices, roundings: usize) -> Matrices {
    let (mut bound, gamma) = (Matrices::from_fn(a.n, |_| Lanes::ZERO), F32.gamma(roundings));
    unrolled(
        a.n,
        #[inline(always)]
        |n| {
            let (mut entries, mut rows, mut top) =
                (Room::<Entry, 16>::new(), Room::<_, 4>::new(), Room::<_, 4>::new());
            let (entries, pivots, top) =
                (entries.take(n * n), Pivots::new(rows.take(n)), top.take(n));
            entries.iter_mut().zip(&a.entries).for_each(|(entry, &exact)| entry.exact = exact);
            let elimination = Elimination { n, entries, pivots, top, step: 0, gamma: 0.0 };
            elimination.bound(gamma, &mut bound.entries);
        },
    );
    bound
}

/// What an entry can lose to flushing in so many updates.
fn underflow(updates: usize) -> f64 {
    2.0 * (updates + 1) as f64 * F32.min_normal
}

/// Rows keep their original places throughout.
struct Elimination<'a> {
    n: usize,
    entries: &'a mut [Entry],
    pivots: Pivots<'a>,
    /// The entries of the pivot's row, each with its radius.
    top: &'a mut [(Lanes, Lanes)],
    step: usize,
    /// The relative error of an entry's updates so far.
    gamma: f64,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// What exact arithmetic would have.
    exact: Lanes,
    /// How far errors in the factors so far may have moved it.
    drift: Lanes,
    /// A bound on the part of |L|·|U| that the steps so far make up.
    product: Lanes,
}

// Inlined, so that the size is a constant where it is small.
impl Elimination<'_> {
    #[inline(always)]
    fn bound(mut self, gamma: f64, bound: &mut [Lanes]) {
        let (n, mut is_followed) = (self.n, !Lanes::ZERO);
        for k in 0..n {
            self.pivots.choose(|row| self.entries[row * n + k].exact);
            let is_certain = self.is_certain();
            if (is_followed & !is_certain).any() {
                self.assume_the_worst(!is_certain);
                self.pivots.keep_to(is_certain);
            }
            is_followed = is_certain;
            self.advance();
        }
        for column in 0..n {
            let product = |row: usize| self.entries[row * n + column].product;
            let underflow = underflow(n) * (1.0 + greatest((0..n).map(product)));
            (0..n).for_each(|row| bound[row * n + column] = gamma * product(row) + underflow);
        }
    }

    #[inline(always)]
    fn exact(&self, row: usize, column: usize) -> Lanes {
        self.entries[row * self.n + column].exact
    }

    /// How far the computed entry may be from the exact one, whatever the order of its updates.
    #[inline(always)]
    fn radius(&self, row: usize, column: usize) -> Lanes {
        let Entry { exact, drift, product } = self.entries[row * self.n + column];
        drift + self.gamma * (exact.abs() + drift + product) + underflow(self.step)
    }

    #[inline(always)]
    fn greatest(&self, row: usize, column: usize) -> Lanes {
        self.exact(row, column).abs() + self.radius(row, column)
    }

    /// Where every implementation takes the pivot that was chosen: it exceeds 0 and all rivals.
    #[inline(always)]
    fn is_certain(&self) -> Lanes {
        let k = self.step;
        let least = self.pivots.pick(|row| self.exact(row, k).abs() - self.radius(row, k));
        let loses =
            |(index, row): (usize, Row)| (self.greatest(index, k) & row.remains).simd_lt(least);
        self.pivots.rows().map(loses).fold(!Lanes::ZERO, BitAnd::bitand)
    }

    #[inline(always)]
    fn advance(&mut self) {
        let (k, n) = (self.step, self.n);
        for column in k..n {
            let value = self.pivots.pick(|row| self.exact(row, column));
            self.top[column] = (value, self.pivots.pick(|row| self.radius(row, column)));
        }
        let (pivot, pivot_radius) = self.top[k];
        for (index, row) in self.pivots.rows() {
            let factor = self.exact(index, k) / pivot;
            let inherited = (self.radius(index, k) + factor.abs() * pivot_radius)
                / (pivot.abs() - pivot_radius);
            let radius = inherited + F32.gamma(2) * (factor.abs() + inherited) + F32.min_normal;
            // L has 1 in the pivot's row, and 0 in the rows of earlier pivots.
            let in_l = (factor.abs() + radius) & row.remains | Lanes::ONE & row.is_pivot;
            let entries = &mut self.entries[index * n + k..(index + 1) * n];
            for (entry, &(value, value_radius)) in entries.iter_mut().zip(&self.top[k..]) {
                let in_u = value.abs() + value_radius;
                entry.exact -= factor * value;
                entry.drift += radius * in_u + factor.abs() * value_radius;
                entry.product += in_l * in_u;
            }
        }
        self.step += 1;
        self.gamma = F32.gamma(self.step + 2);
    }

    /// No multiplier exceeds 1, so each row that was left gains at most the sum of U's column.
    #[inline(always)]
    fn assume_the_worst(&mut self, lanes: Lanes) {
        let (was_left, mut growth) = (|row: Row| (row.remains | row.is_pivot) & lanes, 1.0);
        for column in self.step..self.n {
            growth *= GROWTH;
            let sizes =
                self.pivots.rows().map(|(index, row)| self.greatest(index, column) & was_left(row));
            let gain = greatest(sizes) * (growth - 1.0);
            for (index, row) in self.pivots.rows() {
                self.entries[index * self.n + column].product += gain & was_left(row);
            }
        }
    }
}
