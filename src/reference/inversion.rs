//! What one Gauss-Jordan elimination tells about matrices side by side.

use super::matrix::{INFINITY, Lanes, Line, Matrices, Matrix, Room, unrolled};
use super::pivots::Pivots;

pub struct Inversion {
    /// Column by column.
    pub pivots: Line<Lanes>,
    /// The number p(k) of the row that had the pivot of column k.
    rows: Line<Lanes>,
    /// It has the inverse's entry (i, p(j)) at (p(i), j).
    shuffled: Matrices,
}

impl Inversion {
    pub fn new(a: &Matrices) -> Self {
        let line = || Line::from_elem(Lanes::ZERO, a.n);
        let mut it = Self { pivots: line(), rows: line(), shuffled: a.clone() };
        unrolled(
            a.n,
            #[inline(always)]
            |n| it.eliminate(n),
        );
        it
    }

    /// A column without a pivot is skipped.
    #[inline(always)]
    fn eliminate(&mut self, n: usize) {
        let (mut rows, mut top) = (Room::<_, 4>::new(), Room::<_, 4>::new());
        let (mut choice, top) = (Pivots::new(rows.take(n)), top.take(n));
        let work = &mut self.shuffled.entries[..n * n];
        for k in 0..n {
            choice.choose(|row| work[row * n + k]);
            for (column, top) in top.iter_mut().enumerate() {
                *top = choice.pick(|row| work[row * n + column]);
            }
            let pivot = std::mem::replace(&mut top[k], Lanes::ONE);
            (self.pivots[k], self.rows[k]) = (pivot, choice.pick(|row| Lanes::splat(row as f64)));
            let divisor = pivot.simd_eq(Lanes::ZERO).select(INFINITY, pivot);
            top.iter_mut().for_each(|entry| *entry /= divisor);
            for (index, row) in choice.rows() {
                let entries = &mut work[index * n..][..n];
                let factor = row.is_pivot.select(-Lanes::ONE, std::mem::take(&mut entries[k]));
                for (entry, &top) in entries.iter_mut().zip(&*top) {
                    *entry = (*entry & !row.is_pivot) - factor * top;
                }
            }
        }
    }

    /// The infinity norm of each inverse. It is not finite where there is none.
    pub fn norm(&self) -> Lanes {
        let singular = |norm, pivot: &Lanes| pivot.simd_eq(Lanes::ZERO).select(INFINITY, norm);
        self.pivots.iter().fold(self.shuffled.norm(), singular)
    }

    pub fn determinant(&self) -> Lanes {
        let mut product: Lanes = self.pivots.iter().product();
        for (k, row) in self.rows.iter().enumerate() {
            for earlier in &self.rows[..k] {
                product = earlier.simd_gt(*row).select(-product, product);
            }
        }
        product
    }

    /// `None` if a pivot is zero.
    pub fn inverse(&self, lane: usize) -> Option<Matrix> {
        let rows = || self.rows.iter().map(|row| row.as_array()[lane] as usize);
        self.pivots.iter().all(|pivot| pivot.as_array()[lane] != 0.0).then(|| {
            let mut inverse = Matrix::from_fn(self.shuffled.n, |_| 0.0);
            for (i, from) in rows().enumerate() {
                for (entry, to) in self.shuffled[from].iter().zip(rows()) {
                    inverse[i][to] = entry.as_array()[lane];
                }
            }
            inverse
        })
    }
}
