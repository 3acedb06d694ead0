//! Follows one call: its path, its stack pointer and its accesses.

use std::ptr::{null, null_mut};

use crate::qemu;
use crate::table::{
    Call, Detail, ELSEWHERE, Event, JUMP, Note, Reason, Refusal, Region, STACK, Section,
    StackChange, Table,
};

/// QEMU reports a vector load in pieces of this many bytes.
const VECTOR_PIECE: u64 = 8;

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
    /// Whether its note says more than that each access must be allowed.
    is_special: bool,
    /// QEMU's description of its last access, and what that means.
    info: u32,
    size: u64,
    is_store: bool,
    /// The region that its last access was in.
    region: usize,
}

impl Site {
    pub fn new(pc: u64, note: Note) -> Self {
        let is_special = note.reveals_stack
            || note.is_overstated
            || note.first_alignment > 0
            || note.stack_alignment > 0;
        Self { note, pc, is_special, info: u32::MAX, size: 0, is_store: false, region: 0 }
    }
}

pub struct Watch {
    table: *mut Table,
    /// Null between calls.
    call: *mut Call,
    /// Whether the instructions under way are under test. QEMU 7.2 can report an access of other
    /// code to the callback of an earlier instruction.
    is_inside: bool,
    detail: Detail,
    regions: *const [Region],
    directions: *mut [u64],
    /// The last instruction of the last run, and the address after it.
    last: u64,
    end: u64,
    /// A branch whose direction the next run shows.
    branch: Option<Branch>,
    /// The special instruction that has made its first access.
    under_way: *const Site,
    /// With its bias added. QEMU 7.2 shows no registers, so it is lost whenever the code computes
    /// it, until an access is based on it.
    stack_pointer: Option<u64>,
    /// Its value before the special instruction that is under way.
    old_stack_pointer: Option<u64>,
    saved_stack_pointers: Vec<Option<u64>>,
}

/// The last section that starts at or before the address.
pub fn section_before(sections: &[Section], address: u64) -> Option<&Section> {
    sections[..sections.partition_point(|section| section.region.start <= address)].last()
}

impl Watch {
    pub const IDLE: Self = Self {
        table: null_mut(),
        call: null_mut(),
        is_inside: false,
        detail: Detail::Nothing,
        regions: &[],
        directions: std::ptr::slice_from_raw_parts_mut(null_mut(), 0),
        last: 0,
        end: 0,
        branch: None,
        under_way: null(),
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
        self.detail = call.detail;
        self.regions = &table.regions[call.regions.range()];
        self.directions = &mut table.directions[call.directions.range()];
        (self.last, self.end) = (0, 0);
        self.stack_pointer = Some(call.stack_pointer.wrapping_add(table.stack_bias));
        self.saved_stack_pointers.clear();
        self.call = call;
        self.table = table;
    }

    pub unsafe fn end(&mut self) {
        unsafe { self.enter(&Run::default()) };
        self.call = null_mut();
    }

    #[inline(always)]
    pub unsafe fn enter(&mut self, run: &Run) {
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
    }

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

    #[inline(always)]
    pub unsafe fn access(&mut self, site: *mut Site, info: u32, address: u64) {
        if !self.is_inside {
            return;
        }
        let site = unsafe { &mut *site };
        let region = unsafe { &*self.regions }.get(site.region);
        let is_as_before = info == site.info
            && !site.is_special
            && self.detail == Detail::Nothing
            && address & (site.natural_alignment() - 1) == 0
            && region.is_some_and(|it| {
                it.holds(address, site.size) && (it.is_writable || !site.is_store)
            });
        if !is_as_before {
            unsafe { self.examine(site, info, address) };
        }
    }

