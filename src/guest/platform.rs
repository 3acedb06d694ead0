//! All that is needed to run code on one target, and its idle machines.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::{Agent, Caller, Convention, Conventions, Encoding, Layout, Machine, Poison, Transfers};
use crate::link::Image;
use crate::toolchain::Toolset;

pub struct Platform {
    pub toolset: Toolset,
    pub layout: Layout,
    /// That of the target's C functions, and so of the agent.
    pub convention: Arc<Convention>,
    pub agent: Agent,
    pub poison: Poison,
    callers: Mutex<Callers>,
    idle: Mutex<Vec<Machine>>,
    lent: AtomicUsize,
}

/// Those that have been needed so far.
struct Callers {
    image: Image,
    built: FxHashMap<Transfers, Arc<Caller>>,
}

impl Platform {
    pub fn new(toolset: Toolset, conventions: &Conventions) -> Result<Self> {
        let layout = Layout::new(&toolset.target);
        let agent = Agent::build(&toolset, &layout).with_context(|| {
            format!(
                "{} cannot build the agent for {}",
                toolset.compiler.name(),
                toolset.target.name
            )
        })?;
        let convention = conventions.of(&toolset.target)?;
        let image = Image::new(toolset.target.isa, layout.callers.clone(), layout.data.clone());
        Ok(Self {
            poison: Poison::new(Encoding::of(toolset.target.isa)),
            callers: Mutex::new(Callers { image, built: FxHashMap::default() }),
            idle: Mutex::default(),
            lent: 0.into(),
            toolset,
            layout,
            convention,
            agent,
        })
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

    /// The number and the code of all callers, if there are more than `count`.
    pub(super) fn callers_beyond(&self, count: usize) -> Option<(usize, Vec<u8>)> {
        let Callers { image, built } = &*self.callers.lock().expect("no panic under the lock");
        (built.len() > count).then(|| (built.len(), image.code().to_vec()))
    }

    /// An idle machine, or a new one. It counts as busy until [`Self::give_back`].
    pub fn borrow(&self) -> Result<Machine> {
        self.lent.fetch_add(1, Relaxed);
        let idle = self.idle.lock().expect("no panic under the lock").pop();
        idle.map_or_else(|| self.start(None), Ok)
    }

    /// Ends a loan. A machine that may be damaged is not given.
    pub fn give_back(&self, machine: Option<Machine>) {
        self.idle.lock().expect("no panic under the lock").extend(machine);
        self.lent.fetch_sub(1, Relaxed);
    }

    /// Whether borrowing now would start a second emulator.
    pub fn is_busy(&self) -> bool {
        self.lent.load(Relaxed) > self.idle.lock().expect("no panic under the lock").len()
    }

    /// Makes the next machine to be borrowed one that waits for a debugger at `socket`.
    pub fn await_debugger(&self, socket: &Path) -> Result<()> {
        let machine = self.start(Some(socket))?;
        self.idle.lock().expect("no panic under the lock").push(machine);
        Ok(())
    }

    fn start(&self, debugger: Option<&Path>) -> Result<Machine> {
        Machine::start(self, debugger).with_context(|| {
            format!(
                "cannot start {} for {}",
                self.toolset.emulator.path.display(),
                self.toolset.target.name
            )
        })
    }
}
