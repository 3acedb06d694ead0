//! Follows the path of a call: counts its instructions, and notes where its branches go.

use std::ptr::null;

use crate::table::{Detail, Event, JUMP};
use crate::watch::Watch;

/// Instructions in a row, of which all are executed if the first is, short of a trap. Code that is
/// not under test makes a run without instructions.
#[derive(Default)]
pub struct Run {
    pub start: u64,
    pub last: u64,
    pub end: u64,
    pub instructions: u64,
    /// Its last instruction, if that is one.
    pub branch: Option<Branch>,
    pub errata: u16,
    pub repeats: bool,
    /// The last two runs that it has followed in the call with this key.
    pub key: u64,
    pub has_followed: [usize; 2],
}

#[derive(Clone, Copy)]
pub struct Branch {
    pub pc: u64,
    /// Unless it is `falls_to`, this is a delay slot.
    pub next: u64,
    pub falls_to: u64,
    pub number: usize,
    pub annuls: bool,
}

pub struct Path {
    /// The last run, if it alone says what the next three fields hold. They may then be out of date.
    previous: *const Run,
    /// The last instruction of the last run, and the address after it.
    last: u64,
    end: u64,
    /// A branch whose direction the next run shows.
    branch: Option<Branch>,
}

impl Path {
    pub const NONE: Self = Self { previous: null(), last: 0, end: 0, branch: None };

    pub fn begin(&mut self) {
        (self.last, self.end) = (0, 0);
    }

    /// Afterwards nothing points at a run.
    pub unsafe fn settle(&mut self) {
        if let Some(run) = unsafe { std::mem::replace(&mut self.previous, null()).as_ref() } {
            (self.last, self.end, self.branch) = (run.last, run.end, run.branch);
        }
    }
}

impl Watch {
    /// A loop takes the same few steps from run to run, and only the first time tells anything new.
    #[inline(always)]
    pub unsafe fn enter(&mut self, run: &mut Run) {
        if run.key == self.key && run.has_followed.contains(&self.path.previous.addr()) {
            unsafe { (*self.call).instructions += run.instructions };
            (self.path.previous, self.under_way) = (run, null());
        } else {
            unsafe { self.take_new_step(run) };
        }
    }

    #[inline(never)]
    unsafe fn take_new_step(&mut self, run: &mut Run) {
        let previous = self.path.previous.addr();
        unsafe { self.path.settle() };
        let Some(call) = (unsafe { self.call.as_mut() }) else { return };
        let mut from = self.path.last;
        if let Some(branch) = &self.path.branch {
            from = branch.pc;
            if run.start != branch.next || run.start == branch.falls_to {
                let is_taken = run.start != branch.falls_to;
                call.instructions -=
                    u64::from(branch.annuls && !is_taken && self.path.last == branch.next);
                let bit = 2 * branch.number + usize::from(is_taken);
                if let Some(word) = unsafe { &mut *self.directions }.get_mut(bit / 64) {
                    *word |= 1 << (bit % 64);
                }
                self.path.branch = None;
            }
        }
        if run.branch.is_some() {
            self.path.branch = run.branch;
        }
        if self.detail != Detail::Nothing && self.is_inside && run.start != self.path.end {
            let jump =
                Event { pc: from, address: run.start, place: JUMP, size: 0, is_store: false };
            unsafe { self.record(jump) };
        }
        if !(run.repeats && run.start == self.path.last) {
            call.instructions += run.instructions;
        }
        call.was_seen |= run.start != 0;
        call.errata |= run.errata;
        (self.path.last, self.path.end) = (run.last, run.end);
        self.is_inside = run.instructions > 0;
        self.under_way = null();

        let has_no_delay =
            self.path.branch.is_none_or(|it| it.pc == run.last && it.next == it.falls_to);
        if self.detail == Detail::Nothing && self.is_inside && !run.repeats && has_no_delay {
            if previous != 0 {
                let other = if run.key == self.key { run.has_followed[0] } else { previous };
                (run.key, run.has_followed) = (self.key, [previous, other]);
            }
            self.path.previous = run;
        }
    }
}