    #[inline(never)]
    unsafe fn examine(&mut self, site: &mut Site, info: u32, address: u64) {
        if info != site.info {
            site.info = info;
            site.size = 1 << qemu::qemu_plugin_mem_size_shift(info);
            site.is_store = qemu::qemu_plugin_mem_is_store(info);
        }
        let (mut size, mut misalignment) = (site.size, None);
        if site.is_special {
            let is_first = !std::ptr::eq(self.under_way, site);
            self.under_way = site;
            if site.note.is_overstated {
                size = if is_first { size.min(site.note.real_bytes.into()) } else { 0 };
            }
            if is_first {
                misalignment = unsafe { self.first_access(&site.note, address) };
            }
        }
        if size == 0 {
            return;
        }
        let natural = site.natural_alignment();
        if address & (natural - 1) != 0 {
            misalignment = Some((Reason::Misaligned, natural));
        }
        let (place, origin, refused) = unsafe { self.locate(site, address, size) };
        let (pc, is_store, call) = (site.pc, site.is_store, unsafe { &mut *self.call });
        if let Some((reason, amount)) = misalignment.or(refused)
            && call.refusal.size == 0
        {
            call.refusal = Refusal { pc, address, size, is_store, reason, amount };
        }
        if self.detail != Detail::Nothing {
            let address = address.wrapping_sub(origin);
            unsafe { self.record(Event { pc, address, place, size: size as u16, is_store }) };
        }
    }

    /// Learns the stack pointer, and applies the rules that hold for a whole instruction.
    unsafe fn first_access(&mut self, note: &Note, address: u64) -> Option<(Reason, u64)> {
        if note.reveals_stack {
            let base = address.wrapping_add_signed(-i64::from(note.stack_offset));
            self.stack_pointer = Some(base.wrapping_add(unsafe { (*self.table).stack_bias }));
        }
        self.old_stack_pointer = self.stack_pointer;
        if note.reveals_stack {
            self.change_stack(note);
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

    /// The place of an access, where offsets in that place start, and what is wrong with it.
    unsafe fn locate(
        &self,
        site: &mut Site,
        address: u64,
        size: u64,
    ) -> (u32, u64, Option<(Reason, u64)>) {
        let (table, call, regions) = unsafe { (&*self.table, &*self.call, &*self.regions) };
        let allows = |it: &Region| it.holds(address, size) && (it.is_writable || !site.is_store);
        // Operands may overlap, and the same access must always get the same place.
        if let Some(index) = regions.iter().position(allows) {
            site.region = index;
            return (index as u32, regions[index].start, None);
        }
        let is_read_only = |it: &Region| it.holds(address, size);
        if regions.iter().any(is_read_only) {
            return (ELSEWHERE, 0, Some((Reason::ReadOnly, 0)));
        }
        if call.stack.holds(address, size) {
            // A push writes below the old stack pointer, and a pop reads below the new one.
            let old = if site.note.reveals_stack { self.old_stack_pointer } else { None };
            let lowest = self.stack_pointer.map(|new| old.map_or(new, |old| old.min(new)));
            let below = lowest.map_or(0, |lowest| lowest.saturating_sub(address));
            let above = (address + size).saturating_sub(call.frame_end);
            let refused = (below > table.red_zone).then_some((Reason::BelowStack, below));
            let refused = refused.or((above > 0).then_some((Reason::AboveFrame, above)));
            return (STACK, call.stack_pointer.wrapping_add(table.stack_bias), refused);
        }
        let is_padding = |Section { region, padding, .. }: &Section| {
            let padded = Region { size: region.size + u64::from(*padding), ..*region };
            let is_widened = size >= VECTOR_PIECE || region.holds(address, 1);
            is_widened && !site.is_store && padded.holds(address, size)
        };
        let refused = match section_before(&table.sections, address) {
            Some(section) if allows(&section.region) || is_padding(section) => None,
            Some(section) if is_read_only(&section.region) => Some((Reason::ReadOnly, 0)),
            _ => Some((Reason::Outside, 0)),
        };
        (ELSEWHERE, 0, refused)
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

impl Site {
    fn natural_alignment(&self) -> u64 {
        self.size.min(self.note.natural_alignment.into()).max(1)
    }
}
