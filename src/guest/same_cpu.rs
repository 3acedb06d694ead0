//! Keeps a worker and its emulator on one CPU while they take turns.
//!
//! Left alone, the kernel wakes each on whichever CPU idles, and every batch crosses between caches.

use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// The CPU that an emulator is bound to. Any failure to bind only costs speed.
#[derive(Clone, Copy, Default)]
pub struct SameCpu(Option<usize>);

impl SameCpu {
    /// Binds the caller and a thread of an emulator to the caller's CPU for one `turn`, which
    /// returns whether the emulator is done. If it is, it sleeps, and can stay bound for the next.
    pub fn during(&mut self, emulator: Pid, turn: impl FnOnce() -> bool) -> bool {
        let cpu = sched_getcpu();
        let Some(allowed) = sched_getaffinity(None).ok().filter(|_| cpu < CpuSet::MAX_CPU) else {
            return turn();
        };
        let mut here = CpuSet::new();
        here.set(cpu);
        let _ = sched_setaffinity(None, &here);
        if self.0.replace(cpu) != Some(cpu) {
            let _ = sched_setaffinity(Some(emulator), &here);
        }
        let is_done = turn();
        let _ = sched_setaffinity(None, &allowed);
        if !is_done {
            let _ = sched_setaffinity(Some(emulator), &allowed);
            self.0 = None;
        }
        is_done
    }
}
