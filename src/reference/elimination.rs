//! Bounds the backward error of every `f32` elimination with partial pivoting, however pivots tie.
//!
//! Such an elimination is exact for A + ΔA, where |ΔA| ≤ γ·|L|·|U|. The factors depend on the
//! pivots, so they are followed with error radii for as long as only one row can win. From the first
//! step at which another might, the worst growth is assumed: a doubling in each step.

use std::hint::select_unpredictable;

use super::matrix::{Matrix, Room, largest, unrolled};
use crate::judge::Format;

const F32: &Format = Format::F32;
/// The most that a step multiplies the largest entry by, its roundings included.
const GROWTH: f64 = 2.01;

/// A bound on each entry of ΔA, for an algorithm whose analysis counts so many roundings.
pub fn perturbation(a: &Matrix, roundings: usize) -> Matrix {
    let (mut bound, gamma) = (Matrix::from_fn(a.n, |_| 0.0), F32.gamma(roundings));
    unrolled(
        a.n,
        #[inline(always)]
        |n| {
            let (mut rooms, mut rows) = <([Room<f64>; 3], Room<usize>)>::default();
            let [exact, drift, product] = &mut rooms;
            let (exact, rows) = (exact.take(n * n), rows.take(n));
            exact.copy_from_slice(&a.entries[..n * n]);
            rows.iter_mut().enumerate().for_each(|(index, row)| *row = index);
            let (drift, product) = (drift.take(n * n), product.take(n * n));
            let elimination = Elimination { n, exact, drift, product, rows, step: 0, gamma: 0.0 };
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
    /// The entries that exact arithmetic would have.
    exact: &'a mut [f64],
    /// How far errors in the factors so far may have moved each entry. In a pivot's row, its radius.
    drift: &'a mut [f64],
    /// A bound on the part of |L|·|U| that the steps so far make up.
    product: &'a mut [f64],
    /// The rows that have been pivots, and from `step` on the others.
    rows: &'a mut [usize],
    step: usize,
    /// The relative error of an entry's updates so far.
    gamma: f64,
}

// Inlined, so that the size is a constant where it is small.
impl Elimination<'_> {
    #[inline(always)]
    fn bound(mut self, gamma: f64, bound: &mut [f64]) {
        let n = self.n;
        for _ in 0..n {
            let Some(place) = self.certain_pivot() else { break };
            self.advance(place);
        }
        self.assume_the_worst();
        for column in 0..n {
            let product = |row| self.product[row * n + column];
            let underflow = underflow(n) * (1.0 + largest((0..n).map(product)));
            (0..n).for_each(|row| bound[row * n + column] = gamma * product(row) + underflow);
        }
    }

    #[inline(always)]
    fn exact(&self, row: usize, column: usize) -> f64 {
        self.exact[row * self.n + column]
    }

    /// How far the computed entry may be from the exact one, whatever the order of its updates.
    #[inline(always)]
    fn radius(&self, row: usize, column: usize) -> f64 {
        let at = row * self.n + column;
        let terms = self.exact[at].abs() + self.drift[at] + self.product[at];
        self.drift[at] + self.gamma * terms + underflow(self.step)
    }

    #[inline(always)]
    fn greatest(&self, row: usize, column: usize) -> f64 {
        self.exact(row, column).abs() + self.radius(row, column)
    }

    /// The place among `rows` of the pivot that every implementation takes, if there is one.
    #[inline(always)]
    fn certain_pivot(&self) -> Option<usize> {
        let (k, size) = (self.step, |it: usize| self.exact(self.rows[it], self.step).abs());
        let place =
            (k..self.n).fold(k, |best, it| select_unpredictable(size(it) > size(best), it, best));
        let least = size(place) - self.radius(self.rows[place], k);
        let loses = |it: usize| (it == place) | (self.greatest(self.rows[it], k) < least);
        (k..self.n).fold(least > 0.0, |all, it| all & loses(it)).then_some(place)
    }

    #[inline(always)]
    fn advance(&mut self, place: usize) {
        let (k, n) = (self.step, self.n);
        self.rows.swap(k, place);
        let top = self.rows[k];
        for column in k..n {
            let (at, radius) = (top * n + column, self.radius(top, column));
            self.drift[at] = radius;
            self.product[at] += self.exact[at].abs() + radius;
        }
        let (pivot, pivot_radius) = (self.exact(top, k), self.drift[top * n + k]);
        for place in k + 1..n {
            let row = self.rows[place];
            let factor = self.exact(row, k) / pivot;
            let inherited =
                (self.radius(row, k) + factor.abs() * pivot_radius) / (pivot.abs() - pivot_radius);
            let radius = inherited + F32.gamma(2) * (factor.abs() + inherited) + F32.min_normal;
            let both = || [top * n + k..(top + 1) * n, row * n + k..(row + 1) * n];
            let [values, exact] = self.exact.get_disjoint_mut(both()).expect("two rows");
            let [radii, drift] = self.drift.get_disjoint_mut(both()).expect("two rows");
            let product = &mut self.product[row * n + k..(row + 1) * n];
            for j in 0..n - k {
                let greatest = values[j].abs() + radii[j];
                exact[j] -= factor * values[j];
                drift[j] += radius * greatest + factor.abs() * radii[j];
                product[j] += (factor.abs() + radius) * greatest;
            }
        }
        self.step += 1;
        self.gamma = F32.gamma(self.step + 2);
    }

    /// No multiplier exceeds 1, so each remaining row gains at most the sum of U's column.
    fn assume_the_worst(&mut self) {
        let (rows, mut growth) = (&self.rows[self.step..], 1.0);
        for column in self.step..self.n {
            growth *= GROWTH;
            let start = largest(rows.iter().map(|&row| self.greatest(row, column)));
            for &row in rows {
                self.product[row * self.n + column] += start * (growth - 1.0);
            }
        }
    }
}
