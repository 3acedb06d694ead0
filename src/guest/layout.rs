//! The map of the RAM that host and guest share.

use std::ops::Range;

use super::Poison;
use crate::toolchain::Target;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

/// The agent copies aligned blocks of this many bytes.
pub const BLOCK: u64 = 32;

/// Under qemu-user, all code lies within one MIPS jump region, and all RAM below 0x2aaa_a000,
/// where QEMU 10 puts the stack of a riscv32 or MIPS process.
const USER_AGENT: u64 = 0x1000_0000;
const USER_RAM: Range<u64> = 0x1010_0000..0x2800_0000;
/// Cut to 32 bits, and then extended in either way, an address this far up leads nowhere.
const FAR: u64 = 0x12_8000_0000;
/// An Armv7-M MPU has eight regions, and eight guards enclose seven windows.
const BOARD_WINDOWS: u64 = 7;
const USER_WINDOWS: u64 = 16;
const BOARD_UNBOUND: u64 = 256 * KIB;
/// A Thumb call reaches 16 MiB.
const USER_UNBOUND: u64 = 8 * MIB;

/// Guest addresses. Code never shares a page with data that changes, since QEMU would translate
/// it again after each store.
#[derive(Clone, Debug)]
pub struct Layout {
    pub ram: Range<u64>,
    /// A 64-bit guest sees the RAM a second time, so far above the first. Else it is zero.
    pub far: u64,
    pub page: u64,
    pub agent: Range<u64>,
    pub control: u64,
    /// The record of the run under way.
    pub run: u64,
    /// What registers are filled with.
    pub garbage: u64,
    pub agent_stack: Range<u64>,
    pub signal_stack: u64,
    pub contexts: u64,
    pub script: Range<u64>,
    pub callers: Range<u64>,
    pub code: Range<u64>,
    /// Whether the machine can refuse a write to code and constants.
    pub protects_code: bool,
    /// Where the host leaves code for the agent to copy.
    pub staged_code: u64,
    pub data: Range<u64>,
    /// The first guard, which is large: the symbols that nothing defines lie here.
    pub unbound: Range<u64>,
    /// Between guards. Every call uses them, so the agent copies buffers in and out.
    pub windows: Vec<Range<u64>>,
    /// The stack of the code under test, with a guard below.
    pub stack: Range<u64>,
    /// Rows, unguarded buffers, and whatever the agent copies from or to.
    pub bulk: Range<u64>,
    /// Empty where the machine cannot refuse an access.
    pub guards: Vec<Range<u64>>,
}

impl Layout {
    pub fn new(target: &Target) -> Self {
        let (runner, board) = (&target.runner, target.runner.board.as_ref());
        let (ram, agent) = board.map_or((USER_RAM, USER_AGENT), |board| {
            (board.ram..board.ram + board.usable.min(USER_RAM.end - USER_RAM.start), board.agent)
        });
        let (page, window_count, window_size) = match board {
            Some(_) => (runner.page, BOARD_WINDOWS, 512 * KIB),
            None => (runner.page.max(rustix::param::page_size() as u64), USER_WINDOWS, 4 * MIB),
        };

        let mut end = ram.start;
        let mut take = |size: u64| {
            end += size;
            end - size..end
        };
        let _room_for_an_agent_in_ram = take(128 * KIB);
        let control = take(KIB).start;
        let run = take(31 * KIB - Poison::REGISTER_BYTES).start;
        let garbage = take(Poison::REGISTER_BYTES).start;
        let agent_stack = take(32 * KIB);
        let signal_stack = take(64 * KIB).start;
        let contexts = take(64 * KIB).start;
        let script = take(128 * KIB);
        let callers = take(256 * KIB);
        // The smallest code models reach only 1 MiB.
        let data = take(512 * KIB);
        let code = take(MIB);
        let staged_code = take(MIB).start;
        // An MPU's region must be aligned to its size.
        let free = take(0).end;
        take(free.next_multiple_of(BOARD_UNBOUND) - free);
        let unbound = take(if board.is_some() { BOARD_UNBOUND } else { USER_UNBOUND });
        let mut guards = vec![unbound.clone()];
        let before_guard = |_| {
            let window = take(window_size);
            guards.push(take(page));
            window
        };
        let windows = (0..window_count).map(before_guard).collect();
        let stack = take(256 * KIB);
        if board.is_some_and(|board| board.mpu_regions == 0) {
            guards.clear();
        }
        Self {
            bulk: stack.end..ram.end,
            agent: agent..agent + 64 * KIB,
            far: if board.is_none() && target.isa.word == 8 { FAR } else { 0 },
            protects_code: board.is_none(),
            ram,
            page,
            control,
            run,
            garbage,
            agent_stack,
            signal_stack,
            contexts,
            script,
            callers,
            code,
            staged_code,
            data,
            unbound,
            windows,
            stack,
            guards,
        }
    }

    /// The most that one input's buffers may take. The rest of `bulk` is for borders.
    pub fn input_limit(&self) -> u64 {
        self.bulk.end.saturating_sub(self.bulk.start + 64 * KIB)
    }

    /// The first view of an address, which is the one that the host and the agent use.
    #[inline]
    pub fn near(&self, address: u64) -> u64 {
        address.checked_sub(self.far).filter(|near| self.ram.contains(near)).unwrap_or(address)
    }
}
