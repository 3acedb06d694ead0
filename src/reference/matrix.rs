//! Square matrices of `f64`, and what one elimination tells about them.

use std::hint::select_unpredictable;
use std::ops::{Index, IndexMut};

use smallvec::{SmallVec, smallvec};

/// Small matrices come by the million, and allocating would take longer than eliminating.
pub type Few<T> = SmallVec<[T; 16]>;

/// Calls `work` with a size, as a constant if it is small. Loops in a `work` that is inlined then unroll.
#[inline(always)]
pub fn unrolled<R>(n: usize, work: impl FnOnce(usize) -> R) -> R {
    match n {
        2 => work(2),
        3 => work(3),
        4 => work(4),
        _ => work(n),
    }
}

#[derive(Clone)]
pub struct Matrix {
    pub n: usize,
    pub entries: Few<f64>,
}

/// The pivots of a matrix, column by column, with its determinant and inverse.
pub struct Inversion {
    pub pivots: Few<f64>,
    pub determinant: f64,
    /// `None` if a pivot is zero.
    pub inverse: Option<Matrix>,
}

impl Matrix {
    pub fn zero(n: usize) -> Self {
        Self { n, entries: smallvec![0.0; n * n] }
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
        unrolled(
            self.n,
            #[inline(always)]
            |n| {
                let mut inverse = Self { n, entries: Few::from_slice(&self.entries) };
                let mut lists: ([Few<f64>; 2], Few<usize>) =
                    ([smallvec![0.0; n], smallvec![0.0; n]], smallvec![0; n]);
                let [pivots, pivot_row] = lists.0.each_mut().map(|it| &mut it[..n]);
                let (work, swaps) = (&mut inverse.entries[..n * n], &mut lists.1[..n]);
                let mut determinant = 1.0;
                for k in 0..n {
                    let size = |row: &usize| work[row * n + k].abs().to_bits();
                    let best = (k..n).fold(k, |best, row| {
                        select_unpredictable(size(&row) >= size(&best), row, best)
                    });
                    let pivot = work[best * n + k];
                    (pivots[k], swaps[k]) = (pivot, best);
                    determinant *= pivot * [-1.0, 1.0][usize::from(best == k)];
                    if pivot == 0.0 {
                        continue;
                    }
                    pivot_row.copy_from_slice(&work[best * n..][..n]);
                    work.copy_within(k * n..(k + 1) * n, best * n);
                    pivot_row[k] = 1.0;
                    pivot_row.iter_mut().for_each(|entry| *entry /= pivot);
                    for row in 0..n {
                        let row = &mut work[row * n..][..n];
                        let factor = std::mem::take(&mut row[k]);
                        (0..n).for_each(|column| row[column] -= factor * pivot_row[column]);
                    }
                    work[k * n..][..n].copy_from_slice(pivot_row);
                }
                for k in (0..n).rev() {
                    (0..n).for_each(|row| work.swap(row * n + k, row * n + swaps[k]));
                }
                let pivots = Few::from_slice(pivots);
                Inversion {
                    inverse: (!pivots.contains(&0.0)).then_some(inverse),
                    pivots,
                    determinant,
                }
            },
        )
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
