//! The call that is being watched.

use std::ptr::{null, null_mut};

use crate::access::Site;
use crate::path::{Path, Run};
use crate::stack::Stack;
use crate::table::{Call, Detail, Event, Reason, Refusal, Region, Section, Table};

const FIRST_KEY: u64 = 1 << 32;

/// Aligned, since a field that lies across two pages can double the tracer's time.
#[repr(align(256))]
pub struct Watch {
    pub table: *mut Table,
    /// Null between calls.
    pub call: *mut Call,
    /// Counts the calls in its upper half.
    pub key: u64,
    /// Whether the instructions under way are under test. QEMU 7.2 can report an access of other
    /// code to the callback of an earlier instruction.
    pub is_inside: bool,
    pub detail: Detail,
    pub regions: *const [Region],
    pub directions: *mut [u64],
    pub path: Path,
    pub stack: Stack,
    /// The special instruction that has made its first access.
    pub under_way: *const Site,
    /// How many more bytes it touches on the chip, if QEMU overstates that.
    pub real_bytes: u64,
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
        is_inside: false,
        detail: Detail::Nothing,
        regions: &[],
        directions: std::ptr::slice_from_raw_parts_mut(null_mut(), 0),
        path: Path::NONE,
        stack: Stack::UNKNOWN,
        under_way: null(),
        real_bytes: 0,
    };

    pub unsafe fn begin(&mut self, table: &mut Table) {
        unsafe { self.end() };
        let index = table.begun;
        table.begun += 1;
        let Some(call) = table.calls.get_mut(index) else { return };
        call.events.start = table.events.len() as u32;
        self.key = self.key.checked_add(FIRST_KEY).unwrap_or(FIRST_KEY);
        self.detail = call.detail;
        self.regions = &table.regions[call.regions.range()];
        self.directions = &mut table.directions[call.directions.range()];
        self.path.begin();
        self.stack.begin(table.red_zone, table.stack_bias, call.stack_pointer);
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

    #[inline(never)]
    pub unsafe fn record(&mut self, event: Event) {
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
