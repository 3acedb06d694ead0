//! All that is needed to run code on one target, and its idle machines.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result};

use super::{Agent, Convention, Conventions, Layout, Machine};
use crate::toolchain::Kit;

pub struct Platform {
    pub kit: Kit,
    pub layout: Layout,
    pub convention: Convention,
    pub agent: Agent,
    idle: Mutex<Vec<Machine>>,
    lent: AtomicUsize,
}

impl Platform {
    pub fn new(kit: Kit, conventions: &Conventions) -> Result<Self> {
        let layout = Layout::new(&kit.target.runner);
        let agent = Agent::build(&kit, &layout).with_context(|| {
            format!("{} cannot build the agent for {}", kit.compiler.name(), kit.target.name)
        })?;
        let convention = conventions.of(&kit.target)?;
        Ok(Self { kit, layout, convention, agent, idle: Mutex::default(), lent: 0.into() })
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
                self.kit.emulator.path.display(),
                self.kit.target.name
            )
        })
    }
}
