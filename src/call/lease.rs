//! A machine on loan from its platform, whose stack is kept painted.

use anyhow::Result;

use super::stack;
use crate::guest::{Machine, Platform};

pub struct Lease<'a> {
    platform: &'a Platform,
    /// It is borrowed when it is first needed.
    pub machine: Option<Machine>,
    /// After a stray write or a trap, the machine is tested before anybody else gets it.
    pub is_suspect: bool,
    /// The top of the stack since it was painted, and the most that was used before that.
    stack_top: u64,
    peak_stack: u64,
}

impl<'a> Lease<'a> {
    pub fn new(platform: &'a Platform) -> Self {
        Self { platform, machine: None, is_suspect: false, stack_top: 0, peak_stack: 0 }
    }

    /// Has a machine ready, with clean paint below this top of the stack. Returns whether it is
    /// another one than before.
    pub fn renew(&mut self, vector_bits: Option<u32>, top: u64) -> Result<bool> {
        let (platform, layout) = (self.platform, &self.platform.layout);
        let vector_bits = platform.toolset.target.runner.length(vector_bits);
        if self.machine.as_ref().is_some_and(|it| it.vector_bits != vector_bits) {
            self.end();
        }
        let is_new = self.machine.is_none();
        let machine = match &mut self.machine {
            Some(machine) => machine,
            none => none.insert(platform.borrow(vector_bits)?),
        };
        if is_new {
            stack::paint(&mut machine.memory, layout.stack.clone());
        } else if top != self.stack_top {
            let depth = stack::depth(&machine.memory, layout, self.stack_top);
            let lowest = layout.stack.start.max(self.stack_top - depth);
            stack::paint(&mut machine.memory, lowest..layout.stack.end);
            self.peak_stack = self.peak_stack.max(depth);
        }
        self.stack_top = top;
        machine.prepare(platform).map(|()| is_new)
    }

    /// Undoes what calls have written above the top of the stack.
    pub fn repaint_frame(&mut self) {
        if let Some(machine) = &mut self.machine {
            stack::paint(&mut machine.memory, self.stack_top..self.platform.layout.stack.end);
        }
    }

    /// The most stack that any call has used, in bytes.
    pub fn peak_stack(&self) -> u64 {
        let depth = |it: &Machine| stack::depth(&it.memory, &self.platform.layout, self.stack_top);
        self.machine.as_ref().map_or(0, depth).max(self.peak_stack)
    }

    /// The same, and keeps it in mind, so that the stack may be painted anew down to there.
    pub fn record_peak_stack(&mut self) -> u64 {
        self.peak_stack = self.peak_stack();
        self.peak_stack
    }

    /// Gives the machine back, if it is still sound.
    pub fn end(&mut self) {
        if let Some(mut machine) = self.machine.take() {
            let is_sound = !std::mem::take(&mut self.is_suspect) || machine.is_sound(self.platform);
            self.platform.give_back(is_sound.then_some(machine));
        }
    }

    /// Gives up a machine that has hung or died.
    pub fn lose(&mut self) {
        self.machine = None;
        self.platform.give_back(None);
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.end();
    }
}
