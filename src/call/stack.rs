//! The stack of the code under test, which is painted so that every write shows.

use std::ops::Range;

use super::Run;
use crate::guest::{Layout, Memory};

/// What the unused stack holds. As a float it is huge, so that an uninitialised local shows.
pub const PAINT: u8 = 0xfd;
/// The caller's frame, above the stack pointer.
const CALLER_FRAME: u64 = 1024;

/// The true top of a run's stack, in the first view of the RAM. It has the least alignment that the
/// convention allows, and in later stages each of the next three multiples of that.
#[inline]
pub fn top(run: &Run, layout: &Layout) -> u64 {
    let plan = run.steps()[0].plan;
    let misalignment = plan.convention.stack().alignment * u64::from(1 + run.placement.stage % 4);
    layout.stack.end - CALLER_FRAME - misalignment - plan.stack_offset
}

/// The lowest address above the stack slots that are the callee's own.
#[inline]
pub fn caller_frame(run: &Run, layout: &Layout) -> u64 {
    top(run, layout) + run.steps().iter().map(|step| step.plan.stack_bytes).max().unwrap_or(0)
}

pub fn paint(memory: &mut Memory, range: Range<u64>) {
    memory.bytes_mut(range.start, (range.end - range.start) as usize).fill(PAINT);
}

/// How many bytes below `top` have been written since they were painted.
pub fn depth(memory: &Memory, layout: &Layout, top: u64) -> u64 {
    let stack = memory.bytes(layout.stack.start, (top - layout.stack.start) as usize);
    let clean_blocks = stack.chunks(1024).take_while(|block| *block == [PAINT; 1024]).count();
    let rest = &stack[clean_blocks * 1024..];
    let used = rest.len() - rest.iter().take_while(|&&byte| byte == PAINT).count();
    used.next_multiple_of(4) as u64
}
