//! The memory that the host shares with the plugin. Both compile this file.
//!
//! The host writes it between scripts and when the plugin asks it a question, and the plugin at other
//! times. All of it is plain numbers, and valid when zero.

/// What the plugin writes to [`Table::installed`].
pub const INSTALLED: u64 = size_of::<Table>() as u64;

/// Pages that nobody touches cost nothing.
#[repr(C)]
pub struct Table {
    pub installed: u64,
    /// Instructions of the agent at which a call is about to begin, and at which it is over.
    pub begins: List<u64, 1024>,
    pub ends: List<u64, 1024>,
    /// The instruction at which the agent of a board is put to sleep until its next script, or zero.
    pub idle: u64,
    /// The emulator's thread that sleeps there.
    pub thread: i32,
    /// Counts the images that the host has unloaded.
    pub image: u64,
    /// The addresses to instrument. Empty while nothing is traced.
    pub code: Region,
    /// Of an instruction within `subset_code`, the first that matches says whether the chip has it.
    pub subset: List<Opcode, 64>,
    pub subset_code: Region,
    /// The first instruction of this script that the chip lacks, or zero.
    pub lacked: u64,
    pub red_zone: u64,
    pub stack_bias: u64,
    /// How many of the calls have begun.
    pub begun: usize,
    /// The addresses of the instructions in a block of code made at run time. While there are any,
    /// the plugin waits for their notes, whose offsets count from the first.
    pub question: List<u64, 1024>,
    pub answer: List<Note, 1024>,
    /// Sorted by address.
    pub sections: List<Section, { 1 << 20 }>,
    pub notes: List<Note, { 1 << 22 }>,
    pub calls: List<Call, { 1 << 16 }>,
    pub regions: List<Region, { 1 << 20 }>,
    /// For each call, two bits for each branch: not taken, and taken.
    pub directions: List<u64, { 1 << 24 }>,
    pub events: List<Event, { 1 << 23 }>,
    pub swapping: Swapping,
}

/// For the runs whose calls take turns at buffers that stay in place.
#[repr(C)]
pub struct Swapping {
    /// The RAM that host and guest share, in which all offsets are. Without any, its size is zero.
    pub ram_descriptor: i32,
    pub ram: Region,
    /// The word in which the agent has the row of the call under way, and the last such row.
    pub row_offset: usize,
    pub last_row: [u8; 8],
    /// Sorted. At least one of these instructions runs after each such call.
    pub points: List<u64, { 1 << 15 }>,
    /// Those of this script, and how many of them are over.
    pub runs: List<SwappedRun, { 1 << 14 }>,
    pub finished: usize,
    pub swaps: List<Swap, { 1 << 19 }>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SwappedRun {
    pub calls_left: usize,
    pub swaps: Slice,
}

/// After each call, the buffer's elements go to the column, and the next call's take their place.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Swap {
    pub buffer: usize,
    pub column: usize,
    pub bytes: usize,
}

#[repr(C)]
pub struct List<T, const N: usize> {
    len: usize,
    items: [T; N],
}

impl<T: Copy, const N: usize> List<T, N> {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Returns the index of the first new item, or None if they do not fit.
    pub fn extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Option<usize> {
        let (start, count) = (self.len, items.len());
        let slots = self.items.get_mut(start..start + count)?;
        slots.iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
        self.len += count;
        Some(start)
    }

    pub fn push(&mut self, item: T) -> Option<usize> {
        self.extend(std::iter::once(item))
    }
}

impl<T, const N: usize> std::ops::Deref for List<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T, const N: usize> std::ops::DerefMut for List<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

/// Some items of a [`List`].
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Slice {
    pub start: u32,
    pub len: u32,
}

