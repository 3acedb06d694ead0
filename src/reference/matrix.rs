//! Square matrices of `f64`, and what one elimination tells about them.

use std::hint::select_unpredictable;
use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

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

/// Scratch memory. Unlike a [`Few`], it is never moved, and a constant length stays one.
#[derive(Default)]
pub struct Room<T>([T; 16], Vec<T>);

impl<T: Copy + Default> Room<T> {
    /// So many zeros.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> &mut [T] {
        self.0.get_mut(..len).unwrap_or_else(|| {
            self.1.resize(len, T::default());
            &mut self.1
        })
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
    /// Row by row.
    #[inline(always)]
    pub fn from_fn(n: usize, mut entry: impl FnMut(usize) -> f64) -> Self {
        let mut entries = Few::from_buf([0.0; _]);
        entries.resize(n * n, 0.0);
        entries.iter_mut().enumerate().for_each(|(index, it)| *it = entry(index));
        Self { n, entries }
    }

    #[inline(always)]
    pub fn new(n: usize, entries: &[f32]) -> Self {
        Self::from_fn(n, |index| entries[index].into())
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        (0..self.n).map(|row| &self[row])
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.rows().map(move |row| row[column])
    }

    /// The infinity norm.
    pub fn norm(&self) -> f64 {
        unrolled(
            self.n,
            #[inline(always)]
            |n| norm(n, &self.entries),
        )
    }

    /// The infinity norm of the inverse, unless a pivot is zero.
    pub fn inverse_norm(&self) -> Option<f64> {
        unrolled(
            self.n,
            #[inline(always)]
            |n| {
                let (mut room, mut is_regular) = (Room::default(), true);
                let work = room.take(n * n);
                work.copy_from_slice(&self.entries[..n * n]);
                eliminate(n, work, |pivot, _| is_regular &= pivot != 0.0);
                is_regular.then_some(norm(n, work))
            },
        )
    }

    pub fn invert(&self) -> Inversion {
        let (mut inverse, mut pivots, mut swaps) = (self.clone(), Few::new(), Few::new());
        let mut determinant = 1.0;
        unrolled(
            self.n,
            #[inline(always)]
            |n| {
                eliminate(n, &mut inverse.entries[..n * n], |pivot, row| {
                    determinant *= pivot * [-1.0, 1.0][usize::from(row == swaps.len())];
                    pivots.push(pivot);
                    swaps.push(row);
                });
            },
        );
        for (k, &other) in swaps.iter().enumerate().rev() {
            (0..self.n).for_each(|row| inverse[row].swap(k, other));
        }
        Inversion { inverse: (!pivots.contains(&0.0)).then_some(inverse), pivots, determinant }
    }
}

/// The largest sum of the magnitudes in a row.
#[inline(always)]
fn norm(n: usize, entries: &[f64]) -> f64 {
    largest((0..n).map(|row| entries[row * n..][..n].iter().map(|entry| entry.abs()).sum()))
}

/// Gauss-Jordan elimination in place, with partial pivoting. It tells `found` of each pivot and its
/// row, and leaves the inverse with its columns swapped likewise. A column without a pivot is skipped.
#[inline(always)]
fn eliminate(n: usize, work: &mut [f64], mut found: impl FnMut(f64, usize)) {
    let mut rooms = <(Room<f64>, Room<u64>)>::default();
    let (pivot_row, masks) = (rooms.0.take(n), rooms.1.take(2 * n));
    // Column k is picked out by a mask, since loading a row after a store to one entry would stall.
    masks.iter_mut().skip(n).take(1).for_each(|mask| *mask = !0);
    for k in 0..n {
        let size = |row: usize| work[row * n + k].abs().to_bits();
        let best =
            (k..n).fold(k, |best, row| select_unpredictable(size(row) >= size(best), row, best));
        let pivot = work[best * n + k];
        found(pivot, best);
        if pivot == 0.0 {
            continue;
        }
        let masks = &masks[n - k..][..n];
        let replaced = |entry: f64, column: usize, new: f64| {
            f64::from_bits(entry.to_bits() & !masks[column] | new.to_bits() & masks[column])
        };
        for column in 0..n {
            pivot_row[column] = replaced(work[best * n + column], column, 1.0) / pivot;
        }
        work.copy_within(k * n..(k + 1) * n, best * n);
        for row in 0..n {
            let row = &mut work[row * n..][..n];
            let factor = row[k];
            for column in 0..n {
                row[column] = replaced(row[column], column, 0.0) - factor * pivot_row[column];
            }
        }
        work[k * n..][..n].copy_from_slice(pivot_row);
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
#[inline(always)]
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut best = 0.0;
    for value in values {
        best = if value.abs() > best { value.abs() } else { best };
    }
    best
}
