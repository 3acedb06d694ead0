//! Finds each buffer its place between borders and guards, and fills it.

use std::ops::Range;

use super::Step;
use super::placement::{Placement, Side};
use super::poison::PIECE;
use super::subject::Buffer;
use crate::case::Type;
use crate::guest::{BLOCK, Layout, Memory, Script};

/// Poison on each side of a buffer. Beside a guard, the other side gets half as much.
pub const BORDER: u64 = 64;
/// An upper bound on what a buffer needs besides its elements.
pub const OVERHEAD: u64 = 2 * BORDER + 16 * 8 + 2 * BLOCK;

/// A buffer with its borders.
#[derive(Clone, Copy)]
pub struct Span {
    /// Where the code under test finds the first element.
    pub address: u64,
    /// Where the host finds it. If that is elsewhere, the agent copies the span in and out.
    pub staged: u64,
    pub bytes: u64,
    pub front: u64,
    pub back: u64,
}

/// The guarded pages that one batch has not used yet.
pub struct Pages<'a> {
    starts: std::slice::Iter<'a, Range<u64>>,
    ends: std::slice::Iter<'a, Range<u64>>,
}

impl<'a> Pages<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self { starts: layout.pages.iter(), ends: layout.pages.iter() }
    }
}

/// What decides where one buffer goes.
pub struct Request {
    /// Its number within the call.
    pub index: usize,
    pub bytes: u64,
    pub alignment: u64,
    /// Its address is patched into a stencil, whose copy later calls should be able to use.
    pub is_patched_in: bool,
    /// Chains have more buffers than there are windows.
    pub may_use_window: bool,
}

impl Span {
    /// A span in a window, whose staging is still to be found, or else one that needs none.
    #[inline]
    pub fn place(
        request: &Request,
        placement: Placement,
        layout: &Layout,
        pages: &mut Pages,
        script: &mut Script,
    ) -> Self {
        let &Request { index, bytes, alignment, is_patched_in, may_use_window } = request;
        let side = placement.buffers;
        if side != Side::Misaligned && !is_patched_in && bytes + OVERHEAD <= layout.page / 2 {
            let free = if side == Side::GuardAfter { &mut pages.ends } else { &mut pages.starts };
            if let Some(page) = free.next() {
                let span = Self::beside_guard(page, side, request);
                return Self { staged: span.address, ..span };
            }
        }
        let misalignment = placement.misalignment(index, is_patched_in) * alignment;
        if let Some(window) = layout.windows.get(index).filter(|_| may_use_window) {
            let fits = |address: u64| address + bytes + OVERHEAD <= window.end;
            if side != Side::Misaligned && fits(window.start) {
                return Self::beside_guard(window, side, request);
            }
            let address = (window.start.next_multiple_of(0x1_0000))
                + Placement::carry(placement.stage)
                + misalignment;
            if is_patched_in && fits(address) {
                return Self::bordered(address, bytes, BORDER, &(0..u64::MAX));
            }
        }
        let start = script.allocate(bytes + 2 * BORDER + BLOCK + misalignment);
        let address = (start + BORDER).next_multiple_of(BORDER) + misalignment;
        Self { address, staged: address, bytes, front: BORDER, back: BORDER }
    }

    #[inline]
    fn beside_guard(window: &Range<u64>, side: Side, request: &Request) -> Self {
        let address = match side {
            Side::GuardAfter => (window.end - request.bytes) & !(request.alignment - 1),
            _ => window.start,
        };
        Self::bordered(address, request.bytes, BORDER / 2, window)
    }

    /// Borders grow to whole blocks, and end at a guard.
    #[inline]
    pub fn bordered(address: u64, bytes: u64, border: u64, within: &Range<u64>) -> Self {
        let start = ((address - border) / BLOCK * BLOCK).max(within.start);
        let end = (address + bytes + border).next_multiple_of(BLOCK).min(within.end);
        Self { address, staged: 0, bytes, front: address - start, back: end - address - bytes }
    }

    /// Gives a span in a window its staging area, and has the agent copy it in.
    #[inline]
    pub fn copy_in(&mut self, script: &mut Script) {
        if self.staged != self.address {
            self.staged = script.allocate(self.total()) + self.front;
            script.copy(self.address - self.front, self.staged - self.front, self.total());
        }
    }

    #[inline]
    pub fn copy_out(&self, script: &mut Script) {
        if self.staged != self.address {
            script.copy(self.staged - self.front, self.address - self.front, self.total());
        }
    }

    #[inline]
    fn total(&self) -> u64 {
        self.front + self.bytes + self.back
    }

    /// The host's view of the front border, the elements and the back border.
    #[inline]
    pub fn parts<'a>(&self, memory: &'a mut Memory) -> [&'a mut [u8]; 3] {
        let all = memory.bytes_mut(self.staged - self.front, self.total() as usize);
        let (front, rest) = all.split_at_mut(self.front as usize);
        let (elements, back) = rest.split_at_mut(self.bytes as usize);
        [front, elements, back]
    }

    /// What the two borders hold.
    #[inline]
    pub fn borders<'a>(&self, poison: &'a [u8; PIECE]) -> [&'a [u8]; 2] {
        [&poison[128 - self.front as usize..128], &poison[128..][..self.back as usize]]
    }

    /// Writes the borders, and the elements of an input or else garbage. `spans` are the step's.
    #[inline]
    pub fn fill(
        &self,
        buffer: &Buffer,
        step: Step,
        spans: &[Span],
        poison: &[u8; PIECE],
        memory: &mut Memory,
    ) {
        let format = memory.format;
        let [front, elements, back] = self.parts(memory);
        for (border, poison) in [front, back].into_iter().zip(self.borders(poison)) {
            if !border.is_empty() {
                border.copy_from_slice(poison);
            }
        }
        let mut given = 0;
        if buffer.element == Type::Pointer {
            let entries = elements.chunks_exact_mut(format.word);
            entries.zip(pointees(buffer, step, spans)).for_each(|(it, to)| format.encode(it, to));
            return;
        } else if buffer.role.is_input() {
            let bytes = step.input.bytes(buffer.operand);
            given = bytes.len();
            elements[..given].copy_from_slice(bytes);
            format.convert(&mut elements[..given], buffer.element.size());
        }
        let garbage = &poison[256..];
        for chunk in elements[given..].chunks_mut(garbage.len()) {
            chunk.copy_from_slice(&garbage[..chunk.len()]);
        }
    }
}

/// The entries of a table of pointers.
pub fn pointees(table: &Buffer, step: Step, spans: &[Span]) -> impl Iterator<Item = u64> {
    let operands = step.subject.case.operands[table.operand].points_to.iter();
    operands.map(move |&operand| address_of(operand, step, spans))
}

/// `spans` are those of the step.
#[inline]
pub fn address_of(operand: usize, step: Step, spans: &[Span]) -> u64 {
    spans[step.subject.buffer_of[operand].expect("the operand lies in memory")].address
}

/// The bytes that a buffer holds for this input.
#[inline]
pub fn size_of(buffer: &Buffer, step: Step, word: usize) -> u64 {
    let size = |operand| step.input.len(operand) * step.input.element(operand).size();
    let bytes = match (buffer.element, buffer.output) {
        (Type::Pointer, _) => step.subject.case.operands[buffer.operand].points_to.len() * word,
        (_, Some(output)) if output != buffer.operand => size(output).max(size(buffer.operand)),
        (element, _) => step.input.len(buffer.operand) * element.size(),
    };
    bytes as u64
}
