//! One running emulator with the agent in it.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::process::{Death, Process, RAM_FD};
use super::{Format, Layout, Memory, Platform, Script, Word};
use crate::generate::Rng;
use crate::link::{Image, Piece};

const START_LIMIT: Duration = Duration::from_secs(5);
/// How often a long wait looks for a hang or a dead emulator.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// A script that takes longer than this gains nothing from a warm cache, and may move to another CPU.
const SHORT_TURN: Duration = Duration::from_millis(2);
/// A guest that sleeps for good uses no CPU time, so the wall clock ends the wait after all.
const WALL_CLOCK_FACTOR: u32 = 20;

/// The words of `struct control` in runners/agent.c.
#[derive(Clone, Copy)]
enum Control {
    Request,
    Done,
    Current,
    Trapped,
    Cause,
    Detail,
    Pc,
    Address,
}

/// Why a script did not reach its end.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("trap {cause}.{detail} at {pc:#x}, address {address:#x}")]
    Trap { cause: u64, detail: u64, pc: u64, address: u64 },
    #[error("no end after {limit:.1?} of CPU time")]
    Hang { limit: Duration },
    #[error("the emulator ended: {}", .0.description)]
    Died(Death),
}

/// What a correct call leaves behind, measured on a call that does nothing.
#[derive(Default, PartialEq)]
pub struct Baseline {
    /// The callee-saved registers and the control state.
    pub preserved: Vec<u8>,
    /// How far the stack pointer at a continuation is below the one that was called with.
    pub pushed: u64,
    pub return_address: u64,
}

pub struct Machine {
    pub memory: Memory,
    pub baseline: Baseline,
    process: Process,
    control: u64,
    /// A board cannot block, so it is stopped between scripts.
    polls: bool,
    debugged: bool,
    requests: u64,
}

impl Machine {
    pub(super) fn start(platform: &Platform, debugger: Option<&Path>) -> Result<Self> {
        let Platform { kit, layout, agent, .. } = platform;
        let runner = &kit.target.runner;
        let backing = runner.board.map_or(layout.ram.end - layout.ram.start, |board| board.backing);
        let mut memory = Memory::new(&layout.ram, backing, Format::of(kit.target.isa))?;
        // The agent answers this first request by starting.
        memory.set_word(layout.control, 1);

        let mut executable = super::memory::anonymous_file()?;
        executable.write_all(&agent.executable)?;
        let agent_path = format!("/proc/{}/fd/{}", std::process::id(), executable.as_raw_fd());
        let gdb_args = runner.gdb_args.iter().filter(|_| debugger.is_some());
        let mut command = kit.emulator.command();
        command.args(gdb_args.chain(&runner.args).map(|argument| {
            argument
                .replace("{agent}", &agent_path)
                .replace("{ram}", &format!("/dev/fd/{RAM_FD}"))
                .replace("{ram_size}", &backing.to_string())
                .replace("{socket}", &debugger.unwrap_or(Path::new("")).to_string_lossy())
        }));
        let mut machine = Self {
            process: Process::spawn(command, memory.file())?,
            memory,
            baseline: Baseline::default(),
            control: layout.control,
            polls: runner.board.is_some(),
            debugged: debugger.is_some(),
            requests: 1,
        };
        machine.wait(&|_| START_LIMIT)?;
        ensure!(machine.get(Control::Trapped) == 0, "the agent trapped while it started");
        let mut script = Script::new(&mut machine.memory, layout);
        layout.guards.iter().for_each(|guard| script.guard(guard));
        let end = script.end();
        machine.run(end, &|_| START_LIMIT)?;
        machine.baseline = machine.calibrate(platform)?;
        Ok(machine)
    }

    /// Whether the agent still works as it did at the start.
    pub fn is_sound(&mut self, platform: &Platform) -> bool {
        !self.debugged && self.calibrate(platform).is_ok_and(|baseline| baseline == self.baseline)
    }

