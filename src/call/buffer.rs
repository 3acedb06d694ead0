//! Finds each buffer its place between borders and guards, and fills it.

use std::borrow::Cow;

use super::PlannedStep;
use super::placement::{Placement, Side};
use super::plan::Buffer;
use super::strided::Strided;
use crate::case::Argument;
use crate::guest::{BLOCK, Encoding, Layout, Memory, PIECE, Script};
use crate::input::Input;
use crate::trace::Swap;

/// Poison on each side of a buffer. Beside a guard, the other side gets half as much. In a run, the
/// back border of one call is the front border of the next.
const BORDER: u64 = 64;

/// A buffer with its borders, for each call of a run.
#[derive(Clone, Copy)]
pub struct PlacedBuffer {
    /// Where the first call finds its first element, and how much further on each next one does.
    pub address: u64,
    pub stride: u64,
    pub bytes: u64,
    /// The garbage between the elements and the back border, which may be read.
    pub read_after: u64,
    pub front: u64,
    pub back: u64,
    /// The same address in the first view of the RAM.
    pub near: u64,
    /// Where the host finds it. If that is elsewhere, the agent copies it in and out.
    pub staged: u64,
    /// Where the host finds the elements of each call: those in the buffer, unless they are swapped.
    column: u64,
    column_stride: u64,
    /// Selects its garbage.
    pub noise: u32,
    /// An earlier call of the sequence has filled it.
    pub is_carried_on: bool,
}

/// What decides where one buffer goes.
pub struct Request<'a> {
    pub buffer: &'a Buffer,
    /// Its number within the call.
    pub index: usize,
    pub bytes: u64,
    /// How many calls need elements of their own, and whether they take turns at one address.
    pub calls: u64,
    pub is_swapped: bool,
    /// It is a stencil's, whose copy later calls should be able to use.
    pub is_patched_in: bool,
    /// Chains have more buffers than there are windows.
    pub may_use_window: bool,
    /// What is added to its address for the code under test.
    pub view: u64,
}

impl PlacedBuffer {
    #[inline]
    pub fn new(
        request: &Request,
        placement: Placement,
        layout: &Layout,
        script: &mut Script,
    ) -> Self {
        let &Request { index, bytes, calls, is_swapped, is_patched_in, .. } = request;
        let &Buffer { alignment, read_after, .. } = request.buffer;
        let misalignment = placement.misalignment(index, is_patched_in) * alignment;
        let mut buffer = match Self::in_window(request, placement, misalignment, layout) {
            Some(it) => it.staged_apart(script),
            None => {
                let (readable, unit) = (bytes + read_after, alignment.max(BORDER));
                let (stride, back) = match stride(request.buffer, bytes) {
                    _ if is_swapped || calls == 1 => (0, BORDER),
                    stride if stride - readable <= 2 * BORDER => (stride, stride - readable),
                    stride => (stride, BORDER),
                };
                let total = BORDER + readable + back;
                let room = total + unit - BLOCK + misalignment + (calls - 1) * stride;
                let near = (script.allocate(room) + BORDER).next_multiple_of(unit) + misalignment;
                let it = Self { stride, front: BORDER, back, ..Self::bare(near, request) };
                if request.buffer.is_always_copied() {
                    it.in_blocks().staged_apart(script)
                } else {
                    it
                }
            }
        };
        (buffer.address, buffer.noise) = (buffer.address + request.view, placement.noise);
        (buffer.column, buffer.column_stride) = match is_swapped && calls > 1 {
            true => (script.allocate((calls + 1) * bytes), bytes),
            false => (buffer.staged, buffer.stride),
        };
        buffer
    }

