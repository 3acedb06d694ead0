//! The list of operations that the agent runs in one go; `struct op` in runners/agent.c.

use std::ops::Range;

use super::{BLOCK, Layout, Memory};

const OP_BYTES: u64 = 16;

enum Op {
    End,
    Call,
    Copy,
    Guard,
}

/// Writes operations into the shared RAM, and hands out the bulk memory that they refer to.
pub struct Script<'a> {
    pub memory: &'a mut Memory,
    layout: &'a Layout,
    ops: Range<u64>,
    bulk: Range<u64>,
}

impl<'a> Script<'a> {
    pub fn new(memory: &'a mut Memory, layout: &'a Layout) -> Self {
        let mut script =
            Self { memory, layout, ops: layout.script.clone(), bulk: layout.bulk.clone() };
        script.copy(0, 0, 0); // `load` fills it in
        script
    }

    pub fn has_room(&self, ops: usize, bytes: u64) -> bool {
        (ops as u64 + 1) * OP_BYTES <= self.ops.end - self.ops.start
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
    pub fn call(&mut self, frame: u64) -> u64 {
        self.push(Op::Call, frame, 0, 0)
    }

    /// Both addresses and the size are multiples of [`BLOCK`].
    #[inline]
    pub fn copy(&mut self, to: u64, from: u64, bytes: u64) {
        self.push(Op::Copy, to, from, bytes);
    }

    /// Has the agent store code before all else, since QEMU overlooks code that the host writes.
    pub fn load(&mut self, address: u64, code: &[u8]) {
        let (op, staged) = (self.layout.script.start, self.layout.staged_code);
        self.memory.write(staged, code);
        let rest = std::mem::replace(&mut self.ops.start, op);
        self.copy(address, staged, (code.len() as u64).next_multiple_of(BLOCK));
        self.ops.start = rest;
    }

    pub fn guard(&mut self, guard: &Range<u64>) {
        self.push(Op::Guard, guard.start, 0, guard.end - guard.start);
    }

    /// Returns the address at which the agent stands when it has run everything.
    pub fn end(mut self) -> u64 {
        self.push(Op::End, 0, 0, 0)
    }

    #[inline]
    fn push(&mut self, op: Op, address: u64, source: u64, bytes: u64) -> u64 {
        let (at, format) = (self.ops.start, self.memory.format);
        let fields = self.memory.bytes_mut(at, OP_BYTES as usize).as_chunks_mut::<4>().0;
        for (field, value) in fields.iter_mut().zip([op as u64, address, source, bytes]) {
            format.encode(field, value);
        }
        self.ops.start += OP_BYTES;
        at
    }
}
