//! Builds the guest's agent with the target's compiler, and links it with our own patcher.

use std::sync::Arc;

use anyhow::Result;

use super::Layout;
use crate::link::{Image, Linker, Object};
use crate::paths;
use crate::toolchain::{Kit, Target};

pub struct Agent {
    /// A static ELF file for the emulator.
    pub executable: Vec<u8>,
    /// Built with the target's flags, so it shows what other objects must be compatible with.
    pub object: Arc<Object>,
}

impl Agent {
    pub fn build(kit: &Kit, layout: &Layout) -> Result<Self> {
        let target = &kit.target;
        let mut flags = vec![format!("-DAGENT_FAR={}", layout.far)];
        flags.extend(target.runner.board.is_none().then(|| "-DAGENT_LINUX".into()));
        flags.extend((!layout.guards.is_empty()).then(|| "-DAGENT_GUARDS".into()));
        let object = Self::compile(kit, "agent.c", flags)?;
        let startup = Self::compile(kit, &target.startup, vec![])?;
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
        Ok(Self { executable: image.executable(entry, &object), object })
    }

    /// The flags for the code in runners/.
    pub fn flags(target: &Target) -> Vec<String> {
        let common = ["-O2", "-ffreestanding", "-Wall", "-Wextra", "-Werror"].map(String::from);
        [&common[..], &target.agent_flags].concat()
    }

    /// Compiles a file of runners/.
    pub(super) fn compile(kit: &Kit, name: &str, flags: Vec<String>) -> Result<Arc<Object>> {
        let (path, target) = (paths::data()?.join("runners").join(name), &kit.target);
        let bytes = kit.compiler.compile_own(&path, &[Self::flags(target), flags].concat())?;
        Ok(Arc::new(Object::parse(name.into(), bytes, target.isa)?))
    }
}