    /// A place that is the same for each call of this shape.
    #[inline]
    fn in_window(
        request: &Request,
        placement: Placement,
        misalignment: u64,
        layout: &Layout,
    ) -> Option<Self> {
        let &Request { buffer, index, bytes, calls, is_swapped, .. } = request;
        let (alignment, readable) = (buffer.alignment, bytes + buffer.read_after);
        // More buffers than windows take turns, stage by stage.
        let skipped = placement.stage as usize * buffer.among.saturating_sub(layout.windows.len());
        let index = if skipped == 0 { index } else { (index + skipped) % buffer.among };
        let window = layout.windows.get(index).filter(|_| request.may_use_window)?;
        // Copying a long buffer is dear, and only a guard or a hole is worth that.
        let is_worth_it = request.is_patched_in || is_swapped || calls == 1 && bytes <= layout.page;
        // At a carry, all windows fall into one entry of QEMU's address cache.
        let inside = match request.is_patched_in && Placement::straddles(placement.stage) {
            true => window.start.next_multiple_of(0x1_0000) + Placement::carry(placement.stage),
            false => window.start + 2 * BORDER,
        };
        let (near, border) = match placement.buffers {
            _ if bytes + overhead(buffer) > window.end - window.start => return None,
            Side::GuardAfter => ((window.end - readable) & !(alignment - 1), BORDER / 2),
            Side::GuardBefore => (window.start.next_multiple_of(alignment), BORDER / 2),
            Side::Misaligned
                if is_worth_it && inside + bytes + 2 * overhead(buffer) <= window.end =>
            {
                (inside.next_multiple_of(alignment) + misalignment, BORDER)
            }
            Side::Misaligned => return None,
        };
        // Borders grow to whole blocks, and end at a guard.
        let start = ((near - border) / BLOCK * BLOCK).max(window.start);
        let end = (near + readable + border).next_multiple_of(BLOCK).min(window.end);
        Some(Self { front: near - start, back: end - near - readable, ..Self::bare(near, request) })
    }

    /// Cuts its borders to whole blocks.
    fn in_blocks(self) -> Self {
        let (start, end) = (self.near - self.front, self.near - self.front + self.total());
        let front = self.near - start.next_multiple_of(BLOCK);
        Self { front, back: self.back - end % BLOCK, ..self }
    }

    /// The same buffer in the next call of a sequence, which finds in it what the last one left.
    pub fn carried_on(self, script: &mut Script) -> Self {
        let apart = self.staged_apart(script);
        Self { column: apart.staged, is_carried_on: true, ..apart }
    }

    #[inline]
    fn staged_apart(self, script: &mut Script) -> Self {
        Self { staged: script.allocate(self.total()) + self.front, ..self }
    }

    #[inline]
    fn bare(near: u64, request: &Request) -> Self {
        let (address, staged, column) = (near, near, near);
        Self {
            address,
            stride: 0,
            bytes: request.bytes,
            read_after: request.buffer.read_after,
            front: 0,
            back: 0,
            near,
            staged,
            column,
            column_stride: 0,
            noise: 0,
            is_carried_on: false,
        }
    }

    /// Code must be written at the very addresses at which QEMU has run it.
    #[inline]
    pub fn copy_in(&self, buffer: &Buffer, script: &mut Script) {
        if self.staged != self.near {
            let to = if buffer.is_executable { self.address } else { self.near };
            script.copy(to - self.front, self.staged - self.front, self.total());
        }
    }

    #[inline]
    pub fn copy_out(&self, script: &mut Script) {
        if self.staged != self.near {
            script.copy(self.staged - self.front, self.near - self.front, self.total());
        }
    }

    #[inline]
    pub fn swap(&self) -> Option<Swap> {
        let &Self { near, column, bytes, .. } = self;
        (column != self.staged && bytes > 0).then_some(Swap { buffer: near, column, bytes })
    }

    #[inline]
    pub fn total(&self) -> u64 {
        self.front + self.bytes + self.read_after + self.back
    }

    /// Calls `visit` with where the host finds what lies around the elements, and what that holds:
    /// the bytes of `read_after`, the back border and the front one.
    #[inline(always)]
    pub fn each_surrounding(
        &self,
        calls: usize,
        piece: &[u8; PIECE],
        mut visit: impl FnMut(Strided, &[u8]),
    ) {
        let (stride, end) = (self.stride as usize, self.staged + self.bytes);
        let count = if stride == 0 { 1 } else { calls };
        let at = |address, len: u64, count| Strided { address, len: len as usize, stride, count };
        with_garbage(at(end, self.read_after, count), piece).for_each(|(all, it)| visit(all, it));
        visit(at(end + self.read_after, self.back, count), &piece[128..][..self.back as usize]);
        let fronts = if self.total() - self.front == self.stride { 1 } else { count };
        let front = at(self.staged - self.front, self.front, fronts);
        visit(front, &piece[128 - self.front as usize..128]);
    }

    /// Where the host finds the elements of one call.
    #[inline]
    pub fn of_call(&self, call: usize) -> u64 {
        self.column + call as u64 * self.column_stride
    }

    /// Where the host finds those of all calls.
    #[inline]
    pub fn elements(&self, calls: usize) -> Strided {
        let (len, stride) = (self.bytes as usize, self.column_stride as usize);
        Strided { address: self.column, len, stride, count: if stride == 0 { 1 } else { calls } }
    }

