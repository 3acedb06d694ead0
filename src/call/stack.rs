//! The stack of the code under test, which is painted so that every write shows.

use std::ops::Range;

use super::{Plan, Run};
use crate::guest::{BLOCK, Layout, Memory, Script};

/// What the unused stack holds. As a float it is huge, so that an uninitialised local shows.
pub const PAINT: u8 = 0xfd;
/// The caller's frame, above the stack pointer.
const CALLER_FRAME: u64 = 1024;
/// The most that is painted anew between the calls of a script.
const MOST_REPAINTED: u64 = 4096;

/// The true top of a run's stack, in the first view of the RAM. It has the least alignment that the
/// convention allows, and in later stages each of the next three multiples of that.
#[inline]
pub fn top(run: &Run, layout: &Layout) -> u64 {
    top_in_stage(run.steps()[0].plan, run, layout)
}

/// That of any plan, in the stage of this run.
#[inline]
fn top_in_stage(plan: &Plan, run: &Run, layout: &Layout) -> u64 {
    let misalignment = plan.convention.stack().alignment * u64::from(1 + run.placement.stage % 4);
    layout.stack.end - CALLER_FRAME - misalignment - plan.stack_offset
}

/// The lowest address above the stack slots that are the callee's own.
#[inline]
pub fn caller_frame(run: &Run, layout: &Layout) -> u64 {
    top(run, layout) + run.steps().iter().map(|step| step.plan.stack_bytes).max().unwrap_or(0)
}

/// The lowest address that belongs to no callee of these plans, in the stage of this run.
pub fn common_frame(plans: &[&Plan], run: &Run, layout: &Layout) -> u64 {
    let highest = |of: &dyn Fn(&Plan) -> u64| plans.iter().map(|it| of(it)).max().unwrap_or(0);
    highest(&|plan| top_in_stage(plan, run, layout)) + highest(&|plan| plan.stack_bytes)
}

/// The part of a run's caller's frame that other runs of its script may write. Paint shows nothing
/// there, so it is copied before and after the run.
pub struct Gap(Range<u64>);

impl Gap {
    #[inline]
    pub fn new(run: &Run, layout: &Layout, common_frame: u64) -> Option<Self> {
        let own = caller_frame(run, layout);
        (own < common_frame).then_some(Self(own..common_frame))
    }

    /// The size of a copy, which has whole blocks.
    pub fn bytes(&self) -> u64 {
        self.0.end.next_multiple_of(BLOCK) - self.0.start / BLOCK * BLOCK
    }

    /// Has the agent copy it, and returns where that will be.
    pub fn copy(&self, script: &mut Script) -> Range<u64> {
        let (to, skipped) = (script.allocate(self.bytes()), self.0.start % BLOCK);
        script.copy(to, self.0.start - skipped, self.bytes());
        to + skipped..to + skipped + (self.0.end - self.0.start)
    }
}

pub fn paint(memory: &mut Memory, range: Range<u64>) {
    memory.bytes_mut(range.start, (range.end - range.start) as usize).fill(PAINT);
}

/// Has the agent paint what earlier calls have used, where an uninitialised local could otherwise
/// find a harmless value. Going deeper would hide how much they use.
#[inline]
pub fn repaint(script: &mut Script, top: u64, known_depth: u64) {
    script.fill(top - known_depth.min(MOST_REPAINTED)..top, PAINT);
}

/// How many bytes below `top` have been written since they were painted.
pub fn depth(memory: &Memory, layout: &Layout, top: u64) -> u64 {
    let stack = memory.bytes(layout.stack.start, (top - layout.stack.start) as usize);
    let clean_blocks = stack.chunks(1024).take_while(|block| *block == [PAINT; 1024]).count();
    let rest = &stack[clean_blocks * 1024..];
    let used = rest.len() - rest.iter().take_while(|&&byte| byte == PAINT).count();
    used.next_multiple_of(4) as u64
}
