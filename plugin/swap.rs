//! Gives each call of a run its own elements in buffers that stay in place. Emulated code would take
//! longer over that than a small call does.

use crate::ends::{copy_ends, with_ends};
use crate::table::{Swap, Swapping};

impl Swapping {
    /// A call has ended, unless it is the same as last time.
    #[inline(always)]
    pub fn after_call(&mut self, ram: &mut [u8]) {
        let Some(&row) = ram[self.row_offset..].first_chunk() else { return };
        let is_new = std::mem::replace(&mut self.last_row, row) != row;
        let Some(run) = self.runs.get_mut(self.finished).filter(|_| is_new) else { return };
        run.calls_left -= 1;
        self.finished += usize::from(run.calls_left == 0);
        for swap in &mut self.swaps[run.swaps.range()] {
            let Swap { buffer, column, bytes } = *swap;
            swap.column += bytes;
            let places = ram.get_disjoint_mut([buffer..buffer + bytes, column..column + 2 * bytes]);
            let [buffer, column] = places.expect("the host has allocated both");
            let (last, next) = column.split_at_mut(bytes);
            with_ends(
                bytes,
                #[inline(always)]
                |end| {
                    copy_ends(last, buffer, end);
                    copy_ends(buffer, next, end);
                },
            );
        }
    }
}
