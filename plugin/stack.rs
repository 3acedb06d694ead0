//! Follows the stack pointer of a call.

use crate::table::{Note, StackChange};

pub struct Stack {
    pub red_zone: u64,
    pub bias: u64,
    /// With its bias added. QEMU 7.2 shows no registers, so it is lost whenever the code computes
    /// it, until an access is based on it.
    pointer: Option<u64>,
    /// Its value before the special instruction that is under way.
    pub old_pointer: Option<u64>,
    saved_pointers: Vec<Option<u64>>,
}

impl Note {
    pub fn changes_stack(&self) -> bool {
        self.stack_change != StackChange::Step || self.stack_step != 0
    }
}

impl Stack {
    pub const UNKNOWN: Self =
        Self { red_zone: 0, bias: 0, pointer: None, old_pointer: None, saved_pointers: Vec::new() };

    pub fn begin(&mut self, red_zone: u64, bias: u64, pointer: u64) {
        (self.red_zone, self.bias) = (red_zone, bias);
        self.pointer = Some(pointer.wrapping_add(bias));
        self.saved_pointers.clear();
    }

    #[inline(never)]
    pub fn change(&mut self, note: &Note) {
        let stepped = self.pointer.map(|it| it.wrapping_add_signed(note.stack_step.into()));
        if matches!(note.stack_change, StackChange::Save | StackChange::SaveAndLose) {
            self.saved_pointers.push(self.pointer);
        }
        self.pointer = match note.stack_change {
            StackChange::Step | StackChange::Save => stepped,
            StackChange::Lose | StackChange::SaveAndLose => None,
            StackChange::Restore => self.saved_pointers.pop().flatten(),
        };
    }

    /// Learns from the first access of a special instruction.
    #[inline(always)]
    pub fn follow(&mut self, note: &Note, address: u64) {
        self.old_pointer = self.pointer;
        if note.reveals_stack {
            self.reveal(note, address);
            if note.changes_stack() {
                self.change(note);
            }
        }
    }

    #[inline(always)]
    pub fn reveal(&mut self, note: &Note, address: u64) {
        let base = address.wrapping_add_signed(-i64::from(note.stack_offset));
        let pointer = Some(base.wrapping_add(self.bias));
        (self.pointer, self.old_pointer) = (pointer, pointer);
    }

    /// How far an access lies below the pointer.
    #[inline(always)]
    pub fn depth_of(&self, note: &Note, address: u64) -> u64 {
        // A push writes below the old stack pointer, and a pop reads below the new one.
        let old = if note.reveals_stack { self.old_pointer } else { None };
        let lowest = self.pointer.map(|new| old.map_or(new, |old| old.min(new)));
        lowest.map_or(0, |lowest| lowest.saturating_sub(address))
    }
}
