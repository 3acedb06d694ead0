//! Builds the guest's agent with the target's compiler, and links it with our own patcher.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::Layout;
use crate::link::{Image, Linker, Object};
use crate::toolchain::Toolset;

pub struct Agent {
    /// A static ELF file for the emulator.
    pub executable: Vec<u8>,
    /// Its `e_flags` are the target's.
    pub object: Arc<Object>,
    /// The addresses at which it waits for a script, and at which it learns of a trap.
    pub(super) idle: u64,
    pub(super) trapped: u64,
}

impl Agent {
    pub fn build(toolset: &Toolset, layout: &Layout) -> Result<Self> {
        let target = &toolset.target;
        let mut flags = vec![format!("-DAGENT_FAR={}", layout.far)];
        flags.extend(target.runner.board.is_none().then(|| "-DAGENT_LINUX".into()));
        flags.extend((!layout.guards.is_empty()).then(|| "-DAGENT_GUARDS".into()));
        let object = Self::compile(toolset, "agent.c", flags)?;
        let startup = Self::compile(toolset, &target.startup, vec![])?;
        let linker = Linker::new(target.isa, vec![startup, object.clone()], vec![])?;

        let hole = |name: &str| {
            Some(match name {
                "agent_ram" => layout.ram.start,
                "agent_ram_end" => layout.ram.end,
                "agent_control" => layout.control,
                "agent_run" => layout.run,
                "agent_stack_top" => layout.agent_stack.end,
                "agent_signal_stack" => layout.signal_stack,
                "agent_contexts" => layout.contexts,
                "agent_script" => layout.script.start,
                _ => return None,
            })
        };
        // `_start` goes first: a Cortex-M's vector table is at the start of its section.
        let start = linker.unit("_start", &|name| hole(name).is_some())?;
        let mut image = Image::new(target.isa, layout.agent.clone(), layout.data.clone());
        let entry = image.load(&start, &|name| hole(name).expect("a hole of the agent"))?;
        let address = |name| image.address_of(name).with_context(|| format!("it has no {name}"));
        let (idle, trapped) = (address("agent_await_request")?, address("agent_trapped")?);
        Ok(Self { executable: image.executable(entry, &object), object, idle, trapped })
    }

    /// Compiles a file of runners/.
    pub(super) fn compile(
        toolset: &Toolset,
        name: &str,
        flags: Vec<String>,
    ) -> Result<Arc<Object>> {
        let bytes = toolset.compiler.compile_own(&toolset.target, name, &flags)?;
        Ok(Arc::new(Object::parse(name.into(), bytes, toolset.target.isa)?))
    }
}
