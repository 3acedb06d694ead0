//! Keeps a worker and its emulator on one CPU while they take turns.
//!
//! Left alone, the kernel wakes each on whichever CPU idles, and every batch crosses between caches.

use libc::{cpu_set_t, pid_t};

/// Binds the calling thread and an emulator's main thread to the CPU that the caller is on. Both
/// are free again once it is dropped. Any failure only costs speed.
pub struct Together {
    emulator: pid_t,
    allowed: cpu_set_t,
}

impl Together {
    pub fn new(emulator: pid_t) -> Option<Self> {
        // SAFETY: all zeros is an empty set, and the CPU's number is checked against its size.
        let (allowed, here) = unsafe {
            let (mut allowed, mut here): (cpu_set_t, cpu_set_t) = std::mem::zeroed();
            let cpu = usize::try_from(libc::sched_getcpu()).ok()?;
            if cpu >= libc::CPU_SETSIZE as usize
                || libc::sched_getaffinity(0, size_of::<cpu_set_t>(), &mut allowed) != 0
            {
                return None;
            }
            libc::CPU_SET(cpu, &mut here);
            (allowed, here)
        };
        let together = Self { emulator, allowed };
        together.bind(&here);
        Some(together)
    }

    fn bind(&self, cpus: &cpu_set_t) {
        for thread in [0, self.emulator] {
            // SAFETY: the set is valid, and the emulator is a child that has not been reaped.
            unsafe { libc::sched_setaffinity(thread, size_of::<cpu_set_t>(), cpus) };
        }
    }
}

impl Drop for Together {
    fn drop(&mut self) {
        self.bind(&self.allowed);
    }
}
