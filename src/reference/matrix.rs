//! Square matrices of `f64`, and what one elimination tells about them.

use std::ops::{Index, IndexMut};

#[derive(Clone)]
pub struct Matrix {
    pub n: usize,
    pub entries: Vec<f64>,
}

/// The pivots of a matrix, column by column, with its determinant and inverse.
pub struct Inversion {
    pub pivots: Vec<f64>,
    pub determinant: f64,
    /// `None` if a pivot is zero.
    pub inverse: Option<Matrix>,
}

impl Matrix {
    pub fn zero(n: usize) -> Self {
        Self { n, entries: vec![0.0; n * n] }
    }

    pub fn new(n: usize, entries: &[f32]) -> Self {
        Self { n, entries: entries.iter().map(|&entry| entry.into()).collect() }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        (0..self.n).map(|row| &self[row])
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.rows().map(move |row| row[column])
    }

    /// The sum of the magnitudes in each row.
    pub fn row_sums(&self) -> impl Iterator<Item = f64> {
        self.rows().map(|row| row.iter().map(|entry| entry.abs()).sum())
    }

    /// The infinity norm.
    pub fn norm(&self) -> f64 {
        largest(self.row_sums())
    }

    /// Gauss-Jordan elimination in place, with partial pivoting. A column without a pivot is skipped.
    pub fn invert(&self) -> Inversion {
        let (n, mut work) = (self.n, self.clone());
        let (mut pivots, mut swaps) = (Vec::with_capacity(n), Vec::with_capacity(n));
        let (mut determinant, mut pivot_row) = (1.0, vec![0.0; n]);
        for k in 0..n {
            let size = |row: &usize| work[*row][k].abs();
            let best = (k..n).max_by(|x, y| size(x).total_cmp(&size(y))).unwrap_or(k);
            let pivot = work[best][k];
            pivots.push(pivot);
            swaps.push(best);
            determinant *= if best == k { pivot } else { -pivot };
            if pivot == 0.0 {
                continue;
            }
            pivot_row.copy_from_slice(&work[best]);
            work.entries.copy_within(k * n..(k + 1) * n, best * n);
            pivot_row[k] = 1.0;
            pivot_row.iter_mut().for_each(|entry| *entry /= pivot);
            for row in work.entries.chunks_exact_mut(n) {
                let factor = std::mem::take(&mut row[k]);
                row.iter_mut().zip(&pivot_row).for_each(|(entry, above)| *entry -= factor * above);
            }
            work[k].copy_from_slice(&pivot_row);
        }
        for (k, &other) in swaps.iter().enumerate().rev() {
            work.entries.chunks_exact_mut(n).for_each(|row| row.swap(k, other));
        }
        Inversion { inverse: (!pivots.contains(&0.0)).then_some(work), pivots, determinant }
    }
}

impl Index<usize> for Matrix {
    type Output = [f64];

    #[inline]
    fn index(&self, row: usize) -> &[f64] {
        &self.entries[row * self.n..][..self.n]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.entries[row * self.n..][..self.n]
    }
}

/// The largest magnitude; 0 if there is none. NaNs are passed over.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |best, value| if value.abs() > best { value.abs() } else { best })
}
