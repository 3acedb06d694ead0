//! Builds the guest's agent with the target's compiler, and links it with our own patcher.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::Layout;
use crate::link::{Binding, Image, Linker, Object, Unit};
use crate::paths;
use crate::toolchain::{Kit, Target};

/// The landing pad's hole for the address that tells which continuation it stands for.
const LANDING_TAG: &str = "agent_landing_tag";
/// The landing pad's own continuation.
const LANDING_NEXT: &str = "agent_landing_next";

pub struct Agent {
    /// A static ELF file for the emulator.
    pub executable: Vec<u8>,
    /// Built with the target's flags, so it shows what other objects must be compatible with.
    pub object: Arc<Object>,
    /// A stencil that stands in for a continuation.
    pub landing: Unit,
    /// Where a landing pad jumps to.
    pub continued: u64,
}

impl Agent {
    pub fn build(kit: &Kit, layout: &Layout) -> Result<Self> {
        let (target, folder) = (&kit.target, paths::data()?.join("runners"));
        let mut flags = Self::flags(target);
        flags.extend(target.runner.board.is_none().then(|| "-DAGENT_LINUX".into()));
        flags.extend((!layout.guards.is_empty()).then(|| "-DAGENT_GUARDS".into()));
        let compile = |name: &str| -> Result<Arc<Object>> {
            let bytes = kit.compiler.compile_own(&folder.join(name), &flags)?;
            Ok(Arc::new(Object::parse(name.into(), bytes, target.isa)?))
        };
        let object = compile("agent.c")?;
        let linker =
            Linker::new(target.isa, vec![compile(&target.startup)?, object.clone()], vec![])?;

        let hole = |name: &str| {
            Some(match name {
                "agent_ram" => layout.ram.start,
                "agent_ram_end" => layout.ram.end,
                "agent_control" => layout.control,
                "agent_scratch" => layout.scratch,
                "agent_sentinels" => layout.sentinels,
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
        Ok(Self {
            executable: image.executable(entry, &object),
            landing: linker
                .unit("agent_landing", &|name| [LANDING_TAG, LANDING_NEXT].contains(&name))?,
            continued: image.address_of("agent_continued").context("no agent_continued")?,
            object,
        })
    }

    /// The flags for the C in runners/.
    pub fn flags(target: &Target) -> Vec<String> {
        let common = ["-O2", "-ffreestanding", "-Wall", "-Wextra", "-Werror"].map(String::from);
        [&common[..], &target.agent_flags].concat()
    }

    /// How a copy of the landing pad binds its holes.
    pub fn bind_landing(&self, tag: u64) -> impl Fn(&str) -> Binding + use<> {
        let continued = self.continued;
        move |name| if name == LANDING_TAG { Binding::Value(tag) } else { Binding::Code(continued) }
    }
}
