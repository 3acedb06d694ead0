//! An emulator process that cannot outlive this one, and uses no CPU while it idles.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};

use super::same_cpu::SameCpu;

/// The descriptor on which the emulator finds the shared RAM.
pub const RAM_FD: RawFd = 3;

pub struct Process {
    child: Child,
    stderr: File,
    /// The thread that runs the guest, if that is not the first.
    pub guest_thread: Option<Pid>,
    same_cpu: SameCpu,
}

/// How an emulator ended.
#[derive(Debug)]
pub struct Death {
    pub description: String,
    /// Another program killed it, so the code under test is not to blame.
    pub from_outside: bool,
}

/// The kernel sends the parent-death signal when the *thread* that forked ends, so one thread,
/// which never does, starts every emulator.
fn spawn_from_lasting_thread(command: Command) -> io::Result<Child> {
    type Request = (Command, Sender<io::Result<Child>>);
    static SPAWNER: LazyLock<Sender<Request>> = LazyLock::new(|| {
        let (sender, requests) = channel::<Request>();
        std::thread::spawn(move || {
            for (mut command, reply) in requests {
                let _ = reply.send(command.spawn());
            }
        });
        sender
    });
    let (reply, child) = channel();
    SPAWNER.send((command, reply)).map_err(io::Error::other)?;
    child.recv().map_err(io::Error::other)?
}

impl Process {
    pub fn spawn(mut command: Command, ram: &File) -> io::Result<Self> {
        let stderr = super::memory::anonymous_file()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone()?);
        // In a group of its own, a shell's `fg` does not wake it.
        command.process_group(0);
        let (ram, parent) = (ram.as_raw_fd(), process::getpid());
        // SAFETY: the closure makes only async-signal-safe calls.
        unsafe {
            command.pre_exec(move || {
                process::set_parent_process_death_signal(Some(Signal::KILL))?;
                process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
                let failed = process::getppid() != Some(parent)
                    || libc::dup2(ram, RAM_FD) != RAM_FD
                    || libc::fcntl(RAM_FD, libc::F_SETFD, 0) != 0;
                if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
            });
        }
        let child = spawn_from_lasting_thread(command)?;
        Ok(Self { child, stderr, guest_thread: None, same_cpu: SameCpu::default() })
    }

    /// Wakes an agent that is blocked on its standard input, and waits as [`Self::await_ring`] does.
    pub fn ring(&mut self, timeout: Duration) -> bool {
        let (thread, mut same_cpu) = (self.guest_thread.unwrap_or(self.pid()), self.same_cpu);
        let rang = same_cpu.during(thread, || {
            // A closed pipe means that the emulator died, which the wait for its reply finds.
            let _ = self.child.stdin.as_mut().expect("piped").write_all(&[0]);
            self.await_ring(timeout)
        });
        self.same_cpu = same_cpu;
        rang
    }

    /// Waits until the agent rings back, for at most `timeout`.
    pub fn await_ring(&mut self, timeout: Duration) -> bool {
        let stdout = self.child.stdout.as_mut().expect("piped");
        let limit = Timespec::try_from(timeout).ok();
        let ready = poll(&mut [PollFd::new(stdout, PollFlags::IN)], limit.as_ref()) == Ok(1);
        let rang = ready && matches!(stdout.read(&mut [0; 64]), Ok(1..));
        if ready && !rang {
            // The pipe closes a moment before a dying emulator can be reaped.
            std::thread::sleep(timeout);
        }
        rang
    }

    pub fn resume(&self) {
        self.signal(Signal::CONT);
    }

    /// Returns once the emulator stands still, so that all it wrote is visible.
    pub fn suspend(&self) {
        self.signal(Signal::STOP);
        // NOWAIT leaves the reaping to `Child`.
        let states = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| process::waitid(WaitId::Pid(self.pid()), states));
    }

    /// Unlike the time on the wall, it does not grow while the host is busy or asleep.
    pub fn cpu_time(&self) -> Duration {
        let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
        // SAFETY: both pointers are valid.
        unsafe {
            if libc::clock_getcpuclockid(self.child.id() as _, &mut clock) == 0 {
                libc::clock_gettime(clock, &mut time);
            }
        }
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    pub fn death(&mut self) -> Option<Death> {
        let status = self.child.try_wait().ok()??;
        let mut said = vec![];
        let _ = self.stderr.rewind().and_then(|()| self.stderr.read_to_end(&mut said));
        let said = String::from_utf8_lossy(&said);
        let kills = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP].map(Signal::as_raw);
        Some(Death {
            from_outside: status.signal().is_some_and(|signal| kills.contains(&signal))
                || said.contains("terminating on signal"),
            description: std::iter::once(status.to_string().as_str())
                .chain(said.lines().take(4))
                .collect::<Vec<_>>()
                .join("; "),
        })
    }

    /// Ends the emulator, and whatever a wrapper script started for it.
    pub fn kill(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }

    /// The group is the child's own, and the child has not been reaped.
    fn signal(&self, signal: Signal) {
        let _ = process::kill_process_group(self.pid(), signal);
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