impl Slice {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Region {
    pub start: u64,
    pub size: u64,
    pub is_writable: bool,
    /// Of an operand: the call may run code in it.
    pub is_executable: bool,
}

impl Region {
    pub fn holds(&self, address: u64, size: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < self.size && size <= self.size - offset
    }
}

/// Code, constants or data of the code under test.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Section {
    pub region: Region,
    /// Sorted by offset. What has none is neither counted nor checked.
    pub notes: Slice,
    /// The number of its first branch. All copies of a section share it.
    pub first_branch: u32,
    /// The bytes up to its next boundary, which a compiler may read by widening a load.
    pub padding: u32,
}

/// The instructions that have certain bits.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Opcode {
    /// For each of its first bytes, a mask and a value.
    pub masks: [[u8; 2]; 8],
    pub is_lacking: bool,
}

/// What the host knows about an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Note {
    pub offset: u32,
    /// Which conditional branch of its section it is.
    pub branch: u32,
    /// How far it moves the stack pointer.
    pub stack_step: i32,
    /// Where its first access is, from the stack pointer before it, if `reveals_stack`.
    pub stack_offset: i32,
    pub length: u8,
    /// For a conditional branch, how far on the code continues if it is not taken. Else zero.
    pub falls_to: u8,
    /// If it is not taken, QEMU enters its delay slot without executing that.
    pub annuls: bool,
    pub stack_change: StackChange,
    pub reveals_stack: bool,
    /// The alignments that the chip demands, or zero: of the stack pointer, of the first access,
    /// and of each access that is at least as large.
    pub stack_alignment: u8,
    pub first_alignment: u8,
    pub natural_alignment: u8,
    /// Whether only the first `real_bytes` of its accesses happen on the chip.
    pub is_overstated: bool,
    pub real_bytes: u8,
    /// QEMU enters it several times for one execution.
    pub repeats: bool,
    /// A bit for each erratum that it may run into.
    pub errata: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(u8)]
pub enum StackChange {
    /// By `stack_step`.
    #[default]
    Step,
    /// To a value that is not known.
    Lose,
    /// By `stack_step`, and the processor remembers the old value.
    Save,
    SaveAndLose,
    /// To the value that was remembered last.
    Restore,
}

/// How much is recorded of the path and the addresses of a call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(u8)]
pub enum Detail {
    #[default]
    Nothing,
    /// A hash of its events.
    Digest,
    /// The events themselves too.
    Events,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Call {
    pub regions: Slice,
    pub directions: Slice,
    pub stack: Region,
    /// At the first instruction.
    pub stack_pointer: u64,
    /// The lowest address of the caller's frame.
    pub frame_end: u64,
    pub detail: Detail,
    // The plugin writes the rest.
    /// Whether it got to instrumented code. A stencil that is only a dropped jump has no
    /// instructions.
    pub was_seen: bool,
    pub errata: u16,
    pub instructions: u64,
    pub digest: u64,
    pub events: Slice,
    pub refusal: Refusal,
}

/// The first access that a call should not have made. There is none while `size` is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Refusal {
    pub pc: u64,
    pub address: u64,
    pub size: u64,
    pub is_store: bool,
    pub reason: Reason,
    /// The alignment that was needed, or how many bytes below the stack pointer or into the
    /// caller's frame the access reaches.
    pub amount: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(u8)]
pub enum Reason {
    /// Not wholly within anything that the call may touch.
    #[default]
    Outside,
    ReadOnly,
    /// Below the stack pointer and its red zone.
    BelowStack,
    /// In the caller's frame.
    AboveFrame,
    Misaligned,
    /// Through a stack pointer that is misaligned.
    MisalignedStack,
    /// The fetch of an instruction from an operand that is only data.
    NotExecutable,
}

/// A jump or an access.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Event {
    pub pc: u64,
    /// An offset if `place` is a region or [`STACK`], and else an address.
    pub address: u64,
    /// The index of one of the call's regions, or one of the constants below.
    pub place: u32,
    pub size: u16,
    pub is_store: bool,
}

pub const JUMP: u32 = u32::MAX;
/// The offset is from the stack pointer at the first instruction.
pub const STACK: u32 = u32::MAX - 1;
pub const ELSEWHERE: u32 = u32::MAX - 2;
