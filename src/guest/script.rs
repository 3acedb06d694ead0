//! The list of operations that the agent runs in one go, and the records that they refer to.
//! runners/agent.c has the other side.

use std::ops::Range;

use super::{BLOCK, Caller, Layout, Memory, Platform};

const OP_WORDS: u64 = 4;
/// Loading code takes three operations, which come before all others.
const LOAD_OPS: u64 = 3;

enum Op {
    End,
    Run,
    Copy,
    Fill,
    Protect,
}

/// As `mprotect` numbers them. A board knows only the first.
#[derive(Clone, Copy)]
pub enum Protection {
    NoAccess = 0,
    NoWrites = 5,
    None = 7,
}

/// The record of the run under way. The host writes up to `AFTER`, and the others are the checked
/// call's own.
pub(super) const RUN_WORDS: [&str; 8] =
    ["ROW", "END", "STACK", "GARBAGE", "AFTER", "SPARE", "OWN_STACK", "OWN_RETURN"];

/// What the checked call needs to know of a run.
pub struct RunRecord<'a> {
    pub caller: &'a Caller,
    pub rows: Range<u64>,
    pub stack_pointer: u64,
    /// The record of all registers that they are filled from.
    pub garbage: u64,
    /// The record that takes the control state and the saved registers at the end.
    pub after: u64,
}

/// Writes operations into the shared RAM, and hands out the bulk memory that they refer to.
pub struct Script<'a> {
    pub memory: &'a mut Memory,
    platform: &'a Platform,
    ops: Range<u64>,
    bulk: Range<u64>,
}

impl<'a> Script<'a> {
    pub fn new(memory: &'a mut Memory, platform: &'a Platform) -> Self {
        let Layout { script, bulk, .. } = &platform.layout;
        let mut script = Self { memory, platform, ops: script.clone(), bulk: bulk.clone() };
        (0..LOAD_OPS).for_each(|_| script.copy(0, 0, 0));
        script
    }

    pub fn has_room(&self, ops: usize, bytes: u64) -> bool {
        (ops as u64 + 1) * self.op_bytes() <= self.ops.end - self.ops.start
            && bytes <= self.bulk.end - self.bulk.start
    }

    /// Reserves bulk memory, starting on a block.
    #[inline]
    pub fn allocate(&mut self, bytes: u64) -> u64 {
        let address = self.bulk.start;
        self.bulk.start += bytes.next_multiple_of(BLOCK);
        address
    }

    /// Frees the bulk memory from this address on.
    pub fn free_from(&mut self, address: u64) {
        self.bulk.start = address;
    }

    /// Returns the operation's address, by which the agent tells how far it got.
    #[inline]
    pub fn run(&mut self, run: &RunRecord) -> u64 {
        let RunRecord { caller, rows, stack_pointer, garbage, after } = run;
        let record = self.allocate((RUN_WORDS.len() * self.memory.encoding.word) as u64);
        self.memory.set_words(record, [rows.start, rows.end, *stack_pointer, *garbage, *after]);
        self.push(Op::Run, caller.entry, record, 0)
    }

    /// Both addresses and the size are multiples of [`BLOCK`].
    #[inline]
    pub fn copy(&mut self, to: u64, from: u64, bytes: u64) {
        self.push(Op::Copy, to, from, bytes);
    }

    /// Both ends are multiples of four.
    #[inline]
    pub fn fill(&mut self, range: Range<u64>, byte: u8) {
        let word = u32::from_ne_bytes([byte; 4]);
        self.push(Op::Fill, range.start, word.into(), range.end - range.start);
    }

    /// Has the agent store code before all else, since QEMU overlooks code that the host writes.
    pub fn load(&mut self, address: u64, code: &[u8]) {
        let Layout { script, staged_code, page, protects_code, .. } = &self.platform.layout;
        let bytes = (code.len() as u64).next_multiple_of(BLOCK);
        let pages = address / page * page..(address + bytes).next_multiple_of(*page);
        self.memory.write(*staged_code, code);
        let rest = std::mem::replace(&mut self.ops.start, script.start);
        if *protects_code {
            self.protect(&pages, Protection::None);
        }
        self.copy(address, *staged_code, bytes);
        if *protects_code {
            self.protect(&pages, Protection::NoWrites);
        }
        self.ops.start = rest;
    }

    pub(super) fn protect(&mut self, pages: &Range<u64>, protection: Protection) {
        self.push(Op::Protect, pages.start, protection as u64, pages.end - pages.start);
    }

    /// Returns the address at which the agent stands when it has run everything.
    pub fn end(mut self) -> u64 {
        self.push(Op::End, 0, 0, 0)
    }

    #[inline]
    fn op_bytes(&self) -> u64 {
        OP_WORDS * self.memory.encoding.word as u64
    }

    #[inline]
    fn push(&mut self, op: Op, address: u64, source: u64, bytes: u64) -> u64 {
        let at = self.ops.start;
        self.memory.set_words(at, [op as u64, address, source, bytes]);
        self.ops.start += self.op_bytes();
        at
    }
}
