//! Tells the plugin which buffers to swap between the calls of a run.

use std::collections::BTreeSet;
use std::ops::Range;
use std::os::fd::RawFd;

use anyhow::{Context, Result};

use super::Tracer;
use super::table::{self, SwappedRun};
use super::tracer::{FULL, region};

/// A buffer that stays in place through a run, and the column that has its elements for each call.
pub struct Swap {
    pub buffer: u64,
    /// It has room for one call more than there are.
    pub column: u64,
    pub bytes: u64,
}

impl Tracer {
    /// The emulator will find the RAM on this descriptor, and the agent its current row at `row`.
    pub fn share_ram(&mut self, descriptor: RawFd, ram: &Range<u64>, row: u64) {
        let swapping = &mut self.table_mut().swapping;
        (swapping.ram_descriptor, swapping.ram) = (descriptor, region(ram, true));
        swapping.row_offset = (row - ram.start) as usize;
    }

    /// The instructions at which a call is over. They hold for code that QEMU has yet to translate.
    pub fn swap_at(&mut self, points: &BTreeSet<u64>) -> Result<()> {
        let mask = !self.rules.isa.mode_bit();
        let list = &mut self.table_mut().swapping.points;
        list.clear();
        list.append(points.iter().map(|point| point & mask)).map(drop)
    }

    /// Announces the script's next run that gets to those instructions.
    pub fn swap(&mut self, calls: usize, swaps: &[Swap]) -> Result<()> {
        let swapping = &mut self.table_mut().swapping;
        let offset = |address| (address - swapping.ram.start) as usize;
        let swaps = swapping.swaps.append(swaps.iter().map(|it| table::Swap {
            buffer: offset(it.buffer),
            column: offset(it.column),
            bytes: it.bytes as usize,
        }))?;
        swapping.runs.push(SwappedRun { calls_left: calls, swaps }).context(FULL).map(drop)
    }
}
