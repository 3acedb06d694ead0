//! Partial pivoting for matrices side by side. Each has other pivots, so masks stand in for swaps.

use super::matrix::{Lanes, greatest};

/// What each row is in each lane.
pub struct Pivots<'a>(&'a mut [Row]);

#[derive(Clone, Copy, Default)]
pub struct Row {
    /// It has the pivot of this step.
    pub is_pivot: Lanes,
    /// It has had no pivot so far, this step's included.
    pub remains: Lanes,
}

impl<'a> Pivots<'a> {
    #[inline(always)]
    pub fn new(rows: &'a mut [Row]) -> Self {
        rows.fill(Row { is_pivot: Lanes::ZERO, remains: !Lanes::ZERO });
        Self(rows)
    }

    /// Takes the first of the remaining rows whose entry is largest.
    #[inline(always)]
    pub fn choose(&mut self, entry: impl Fn(usize) -> Lanes) {
        let largest = greatest(self.rows().map(|(index, row)| entry(index).abs() & row.remains));
        let mut is_wanted = !Lanes::ZERO;
        for (index, row) in self.0.iter_mut().enumerate() {
            row.is_pivot = is_wanted & row.remains & entry(index).abs().simd_eq(largest);
            row.remains ^= row.is_pivot;
            is_wanted ^= row.is_pivot;
        }
    }

    /// No row has or gets a pivot in the other lanes.
    #[inline(always)]
    pub fn keep_to(&mut self, lanes: Lanes) {
        for row in &mut *self.0 {
            row.is_pivot &= lanes;
            row.remains &= lanes;
        }
    }

    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = (usize, Row)> {
        self.0.iter().copied().enumerate()
    }

    /// The value for the pivot's row; 0 in a lane that has none.
    #[inline(always)]
    pub fn pick(&self, value: impl Fn(usize) -> Lanes) -> Lanes {
        self.rows().fold(Lanes::ZERO, |picked, (index, row)| picked | value(index) & row.is_pivot)
    }
}
