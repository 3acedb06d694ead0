//! Keeps a worker and its emulator on one CPU while they take turns.
//!
//! Left alone, the kernel wakes each on whichever CPU idles, and every batch crosses between caches.

use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// Binds the calling thread and a thread of an emulator to the CPU that the caller is on. Both
/// are free again once it is dropped. Any failure only costs speed.
pub struct SameCpu {
    emulator: Pid,
    allowed: CpuSet,
}

impl SameCpu {
    pub fn new(emulator: Pid) -> Option<Self> {
        let cpu = Some(sched_getcpu()).filter(|&cpu| cpu < CpuSet::MAX_CPU)?;
        let both = Self { emulator, allowed: sched_getaffinity(None).ok()? };
        let mut here = CpuSet::new();
        here.set(cpu);
        both.bind(&here);
        Some(both)
    }

    fn bind(&self, cpus: &CpuSet) {
        for thread in [None, Some(self.emulator)] {
            let _ = sched_setaffinity(thread, cpus);
        }
    }
}

impl Drop for SameCpu {
    fn drop(&mut self) {
        self.bind(&self.allowed);
    }
}
