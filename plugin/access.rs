//! Allows or refuses each access of a call.

use crate::qemu;
use crate::table::{Detail, ELSEWHERE, Event, Note, Reason, Refusal, Region, STACK, Section};
use crate::watch::{Watch, section_before};

/// QEMU reports a vector load in pieces of this many bytes.
const VECTOR_PIECE: u64 = 8;

/// Why an access is refused, with [`Refusal::amount`].
type Refused = Option<(Reason, u64)>;

/// An instruction that may access memory.
pub struct Site {
    pub note: Note,
    pc: u64,
    /// Its last load and its last store: an x86 instruction can do both in turn.
    recent: [Recent; 2],
}

/// An access that the next one is nearly always like.
#[derive(Default)]
struct Recent {
    /// The number of a call and QEMU's description of an access, for which the rest holds.
    key: u64,
    /// Of the region that allowed it: its start, and at how many addresses another one fits.
    start: u64,
    room: u64,
    /// Where its execution began, if it is based on the stack pointer, leaves that alone, and was
    /// allowed. Most such instructions reload a spilt register from one place.
    slot: Option<u64>,
    size: u32,
    /// The bits of an address that must be zero.
    low_bits: u8,
    is_on_stack: bool,
}

impl Site {
    pub fn new(pc: u64, note: Note) -> Self {
        Self { note, pc, recent: Default::default() }
    }

    /// Whether its note says more than that each access must be allowed.
    pub fn is_special(&self) -> bool {
        let Note { reveals_stack, is_overstated, first_alignment, stack_alignment, .. } = self.note;
        reveals_stack || is_overstated || first_alignment > 0 || stack_alignment > 0
    }
}