    /// Sets the sentinels, and proves the checked call on a bare landing pad.
    fn calibrate(&mut self, platform: &Platform) -> Result<Baseline> {
        let Platform { kit, layout, convention, agent, .. } = platform;
        let frame = &convention.frame;
        let mut rng = Rng::new(0);
        let saved = frame.saved.iter().flat_map(|register| register.bytes.clone());
        let sentinels: Vec<u8> = saved.map(|_| rng.bits() as u8).collect();
        self.memory.write(layout.sentinels, &sentinels);

        let Layout { code, data, tags, stack, .. } = layout;
        let mut image = Image::new(kit.target.isa, code.clone(), data.clone());
        let landing = Piece { unit: &agent.landing, bind: &agent.bind_landing(tags.start) };
        let entry = image.copy(&[landing])?[0].entry;
        let sp = stack.start.midpoint(stack.end) - convention.stack_bias();

        let mut script = Script::new(&mut self.memory, layout);
        script.load(code.start, image.code());
        let at = script.allocate(frame.size() as u64);
        script.memory.bytes_mut(at, frame.size()).fill(0);
        script.memory.set_word(at + frame.offset(Word::Entry), entry);
        script.memory.set_word(at + frame.offset(Word::Stack), sp);
        script.call(at);
        let end = script.end();
        self.run(end, &|_| START_LIMIT)?;

        let word = |word| self.memory.word(at + frame.offset(word));
        let preserved = self.memory.bytes(at, frame.size())[frame.preserved()].to_vec();
        ensure!(
            preserved.starts_with(&sentinels)
                && word(Word::Stack) == sp
                && word(Word::Tag) == tags.start,
            "the checked call in runners/{} does not match its convention's frame",
            kit.target.startup
        );
        let pushed = sp - word(Word::ContinuedSp);
        Ok(Baseline { preserved, pushed, return_address: word(Word::ContinuedRa) })
    }

    /// Runs the script that ends at `end`. `limit` gives the CPU time that an operation may take.
    pub fn run(&mut self, end: u64, limit: &dyn Fn(u64) -> Duration) -> Result<(), Stop> {
        self.requests = self.requests % 0xffff + 1;
        self.set(Control::Trapped, 0);
        self.set(Control::Current, 0);
        self.set(Control::Request, self.requests);
        if self.polls {
            self.process.resume();
            self.wait(limit)?;
        } else if !(self.process.ring(SHORT_TURN) && self.is_done()) {
            self.wait(limit)?;
        }
        if self.get(Control::Trapped) != 0 {
            let fields = [Control::Cause, Control::Detail, Control::Pc, Control::Address];
            let [cause, detail, pc, address] = fields.map(|field| self.get(field));
            return Err(Stop::Trap { cause, detail, pc, address });
        }
        if self.current() != end {
            self.process.kill();
            let description = "the agent lost its place in the script".into();
            return Err(Stop::Died(Death { description, from_outside: false }));
        }
        Ok(())
    }

    /// The operation at which the last script stopped.
    pub fn current(&self) -> u64 {
        self.get(Control::Current)
    }

    fn wait(&mut self, limit: &dyn Fn(u64) -> Duration) -> Result<(), Stop> {
        let started = Instant::now();
        let mut next_look = WATCH_INTERVAL;
        let mut progress: Option<Progress> = None;
        loop {
            let rang = self.polls || self.process.await_ring(WATCH_INTERVAL);
            if rang && self.is_done() {
                break;
            }
            let waited = started.elapsed();
            if self.polls {
                // The guest spins once it is done, so the nap is a small share of the time so far.
                std::thread::sleep((waited / 32).clamp(Duration::from_micros(20), WATCH_INTERVAL));
                if waited < next_look {
                    continue;
                }
                next_look = waited + WATCH_INTERVAL;
            }
            if let Some(death) = self.process.death() {
                return Err(Stop::Died(death));
            }
            let (op, cpu_time) = (self.current(), self.process.cpu_time());
            match &mut progress {
                Some(since) if since.op == op && !self.debugged => {
                    since.looks += 1;
                    let limit = limit(op);
                    // Counting looks, unlike reading a clock, survives Ctrl-Z and a laptop's sleep.
                    if cpu_time.saturating_sub(since.cpu_time) > limit
                        || WATCH_INTERVAL * since.looks
                            > limit.max(START_LIMIT / 10) * WALL_CLOCK_FACTOR
                    {
                        self.process.kill();
                        return Err(Stop::Hang { limit });
                    }
                }
                _ => progress = Some(Progress { op, cpu_time, looks: 0 }),
            }
        }
        if self.polls && !self.debugged {
            self.process.suspend();
        }
        Ok(())
    }

    fn is_done(&self) -> bool {
        self.get(Control::Done) == self.requests
    }

    fn get(&self, field: Control) -> u64 {
        self.memory.watch(self.control + field as u64 * self.memory.format.word as u64)
    }

    fn set(&mut self, field: Control, value: u64) {
        self.memory.set_word(self.control + field as u64 * self.memory.format.word as u64, value);
    }
}

/// When the agent was first seen at an operation.
struct Progress {
    op: u64,
    cpu_time: Duration,
    looks: u32,
}
