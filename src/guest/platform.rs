//! All that is needed to run code on one target, and its idle machines.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{Agent, Caller, Convention, Conventions, Encoding, Layout, Machine, Poison, Transfers};
use crate::link::Image;
use crate::toolchain::Toolset;
use crate::trace::{RuleFile, Rules};

pub struct Platform {
    pub toolset: Toolset,
    pub layout: Layout,
    /// That of the target's C functions, and so of the agent.
    pub convention: Arc<Convention>,
    /// That one, and the others that a symbol may follow.
    pub conventions: IndexMap<String, Arc<Convention>>,
    pub agent: Agent,
    pub poison: Poison,
    /// What the tracer knows of the instruction set. Absent where nothing is traced.
    pub rules: Option<Arc<Rules>>,
    /// The same wherever the emulator can load the plugin, which is also the doorbell of a board.
    pub(super) plugin: Option<Arc<Rules>>,
    callers: Mutex<Callers>,
    idle: Mutex<Vec<Machine>>,
    lent: AtomicUsize,
}

/// Those that have been needed so far.
struct Callers {
    image: Image,
    built: FxHashMap<Transfers, Arc<Caller>>,
}

/// The callers as a machine needs them.
pub(super) struct CallerCode {
    pub count: usize,
    pub code: Vec<u8>,
    /// Those that the tracer watches.
    pub hooked: Vec<Arc<Caller>>,
}

impl Platform {
    pub fn new(toolset: Toolset, conventions: &Conventions, may_trace: bool) -> Result<Self> {
        let layout = Layout::new(&toolset.target);
        let agent = Agent::build(&toolset, &layout).with_context(|| {
            format!(
                "{} cannot build the agent for {}",
                toolset.compiler.name(),
                toolset.target.name
            )
        })?;
        let conventions = conventions.of(&toolset.target)?;
        let image = Image::new(toolset.target.isa, layout.callers.clone(), layout.data.clone());
        static RULES: OnceLock<Result<RuleFile>> = OnceLock::new();
        let file = RULES.get_or_init(RuleFile::load).as_ref().map_err(|it| anyhow!("{it:#}"))?;
        let plugin = toolset.emulator.loads_plugins()?.then(|| file.rules(&toolset.target));
        let plugin = plugin.transpose()?;
        if let (Some(subset), None) = (&toolset.target.subset, &plugin) {
            bail!(
                "{}: only a QEMU that loads plugins can refuse the instructions that {subset} \
                 lacks; choose one with --emulator, or give the target `subset: \"\"` with --config",
                toolset.target.name
            );
        }
        Ok(Self {
            rules: plugin.clone().filter(|_| may_trace),
            plugin,
            poison: Poison::new(Encoding::of(toolset.target.isa)),
            callers: Mutex::new(Callers { image, built: FxHashMap::default() }),
            idle: Mutex::default(),
            lent: 0.into(),
            toolset,
            layout,
            convention: conventions[0].clone(),
            conventions,
            agent,
        })
    }

    pub fn is_traced(&self) -> bool {
        self.rules.is_some()
    }

    /// Whether the calls of a run can take turns at one buffer, which the plugin sees to.
    pub fn can_swap(&self) -> bool {
        self.plugin.is_some()
    }

    /// The checked call that makes these transfers. It is assembled when it is first needed.
    pub fn caller(&self, transfers: &Transfers) -> Result<Arc<Caller>> {
        let Callers { image, built } = &mut *self.callers.lock().expect("no panic under the lock");
        if !built.contains_key(transfers) {
            let Self { toolset, layout, convention, .. } = self;
            let caller =
                Caller::build(built.len(), transfers, (toolset, layout, convention), image);
            let caller = caller.with_context(|| {
                format!(
                    "{} cannot build a call for {}",
                    toolset.compiler.name(),
                    toolset.target.name
                )
            })?;
            built.insert(transfers.clone(), caller);
        }
        Ok(built[transfers].clone())
    }

    /// All callers, if there are more than `count`.
    pub(super) fn callers_beyond(&self, count: usize) -> Option<CallerCode> {
        let Callers { image, built } = &*self.callers.lock().expect("no panic under the lock");
        (built.len() > count).then(|| CallerCode {
            count: built.len(),
            code: image.code().to_vec(),
            hooked: built.iter().filter(|it| it.0.is_hooked).map(|it| it.1.clone()).collect(),
        })
    }

    /// An idle machine, or a new one. It counts as busy until [`Self::give_back`].
    pub fn borrow(&self, vector_bits: Option<u32>) -> Result<Machine> {
        self.lent.fetch_add(1, Relaxed);
        let mut idle = self.idle.lock().expect("no panic under the lock");
        let found = idle.iter().rposition(|it| it.vector_bits == vector_bits);
        let machine = found.map(|index| idle.remove(index));
        drop(idle);
        machine.map_or_else(|| self.start(vector_bits, None), Ok)
    }

    /// Ends a loan. A machine that may be damaged is not given.
    pub fn give_back(&self, machine: Option<Machine>) {
        self.idle.lock().expect("no panic under the lock").extend(machine);
        self.lent.fetch_sub(1, Relaxed);
    }

    /// Whether borrowing now would start a second emulator.
    pub fn is_busy(&self) -> bool {
        let idle = self.idle.lock().expect("no panic under the lock").len();
        self.lent.load(Relaxed) > idle / self.toolset.target.runner.lengths(None).count()
    }

    /// Makes the next machine to be borrowed one that waits for a debugger at `socket`.
    pub fn await_debugger(&self, vector_bits: Option<u32>, socket: &Path) -> Result<()> {
        let machine = self.start(vector_bits, Some(socket))?;
        self.idle.lock().expect("no panic under the lock").push(machine);
        Ok(())
    }

    fn start(&self, vector_bits: Option<u32>, debugger: Option<&Path>) -> Result<Machine> {
        Machine::start(self, vector_bits, debugger).with_context(|| {
            format!(
                "cannot start {} for {}",
                self.toolset.emulator.path.display(),
                self.toolset.target.name
            )
        })
    }
}