impl Watch {
    /// Most of the tracer's time is spent here, so all that is rare lies in other functions.
    #[inline(always)]
    pub unsafe fn access<const IS_SPECIAL: bool>(&mut self, site: &mut Site, info: u32, at: u64) {
        let key = self.key | u64::from(info);
        match &site.recent {
            // Any other check has no effect unless it fails.
            _ if IS_SPECIAL && !self.is_inside => {}
            [load, _] if load.key == key => unsafe { self.repeat::<IS_SPECIAL>(site, false, at) },
            [_, store] if store.key == key => unsafe { self.repeat::<IS_SPECIAL>(site, true, at) },
            _ => unsafe { self.renew::<IS_SPECIAL>(site, info, at) },
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn renew<const IS_SPECIAL: bool>(&mut self, site: &mut Site, info: u32, address: u64) {
        if !self.is_inside {
            return;
        }
        let known = site.recent.iter().position(|it| it.key != 0 && it.key as u32 == info);
        let is_store = known.map_or_else(|| qemu::qemu_plugin_mem_is_store(info), |at| at == 1);
        let recent = &mut site.recent[usize::from(is_store)];
        if known.is_none() {
            recent.size = 1 << qemu::qemu_plugin_mem_size_shift(info);
            recent.low_bits = recent.size.min(site.note.natural_alignment.into()).max(1) as u8 - 1;
        }
        (recent.key, recent.room, recent.slot) = (self.key | u64::from(info), 0, None);
        unsafe { self.repeat::<IS_SPECIAL>(site, is_store, address) };
    }

    /// An access of the same kind as a recent one.
    #[inline(always)]
    unsafe fn repeat<const IS_SPECIAL: bool>(&mut self, site: &mut Site, is_store: bool, at: u64) {
        let recent = &site.recent[usize::from(is_store)];
        if !IS_SPECIAL {
            unsafe { self.check(site, is_store, at, recent.size.into()) };
        } else if recent.slot == Some(at) {
            self.under_way = site;
            self.stack.reveal(&site.note, at);
        } else {
            unsafe { self.special_access(site, is_store, at) };
        }
    }

    #[inline(never)]
    unsafe fn special_access(&mut self, site: &mut Site, is_store: bool, address: u64) {
        let mut size = site.recent[usize::from(is_store)].size.into();
        let is_first = !std::ptr::eq(self.under_way, site);
        self.under_way = site;
        if site.note.is_overstated {
            let left = if is_first { site.note.real_bytes.into() } else { self.real_bytes };
            size = left.min(size);
            self.real_bytes = left - size;
        }
        if !is_first {
            unsafe { self.check(site, is_store, address, size) };
            return;
        }
        site.recent[usize::from(is_store)].slot = None;
        if let Some(refused) = self.first_access(&site.note, address) {
            return unsafe { self.examine(site, is_store, address, size, Some(refused)) };
        }
        let note = &site.note;
        let is_slot = note.reveals_stack && !note.changes_stack() && !note.is_overstated;
        if unsafe { self.check(site, is_store, address, size) } && is_slot {
            site.recent[usize::from(is_store)].slot = Some(address);
        }
    }

    /// Learns the stack pointer, and applies the rules that hold for a whole instruction.
    #[inline(always)]
    fn first_access(&mut self, note: &Note, address: u64) -> Refused {
        self.stack.follow(note, address);
        let rule = |reason, value: Option<u64>, alignment: u8| {
            let alignment = u64::from(alignment.max(1));
            (value? & (alignment - 1) != 0).then_some((reason, alignment))
        };
        let of_stack = rule(Reason::MisalignedStack, self.stack.old_pointer, note.stack_alignment);
        of_stack.or(rule(Reason::Misaligned, Some(address), note.first_alignment))
    }

    /// Returns whether the access was allowed for the same reason as the one before.
    #[inline(always)]
    unsafe fn check(&mut self, site: &mut Site, is_store: bool, address: u64, size: u64) -> bool {
        let (recent, stack) = (&site.recent[usize::from(is_store)], &self.stack);
        let is_as_before = address as u8 & recent.low_bits == 0
            && address.wrapping_sub(recent.start) < recent.room
            && (!recent.is_on_stack || stack.depth_of(&site.note, address) <= stack.red_zone);
        if !is_as_before {
            unsafe { self.examine(site, is_store, address, size, None) };
        }
        is_as_before
    }

    #[cold]
    #[inline(never)]
    unsafe fn examine(
        &mut self,
        site: &mut Site,
        is_store: bool,
        address: u64,
        size: u64,
        refused: Refused,
    ) {
        if size == 0 || !self.is_inside {
            return;
        }
        let (pc, recent) = (site.pc, &mut site.recent[usize::from(is_store)]);
        let alignment = u64::from(recent.low_bits) + 1;
        let misaligned =
            (address as u8 & recent.low_bits != 0).then_some((Reason::Misaligned, alignment));
        let (place, origin, allowed) = unsafe { self.locate(&site.note, is_store, address, size) };
        let call = unsafe { &mut *self.call };
        if let Some((reason, amount)) = misaligned.or(refused).or(allowed.err())
            && call.refusal.size == 0
        {
            call.refusal = Refusal { pc, address, size, is_store, reason, amount };
        }
        if self.detail == Detail::Nothing {
            let room = |it: Region| (it.size + 1).saturating_sub(recent.size.into());
            (recent.start, recent.room) = allowed.map_or((0, 0), |it| (it.start, room(it)));
            recent.is_on_stack = place == STACK;
        } else {
            let address = address.wrapping_sub(origin);
            unsafe { self.record(Event { pc, address, place, size: size as u16, is_store }) };
        }
    }

    /// The place of an access, where offsets in that place start, and the region that allows it.
    unsafe fn locate(
        &self,
        note: &Note,
        is_store: bool,
        address: u64,
        size: u64,
    ) -> (u32, u64, Result<Region, (Reason, u64)>) {
        let (table, call, regions) = unsafe { (&*self.table, &*self.call, &*self.regions) };
        let allows = |it: &Region| it.holds(address, size) && (it.is_writable || !is_store);
        // Operands may overlap, and the same access must always get the same place.
        if let Some(index) = regions.iter().position(allows) {
            return (index as u32, regions[index].start, Ok(regions[index]));
        }
        let is_read_only = |it: &Region| it.holds(address, size);
        if regions.iter().any(is_read_only) {
            return (ELSEWHERE, 0, Err((Reason::ReadOnly, 0)));
        }
        if call.stack.holds(address, size) {
            let below = self.stack.depth_of(note, address);
            let allowed = match (address + size).saturating_sub(call.frame_end) {
                _ if below > self.stack.red_zone => Err((Reason::BelowStack, below)),
                0 => Ok(Region { size: call.frame_end - call.stack.start, ..call.stack }),
                above => Err((Reason::AboveFrame, above)),
            };
            return (STACK, call.stack_pointer.wrapping_add(self.stack.bias), allowed);
        }
        let is_padding = |Section { region, padding, .. }: &Section| {
            let padded = Region { size: region.size + u64::from(*padding), ..*region };
            let is_widened = size >= VECTOR_PIECE || region.holds(address, 1);
            is_widened && !is_store && padded.holds(address, size)
        };
        let allowed = match section_before(&table.sections, address) {
            Some(section) if allows(&section.region) || is_padding(section) => Ok(section.region),
            Some(section) if is_read_only(&section.region) => Err((Reason::ReadOnly, 0)),
            _ => Err((Reason::Outside, 0)),
        };
        (ELSEWHERE, 0, allowed)
    }
}
