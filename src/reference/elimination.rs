//! Bounds the backward error of every `f32` elimination with partial pivoting, however pivots tie.
//!
//! Such an elimination is exact for A + ΔA, where |ΔA| ≤ γ·|L|·|U|. The factors depend on the
//! pivots, so they are followed with error radii for as long as only one row can win. From the first
//! step at which another might, the worst growth is assumed: a doubling in each step.

use super::matrix::{Few, Matrix, largest};
use crate::judge::Format;

const F32: &Format = Format::F32;
/// The most that a step multiplies the largest entry by, its roundings included.
const GROWTH: f64 = 2.01;

/// A bound on each entry of ΔA, for an algorithm whose analysis counts so many roundings.
pub fn perturbation(a: &Matrix, roundings: usize) -> Matrix {
    let n = a.n;
    let mut elimination = Elimination {
        exact: a.clone(),
        drift: Matrix::zero(n),
        product: Matrix::zero(n),
        rows: (0..n).collect(),
        step: 0,
        gamma: 0.0,
    };
    while let Some(place) = elimination.certain_pivot() {
        elimination.advance(place);
    }
    elimination.assume_the_worst();

    let (mut bound, gamma) = (elimination.product, F32.gamma(roundings));
    for column in 0..n {
        let underflow = underflow(n) * (1.0 + largest(bound.column(column)));
        (0..n).for_each(|row| bound[row][column] = gamma * bound[row][column] + underflow);
    }
    bound
}

/// What an entry can lose to flushing in so many updates.
fn underflow(updates: usize) -> f64 {
    2.0 * (updates + 1) as f64 * F32.min_normal
}

/// Rows keep their original places throughout.
struct Elimination {
    /// The entries that exact arithmetic would have.
    exact: Matrix,
    /// How far errors in the factors so far may have moved each entry.
    drift: Matrix,
    /// A bound on the part of |L|·|U| that the steps so far make up.
    product: Matrix,
    /// The rows that have not been pivots yet.
    rows: Few<usize>,
    step: usize,
    /// The relative error of an entry's updates so far.
    gamma: f64,
}

impl Elimination {
    /// How far the computed entry may be from the exact one, whatever the order of its updates.
    #[inline(always)]
    fn radius(&self, row: usize, column: usize) -> f64 {
        let drift = self.drift[row][column];
        let terms = self.exact[row][column].abs() + drift + self.product[row][column];
        drift + self.gamma * terms + underflow(self.step)
    }

    fn greatest(&self, row: usize, column: usize) -> f64 {
        self.exact[row][column].abs() + self.radius(row, column)
    }

    /// The place among `rows` of the pivot that every implementation takes, if there is one.
    fn certain_pivot(&self) -> Option<usize> {
        let size = |place: &usize| self.exact[self.rows[*place]][self.step].abs();
        let place = (0..self.rows.len()).max_by(|x, y| size(x).total_cmp(&size(y)))?;
        let least = size(&place) - self.radius(self.rows[place], self.step);
        let mut rivals = self.rows.iter().filter(|&&row| row != self.rows[place]);
        (least > 0.0 && rivals.all(|&row| self.greatest(row, self.step) < least)).then_some(place)
    }

    fn advance(&mut self, place: usize) {
        let (top, k, n) = (self.rows.swap_remove(place), self.step, self.exact.n);
        let values = Few::from_slice(&self.exact[top][k..]);
        let radii: Few<f64> = (k..n).map(|column| self.radius(top, column)).collect();
        let (values, radii) = (&values[..n - k], &radii[..n - k]);
        let (pivot, pivot_radius) = (values[0], radii[0]);
        for &row in &self.rows {
            let factor = self.exact[row][k] / pivot;
            let inherited =
                (self.radius(row, k) + factor.abs() * pivot_radius) / (pivot.abs() - pivot_radius);
            let radius = inherited + F32.gamma(2) * (factor.abs() + inherited) + F32.min_normal;
            let exact = &mut self.exact[row][k..];
            let (drift, product) = (&mut self.drift[row][k..], &mut self.product[row][k..]);
            for j in 0..n - k {
                let greatest = values[j].abs() + radii[j];
                exact[j] -= factor * values[j];
                drift[j] += radius * greatest + factor.abs() * radii[j];
                product[j] += (factor.abs() + radius) * greatest;
            }
        }
        for (j, product) in self.product[top][k..].iter_mut().enumerate() {
            *product += values[j].abs() + radii[j];
        }
        self.step += 1;
        self.gamma = F32.gamma(self.step + 2);
    }

    /// No multiplier exceeds 1, so each remaining row gains at most the sum of U's column.
    fn assume_the_worst(&mut self) {
        let mut growth = 1.0;
        for column in self.step..self.exact.n {
            growth *= GROWTH;
            let start = largest(self.rows.iter().map(|&row| self.greatest(row, column)));
            self.rows.iter().for_each(|&row| self.product[row][column] += start * (growth - 1.0));
        }
    }
}
