//! One running emulator with the agent in it.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use itertools::Itertools;
use rustix::process::Pid;

use super::process::{Death, Process, RAM_FD};
use super::{Encoding, Layout, Memory, Platform, Script};
use crate::trace::{Hooks, Tracer};

pub(super) const START_LIMIT: Duration = Duration::from_secs(5);
/// How often a long wait looks for a hang or a dead emulator.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// A script that takes longer than this gains nothing from a warm cache, and may move to another CPU.
const SHORT_TURN: Duration = Duration::from_millis(2);
/// A guest that sleeps for good uses no CPU time, so the wall clock ends the wait after all.
const WALL_CLOCK_FACTOR: u32 = 20;

/// The 32-bit fields of `struct control` in runners/agent.c. Two words follow them.
#[derive(Clone, Copy)]
enum Control {
    Request,
    Done,
    Current,
    Trapped,
    Cause,
    Detail,
    Words,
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

pub struct Machine {
    pub memory: Memory,
    /// The control state that a correct call leaves.
    pub state: Vec<u8>,
    pub vector_bits: Option<u32>,
    /// How many of the platform's callers the guest has.
    callers: usize,
    process: Process,
    pub tracer: Option<Tracer>,
    layout: Layout,
    /// Without the tracer's plugin a board cannot sleep, so it is stopped between scripts.
    polls: bool,
    debugged: bool,
    requests: u64,
}

impl Machine {
    pub(super) fn start(
        platform: &Platform,
        vector_bits: Option<u32>,
        debugger: Option<&Path>,
    ) -> Result<Self> {
        let Platform { toolset, layout, agent, .. } = platform;
        let runner = &toolset.target.runner;
        let backing = runner.board.map_or(layout.ram.end - layout.ram.start, |board| board.backing);
        let mut memory = Memory::new(&layout.ram, backing, Encoding::of(toolset.target.isa))?;
        // The agent answers this first request by starting.
        memory.set_signal(layout.control, 1);

        let mut executable = super::memory::anonymous_file()?;
        executable.write_all(&agent.executable)?;
        let agent_path = format!("/proc/{}/fd/{}", std::process::id(), executable.as_raw_fd());
        let gdb_args = runner.gdb_args.iter().filter(|_| debugger.is_some());
        let mut command = toolset.emulator.command();
        let hooks = Hooks { begins: &[], ends: &[agent.trapped], stack_bias: 0 };
        let rules = platform.plugin.as_ref().filter(|_| debugger.is_none());
        let mut tracer = rules.map(|rules| Tracer::new(rules, &hooks)).transpose()?;
        if let Some(tracer) = &mut tracer {
            command.args(tracer.arguments());
            tracer.share_ram(RAM_FD, &layout.ram, layout.run);
            if toolset.target.subset.is_some() {
                tracer.keep_to_subset(&(layout.callers.end..layout.ram.end + layout.far))?;
            }
            runner.board.inspect(|_| tracer.sleep_at(agent.idle));
        }
        command.args(gdb_args.cloned().chain(runner.args_at(vector_bits)).map(|argument| {
            argument
                .replace("{agent}", &agent_path)
                .replace("{ram}", &format!("/dev/fd/{RAM_FD}"))
                .replace("{ram_size}", &backing.to_string())
                .replace("{socket}", &debugger.unwrap_or(Path::new("")).to_string_lossy())
        }));
        let mut machine = Self {
            process: Process::spawn(command, memory.file())?,
            memory,
            state: vec![],
            vector_bits,
            callers: 0,
            layout: layout.clone(),
            polls: runner.board.is_some() && tracer.is_none(),
            tracer,
            debugged: debugger.is_some(),
            requests: 1,
        };
        let started = machine.wait(false, &|_| START_LIMIT);
        // Without the plugin that it was promised, a board never rings.
        if let (Some(tracer), Ok(()) | Err(Stop::Hang { .. })) = (&machine.tracer, &started) {
            tracer.check_installed()?;
            machine.process.guest_thread = Pid::from_raw(tracer.sleeping_thread());
        }
        started?;
        ensure!(machine.get(Control::Trapped) == 0, "the agent trapped while it started");
        machine.raise_guards(platform, debugger.is_some())?;
        machine.state = machine.call_nothing(platform)?;
        machine.check_vector_length(platform)?;
        Ok(machine)
    }

