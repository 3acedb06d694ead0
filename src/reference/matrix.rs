//! Square matrices of `f64`, alone or a few side by side.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use super::{of_call, operand, shape};
use crate::input::Input;

/// Small matrices come by the million, and allocating would take longer than eliminating.
pub type Few<T> = SmallVec<[T; 16]>;
/// The same for one row or column.
pub type Line<T> = SmallVec<[T; 4]>;

/// One number for each of some matrices, or one mask: all ones for true.
pub type Lanes = wide::f64x4;
pub const LANES: usize = 4;
pub const INFINITY: Lanes = Lanes::splat(f64::INFINITY);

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
pub struct Room<T, const FEW: usize>([T; FEW], Vec<T>);

impl<T: Copy + Default, const FEW: usize> Room<T, FEW> {
    #[inline(always)]
    pub fn new() -> Self {
        Self([T::default(); FEW], Vec::new())
    }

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
pub struct Matrix<T = f64> {
    pub n: usize,
    pub entries: Few<T>,
}

/// Each step of an elimination waits for the one before, which leaves time for other matrices.
pub type Matrices = Matrix<Lanes>;

/// What `work` finds for each of so many matrices, whose entries `matrix` gives by their number.
pub fn side_by_side<'a, R>(
    n: usize,
    count: usize,
    matrix: impl Fn(usize) -> &'a [f32],
    work: impl Fn(&Matrices) -> [R; LANES],
) -> impl Iterator<Item = R> {
    let mut matrices = Matrices::from_fn(n, |_| Lanes::ZERO);
    let group = move |first: usize| {
        for lane in 0..LANES.min(count - first) {
            let entries = matrices.entries.iter_mut().zip(matrix(first + lane));
            entries.for_each(|(to, &from)| to.as_mut_array()[lane] = from.into());
        }
        work(&matrices)
    };
    (0..count).step_by(LANES).flat_map(group).take(count)
}

/// What `work` finds for the matrix `a` of each call.
pub fn of_each_call<R>(
    input: &Input,
    work: impl Fn(&Matrices) -> [R; LANES],
) -> impl Iterator<Item = R> {
    let a = operand(input, "a");
    let ([n, _], entries) = (shape(input, a), input.array(a));
    side_by_side(n, input.calls(), move |call| of_call(entries, call, n * n), work)
}

impl<T: Copy + Default> Matrix<T> {
    /// Row by row.
    #[inline(always)]
    pub fn from_fn(n: usize, mut entry: impl FnMut(usize) -> T) -> Self {
        let mut entries = Few::from_buf([T::default(); _]);
        entries.resize(n * n, T::default());
        entries.iter_mut().enumerate().for_each(|(index, it)| *it = entry(index));
        Self { n, entries }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        (0..self.n).map(|row| &self[row])
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = T> {
        self.rows().map(move |row| row[column])
    }
}

impl Matrices {
    pub fn lane(&self, lane: usize) -> Matrix {
        Matrix::from_fn(self.n, |index| self.entries[index].as_array()[lane])
    }

    /// The infinity norm: the largest sum of the magnitudes in a row. NaN if one is not finite.
    pub fn norm(&self) -> Lanes {
        vector_norm(self.rows().map(|row| row.iter().fold(Lanes::ZERO, |sum, it| sum + it.abs())))
    }
}

impl<T> Index<usize> for Matrix<T> {
    type Output = [T];

    #[inline]
    fn index(&self, row: usize) -> &[T] {
        &self.entries[row * self.n..][..self.n]
    }
}

impl<T> IndexMut<usize> for Matrix<T> {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.entries[row * self.n..][..self.n]
    }
}

/// The largest magnitude in each lane; NaN if one is not finite.
#[inline(always)]
pub fn vector_norm(values: impl Iterator<Item = Lanes>) -> Lanes {
    let (mut largest, mut zero_or_nan) = (Lanes::ZERO, Lanes::ZERO);
    for value in values {
        largest = largest.fast_max(value.abs());
        zero_or_nan += value * 0.0;
    }
    largest + zero_or_nan
}

/// The greatest in each lane, and at least 0. It means nothing in a lane with a NaN.
#[inline(always)]
pub fn greatest(values: impl Iterator<Item = Lanes>) -> Lanes {
    values.fold(Lanes::ZERO, Lanes::fast_max)
}
