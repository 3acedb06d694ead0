//! Follows one call: its path, its stack pointer and its accesses.

use std::ptr::{null, null_mut};

use crate::qemu;
use crate::table::{
    Call, Detail, ELSEWHERE, Event, JUMP, Note, Reason, Refusal, Region, STACK, Section,
    StackChange, Table,
};

/// QEMU reports a vector load in pieces of this many bytes.
const VECTOR_PIECE: u64 = 8;
const FIRST_KEY: u64 = 1 << 32;

/// Why an access is refused, with [`Refusal::amount`].
type Refused = Option<(Reason, u64)>;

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

/// An instruction that may access memory.
pub struct Site {
    pub note: Note,
    pc: u64,
    /// The number of a call and QEMU's description of an access, for which the rest holds.
    key: u64,
    size: u64,
    is_store: bool,
    /// The bits of an address that must be zero.
    low_bits: u64,
    /// Where its last access was allowed. The next one is nearly always there too.
    allowed: Region,
    is_on_stack: bool,
    /// Where its last execution began, if it is based on the stack pointer, leaves that alone, and
    /// was allowed. Most such instructions reload a spilt register from one place.
    slot: Option<u64>,
}

impl Site {
    pub fn new(pc: u64, note: Note) -> Self {
        let (allowed, is_store, is_on_stack, slot) = Default::default();
        Self { note, pc, key: 0, size: 0, is_store, low_bits: 0, allowed, is_on_stack, slot }
    }

    /// Whether its note says more than that each access must be allowed.
    pub fn is_special(&self) -> bool {
        let Note { reveals_stack, is_overstated, first_alignment, stack_alignment, .. } = self.note;
        reveals_stack || is_overstated || first_alignment > 0 || stack_alignment > 0
    }
}

/// Aligned, since a field that lies across two pages can double the tracer's time.
#[repr(align(256))]
pub struct Watch {
    table: *mut Table,
    /// Null between calls.
    call: *mut Call,
    /// Counts the calls in its upper half.
    key: u64,
    red_zone: u64,
    stack_bias: u64,
    /// Whether the instructions under way are under test. QEMU 7.2 can report an access of other
    /// code to the callback of an earlier instruction.
    is_inside: bool,
    detail: Detail,
    regions: *const [Region],
    directions: *mut [u64],
    /// The last run, if it alone says what the next three fields hold. They may then be out of date.
    previous: *const Run,
    /// The last instruction of the last run, and the address after it.
    last: u64,
    end: u64,
    /// A branch whose direction the next run shows.
    branch: Option<Branch>,
    /// The special instruction that has made its first access.
    under_way: *const Site,
    /// How many more bytes it touches on the chip, if QEMU overstates that.
    real_bytes: u64,
    /// With its bias added. QEMU 7.2 shows no registers, so it is lost whenever the code computes
    /// it, until an access is based on it.
    stack_pointer: Option<u64>,
    /// Its value before the special instruction that is under way.
    old_stack_pointer: Option<u64>,
    saved_stack_pointers: Vec<Option<u64>>,
}

impl Note {
    pub fn changes_stack(&self) -> bool {
        self.stack_change != StackChange::Step || self.stack_step != 0
    }
}

/// The last section that starts at or before the address.
pub fn section_before(sections: &[Section], address: u64) -> Option<&Section> {
    sections[..sections.partition_point(|section| section.region.start <= address)].last()
}

impl Watch {
    pub const IDLE: Self = Self {
        table: null_mut(),
        call: null_mut(),
        key: FIRST_KEY,
        red_zone: 0,
        stack_bias: 0,
        is_inside: false,
        detail: Detail::Nothing,
        regions: &[],
        directions: std::ptr::slice_from_raw_parts_mut(null_mut(), 0),
        previous: null(),
        last: 0,
        end: 0,
        branch: None,
        under_way: null(),
        real_bytes: 0,
        stack_pointer: None,
        old_stack_pointer: None,
        saved_stack_pointers: Vec::new(),
    };