    /// Whether the agent still works as it did at the start.
    pub fn is_sound(&mut self, platform: &Platform) -> bool {
        self.callers = 0;
        !self.debugged && self.call_nothing(platform).is_ok_and(|state| state == self.state)
    }

    /// Gives the guest the callers that it lacks, and the garbage that they load.
    pub fn prepare(&mut self, platform: &Platform) -> Result<()> {
        let Some(callers) = platform.callers_beyond(self.callers) else { return Ok(()) };
        if let Some(tracer) = &mut self.tracer {
            let ends = callers.hooked.iter().map(|it| it.returned).chain([platform.agent.trapped]);
            tracer.set_hooks(&Hooks {
                begins: &callers.hooked.iter().map(|it| it.entry).collect_vec(),
                ends: &ends.collect_vec(),
                stack_bias: platform.convention.stack().bias,
            })?;
        }
        self.memory.write(platform.layout.garbage, platform.poison.registers.as_flattened());
        let mut script = Script::new(&mut self.memory, platform);
        script.load(platform.layout.callers.start, &callers.code);
        let end = script.end();
        self.callers = callers.count;
        Ok(self.run(end, &|_| START_LIMIT)?)
    }

    /// Runs the script that ends at `end`. `limit` gives the CPU time that an operation may take.
    pub fn run(&mut self, end: u64, limit: &dyn Fn(u64) -> Duration) -> Result<(), Stop> {
        self.requests = self.requests % 0xffff + 1;
        self.set(Control::Trapped, 0);
        self.set(Control::Current, 0);
        self.set(Control::Request, self.requests);
        if self.polls {
            self.process.resume();
        }
        let rang = !self.polls && self.process.ring(SHORT_TURN);
        if !(rang && self.is_done()) {
            self.wait(rang, limit)?;
        }
        if self.get(Control::Trapped) != 0 {
            let [cause, detail] = [Control::Cause, Control::Detail].map(|field| self.get(field));
            let (words, word) = (self.address(Control::Words), self.memory.encoding.word as u64);
            let [pc, address] = [words, words + word].map(|it| self.memory.word(it));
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

    /// Returns whether it was the tracer's plugin that rang, and now has its answer.
    fn answer_tracer(&mut self) -> bool {
        let Self { memory, layout, tracer, .. } = self;
        let read = |address, length| memory.bytes(layout.near(address), length);
        tracer.as_mut().is_some_and(|tracer| tracer.answer(read))
    }

    fn wait(&mut self, mut rang: bool, limit: &dyn Fn(u64) -> Duration) -> Result<(), Stop> {
        let started = Instant::now();
        let mut next_look = WATCH_INTERVAL;
        let mut progress: Option<Progress> = None;
        loop {
            let was_asked = rang && self.answer_tracer();
            rang = match was_asked {
                true => self.process.ring(SHORT_TURN),
                false => self.polls || self.process.await_ring(WATCH_INTERVAL),
            };
            if rang && self.is_done() {
                break;
            }
            let waited = started.elapsed();
            if self.polls {
                // The guest spins once it is done, so the nap is a small share of the time so far.
                std::thread::sleep((waited / 32).clamp(Duration::from_micros(20), WATCH_INTERVAL));
            }
            if (self.polls || was_asked) && waited < next_look {
                continue;
            }
            next_look = waited + WATCH_INTERVAL;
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
        self.memory.signal(self.address(field))
    }

    fn set(&mut self, field: Control, value: u64) {
        self.memory.set_signal(self.address(field), value);
    }

    fn address(&self, field: Control) -> u64 {
        self.layout.control + 4 * field as u64
    }
}

/// When the agent was first seen at an operation.
struct Progress {
    op: u64,
    cpu_time: Duration,
    looks: u32,
}