    /// What [`Self::elements`] of an input hold.
    #[inline]
    pub fn given<'a>(
        &self,
        buffer: &Buffer,
        input: &'a Input,
        encoding: Encoding,
    ) -> Cow<'a, [u8]> {
        let Strided { len, count, .. } = self.elements(input.calls());
        let mut column = Cow::from(&input.bytes(buffer.operand)[..len * count]);
        if !encoding.is_native() {
            encoding.convert(column.to_mut(), buffer.element.size());
        }
        column
    }

    /// Writes the borders, and the elements of an input or else garbage. `placed` are the step's.
    #[inline]
    pub fn fill(
        &self,
        buffer: &Buffer,
        step: PlannedStep,
        placed: &[Self],
        piece: &[u8; PIECE],
        memory: &mut Memory,
    ) {
        let (encoding, calls) = (memory.encoding, step.input.calls());
        self.each_surrounding(calls, piece, |all, poison| all.write(memory, poison));
        if let Some(structure) = &buffer.structure {
            for call in 0..calls {
                let image = memory.bytes_mut(self.of_call(call), structure.size);
                fill_with_garbage(image, piece);
                structure.fill(image, step, placed, call, encoding);
            }
        } else if buffer.role.is_input() {
            self.elements(calls).write(memory, &self.given(buffer, step.input, encoding));
        } else {
            with_garbage(self.elements(calls), piece).for_each(|(all, it)| all.write(memory, it));
        }
        if self.column != self.staged {
            memory.copy(self.staged, self.column, self.bytes as usize);
        }
    }
}

/// An address in the first call of a run, and how much further on it is in each next one.
#[derive(Clone, Copy, Default)]
pub struct Pointer {
    address: u64,
    stride: u64,
}

impl Pointer {
    /// `placed` are the buffers of the step.
    #[inline]
    pub fn to(operand: usize, step: PlannedStep, placed: &[PlacedBuffer]) -> Self {
        let (buffer, offset) = step.plan.locations[operand].expect("the operand lies in memory");
        Self { address: placed[buffer].address + offset as u64, stride: placed[buffer].stride }
    }

    /// Null, unless the argument is an address.
    #[inline]
    pub fn of(argument: &Argument, step: PlannedStep, placed: &[PlacedBuffer]) -> Self {
        let &Argument::Address(operand, ref index) = argument else { return Self::default() };
        let mut pointer = Self::to(operand, step, placed);
        if let Some(index) = index {
            let index = index.count(step.input.dims()).expect("a shape has valid indices");
            let size = step.plan.convention.size(step.input.element(operand));
            pointer.address += (index * size) as u64;
        }
        pointer
    }

    #[inline]
    pub fn in_call(self, call: usize) -> u64 {
        self.address + call as u64 * self.stride
    }
}

/// The bytes that a buffer holds for one call.
#[inline]
pub fn size_of(buffer: &Buffer, step: PlannedStep) -> u64 {
    let count =
        buffer.structure.as_ref().map_or_else(|| step.input.len(buffer.operand), |it| it.size);
    count as u64 * buffer.element_bytes
}

/// How far apart the calls of a run have it. Each finds it as misaligned as the first does, so any
/// can be repeated alone.
#[inline]
pub fn stride(buffer: &Buffer, bytes: u64) -> u64 {
    // A write that leaps the border of an input shows in the next call's.
    let border = if buffer.is_writable() { BORDER } else { BORDER / 2 };
    (bytes + buffer.read_after + border).next_multiple_of(buffer.alignment.max(BORDER))
}

/// An upper bound on what a buffer needs besides its elements.
#[inline]
pub fn overhead(buffer: &Buffer) -> u64 {
    3 * BORDER + 16 * buffer.alignment.max(8) + 2 * BLOCK + buffer.read_after
}

/// What outputs and scratch hold on entry, and what lies in the bytes of `read_after`. It repeats.
#[inline]
fn garbage(piece: &[u8; PIECE]) -> &[u8] {
    &piece[256..]
}

/// Cuts the stretches wherever the garbage repeats.
#[inline]
fn with_garbage(all: Strided, piece: &[u8; PIECE]) -> impl Iterator<Item = (Strided, &[u8])> {
    (0..all.len.div_ceil(garbage(piece).len())).map(move |index| {
        let start = index * garbage(piece).len();
        let len = garbage(piece).len().min(all.len - start);
        (Strided { address: all.address + start as u64, len, ..all }, &garbage(piece)[..len])
    })
}

#[inline]
pub fn fill_with_garbage(bytes: &mut [u8], piece: &[u8; PIECE]) {
    let chunks = bytes.chunks_mut(garbage(piece).len());
    chunks.for_each(|chunk| chunk.copy_from_slice(&garbage(piece)[..chunk.len()]));
}