    pub unsafe fn begin(&mut self, table: &mut Table) {
        unsafe { self.end() };
        let index = table.begun;
        table.begun += 1;
        let Some(call) = table.calls.get_mut(index) else { return };
        call.events.start = table.events.len() as u32;
        self.key = self.key.checked_add(FIRST_KEY).unwrap_or(FIRST_KEY);
        (self.detail, self.red_zone, self.stack_bias) =
            (call.detail, table.red_zone, table.stack_bias);
        self.regions = &table.regions[call.regions.range()];
        self.directions = &mut table.directions[call.directions.range()];
        (self.last, self.end) = (0, 0);
        self.stack_pointer = Some(call.stack_pointer.wrapping_add(table.stack_bias));
        self.saved_stack_pointers.clear();
        self.call = call;
        self.table = table;
    }

    pub unsafe fn end(&mut self) {
        unsafe { self.enter(&mut Run::default()) };
        self.call = null_mut();
    }

    /// The operand of the call under way that holds this address.
    pub unsafe fn operand_at(&self, address: u64) -> Option<&Region> {
        let regions = unsafe { self.call.as_ref().map(|_| &*self.regions) }?;
        regions.iter().filter(|it| it.holds(address, 1)).max_by_key(|it| it.is_executable)
    }

    pub unsafe fn refuse_to_run(&mut self, pc: u64) {
        unsafe { self.enter(&mut Run::default()) };
        if let Some(call) = unsafe { self.call.as_mut() }.filter(|call| call.refusal.size == 0) {
            let reason = Reason::NotExecutable;
            call.refusal = Refusal { pc, address: pc, size: 1, reason, ..Refusal::default() };
        }
    }

    /// A loop takes the same few steps from run to run, and only the first time tells anything new.
    #[inline(always)]
    pub unsafe fn enter(&mut self, run: &mut Run) {
        if run.key == self.key && run.has_followed.contains(&self.previous.addr()) {
            unsafe { (*self.call).instructions += run.instructions };
            (self.previous, self.under_way) = (run, null());
        } else {
            unsafe { self.take_new_step(run) };
        }
    }

    /// Afterwards nothing points at a run.
    pub unsafe fn settle(&mut self) {
        if let Some(run) = unsafe { std::mem::replace(&mut self.previous, null()).as_ref() } {
            (self.last, self.end, self.branch) = (run.last, run.end, run.branch);
        }
    }

    #[inline(never)]
    unsafe fn take_new_step(&mut self, run: &mut Run) {
        let previous = self.previous.addr();
        unsafe { self.settle() };
        let Some(call) = (unsafe { self.call.as_mut() }) else { return };
        let mut from = self.last;
        if let Some(branch) = &self.branch {
            from = branch.pc;
            if run.start != branch.next || run.start == branch.falls_to {
                let is_taken = run.start != branch.falls_to;
                call.instructions -=
                    u64::from(branch.annuls && !is_taken && self.last == branch.next);
                let bit = 2 * branch.number + usize::from(is_taken);
                if let Some(word) = unsafe { &mut *self.directions }.get_mut(bit / 64) {
                    *word |= 1 << (bit % 64);
                }
                self.branch = None;
            }
        }
        if run.branch.is_some() {
            self.branch = run.branch;
        }
        if self.detail != Detail::Nothing && self.is_inside && run.start != self.end {
            let jump =
                Event { pc: from, address: run.start, place: JUMP, size: 0, is_store: false };
            unsafe { self.record(jump) };
        }
        if !(run.repeats && run.start == self.last) {
            call.instructions += run.instructions;
        }
        call.was_seen |= run.start != 0;
        call.errata |= run.errata;
        (self.last, self.end) = (run.last, run.end);
        self.is_inside = run.instructions > 0;
        self.under_way = null();

        let has_no_delay = self.branch.is_none_or(|it| it.pc == run.last && it.next == it.falls_to);
        if self.detail == Detail::Nothing && self.is_inside && !run.repeats && has_no_delay {
            if previous != 0 {
                let other = if run.key == self.key { run.has_followed[0] } else { previous };
                (run.key, run.has_followed) = (self.key, [previous, other]);
            }
            self.previous = run;
        }
    }

    #[inline(never)]
    pub fn change_stack(&mut self, note: &Note) {
        let stepped = self.stack_pointer.map(|it| it.wrapping_add_signed(note.stack_step.into()));
        if matches!(note.stack_change, StackChange::Save | StackChange::SaveAndLose) {
            self.saved_stack_pointers.push(self.stack_pointer);
        }
        self.stack_pointer = match note.stack_change {
            StackChange::Step | StackChange::Save => stepped,
            StackChange::Lose | StackChange::SaveAndLose => None,
            StackChange::Restore => self.saved_stack_pointers.pop().flatten(),
        };
    }

    /// Most of the tracer's time is spent here, so all that is rare lies in other functions.
    #[inline(always)]
    pub unsafe fn access<const IS_SPECIAL: bool>(
        &mut self,
        site: &mut Site,
        info: u32,
        address: u64,
    ) {
        if !self.is_inside {
            return;
        }
        if site.key != self.key | u64::from(info) {
            unsafe { self.renew::<IS_SPECIAL>(site, info, address) };
        } else if !IS_SPECIAL {
            unsafe { self.check(site, address, site.size) };
        } else if site.slot == Some(address) {
            self.under_way = site;
            self.reveal_stack(&site.note, address);
        } else {
            unsafe { self.special_access(site, address) };
        }
    }

    #[inline(never)]
    unsafe fn special_access(&mut self, site: &mut Site, address: u64) {
        let (mut size, is_first) = (site.size, !std::ptr::eq(self.under_way, site));
        self.under_way = site;
        if site.note.is_overstated {
            let left = if is_first { site.note.real_bytes.into() } else { self.real_bytes };
            size = size.min(left);
            self.real_bytes = left - size;
        }
        if !is_first {
            unsafe { self.check(site, address, size) };
            return;
        }
        site.slot = None;
        if let Some(refused) = self.first_access(&site.note, address) {
            return unsafe { self.examine(site, address, size, Some(refused)) };
        }
        let note = &site.note;
        let is_slot = note.reveals_stack && !note.changes_stack() && !note.is_overstated;
        if unsafe { self.check(site, address, size) } && is_slot {
            site.slot = Some(address);
        }
    }

    /// Returns whether the access was allowed for the same reason as the one before.
    #[inline(always)]
    unsafe fn check(&mut self, site: &mut Site, address: u64, size: u64) -> bool {
        let is_as_before = address & site.low_bits == 0
            && site.allowed.holds(address, size)
            && (!site.is_on_stack || self.below_stack(site, address) <= self.red_zone);
        if !is_as_before {
            unsafe { self.examine(site, address, size, None) };
        }
        is_as_before
    }

    #[cold]
    #[inline(never)]
    unsafe fn renew<const IS_SPECIAL: bool>(&mut self, site: &mut Site, info: u32, address: u64) {
        if site.key == 0 || site.key as u32 != info {
            site.size = 1 << qemu::qemu_plugin_mem_size_shift(info);
            site.is_store = qemu::qemu_plugin_mem_is_store(info);
            site.low_bits = site.size.min(site.note.natural_alignment.into()).max(1) - 1;
        }
        (site.key, site.allowed.size, site.slot) = (self.key | u64::from(info), 0, None);
        unsafe { self.access::<IS_SPECIAL>(site, info, address) };
    }

    #[cold]
    #[inline(never)]
    unsafe fn examine(&mut self, site: &mut Site, address: u64, size: u64, refused: Refused) {
        if size == 0 {
            return;
        }
        let misaligned =
            (address & site.low_bits != 0).then_some((Reason::Misaligned, site.low_bits + 1));
        let (place, origin, allowed) = unsafe { self.locate(site, address, size) };
        let (pc, is_store, call) = (site.pc, site.is_store, unsafe { &mut *self.call });
        if let Some((reason, amount)) = misaligned.or(refused).or(allowed.err())
            && call.refusal.size == 0
        {
            call.refusal = Refusal { pc, address, size, is_store, reason, amount };
        }
        if self.detail == Detail::Nothing {
            (site.allowed.start, site.allowed.size) =
                allowed.map_or((0, 0), |it| (it.start, it.size));
            site.is_on_stack = place == STACK;
        } else {
            let address = address.wrapping_sub(origin);
            unsafe { self.record(Event { pc, address, place, size: size as u16, is_store }) };
        }
    }

    /// How far an access lies below the stack pointer.
    #[inline(always)]
    fn below_stack(&self, site: &Site, address: u64) -> u64 {
        // A push writes below the old stack pointer, and a pop reads below the new one.
        let old = if site.note.reveals_stack { self.old_stack_pointer } else { None };
        let lowest = self.stack_pointer.map(|new| old.map_or(new, |old| old.min(new)));
        lowest.map_or(0, |lowest| lowest.saturating_sub(address))
    }

    #[inline(always)]
    fn reveal_stack(&mut self, note: &Note, address: u64) {
        let base = address.wrapping_add_signed(-i64::from(note.stack_offset));
        let pointer = Some(base.wrapping_add(self.stack_bias));
        (self.stack_pointer, self.old_stack_pointer) = (pointer, pointer);
    }

    /// Learns the stack pointer, and applies the rules that hold for a whole instruction.
    #[inline(always)]
    fn first_access(&mut self, note: &Note, address: u64) -> Refused {
        self.old_stack_pointer = self.stack_pointer;
        if note.reveals_stack {
            self.reveal_stack(note, address);
            if note.changes_stack() {
                self.change_stack(note);
            }
        }
        let rule = |reason, value: Option<u64>, alignment: u8| {
            let alignment = u64::from(alignment.max(1));
            (value? & (alignment - 1) != 0).then_some((reason, alignment))
        };
        rule(Reason::MisalignedStack, self.old_stack_pointer, note.stack_alignment).or(rule(
            Reason::Misaligned,
            Some(address),
            note.first_alignment,
        ))
    }

    /// The place of an access, where offsets in that place start, and the region that allows it.
    unsafe fn locate(
        &self,
        site: &Site,
        address: u64,
        size: u64,
    ) -> (u32, u64, Result<Region, (Reason, u64)>) {
        let (table, call, regions) = unsafe { (&*self.table, &*self.call, &*self.regions) };
        let allows = |it: &Region| it.holds(address, size) && (it.is_writable || !site.is_store);
        // Operands may overlap, and the same access must always get the same place.
        if let Some(index) = regions.iter().position(allows) {
            return (index as u32, regions[index].start, Ok(regions[index]));
        }
        let is_read_only = |it: &Region| it.holds(address, size);
        if regions.iter().any(is_read_only) {
            return (ELSEWHERE, 0, Err((Reason::ReadOnly, 0)));
        }
        if call.stack.holds(address, size) {
            let below = self.below_stack(site, address);
            let allowed = match (address + size).saturating_sub(call.frame_end) {
                _ if below > self.red_zone => Err((Reason::BelowStack, below)),
                0 => Ok(Region { size: call.frame_end - call.stack.start, ..call.stack }),
                above => Err((Reason::AboveFrame, above)),
            };
            return (STACK, call.stack_pointer.wrapping_add(self.stack_bias), allowed);
        }
        let is_padding = |Section { region, padding, .. }: &Section| {
            let padded = Region { size: region.size + u64::from(*padding), ..*region };
            let is_widened = size >= VECTOR_PIECE || region.holds(address, 1);
            is_widened && !site.is_store && padded.holds(address, size)
        };
        let allowed = match section_before(&table.sections, address) {
            Some(section) if allows(&section.region) || is_padding(section) => Ok(section.region),
            Some(section) if is_read_only(&section.region) => Err((Reason::ReadOnly, 0)),
            _ => Err((Reason::Outside, 0)),
        };
        (ELSEWHERE, 0, allowed)
    }

    #[inline(never)]
    unsafe fn record(&mut self, event: Event) {
        let (table, call) = unsafe { (&mut *self.table, &mut *self.call) };
        for word in [event.pc, event.address, u64::from(event.place) << 16 | u64::from(event.size)]
        {
            call.digest = (call.digest ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            call.digest ^= call.digest >> 29;
        }
        if self.detail == Detail::Events && table.events.push(event).is_some() {
            call.events.len += 1;
        }
    }
}
