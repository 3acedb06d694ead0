//! The host's own CPU in place of an emulator.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::program::Wanted;
use super::target::{Runner, Target};

/// The name that `--emulator` takes.
pub const NATIVE: &str = "native";
/// It only starts the agent.
const LAUNCHER: &str = "/usr/bin/env";

static CPU_INFO: LazyLock<String> =
    LazyLock::new(|| std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default());

/// What Linux says of the first CPU under one of these keys, which differ between its ports.
fn cpu_info(keys: [&str; 2]) -> Option<&'static str> {
    let mut entries = CPU_INFO.lines().filter_map(|line| line.split_once(':'));
    entries.find(|(key, _)| keys.contains(&key.trim())).map(|(_, value)| value.trim())
}

/// Without its clock rate, which would pass for a version.
pub(super) fn cpu_name() -> String {
    let model = cpu_info(["model name", "CPU part"]).and_then(|it| it.split(" @").next());
    format!("{} CPU ({})", std::env::consts::ARCH, model.unwrap_or("unknown model"))
}

impl Target {
    /// The same target, with its agent on the host's CPU.
    pub(super) fn on_host(&self) -> Result<Self> {
        let features = cpu_info(["flags", "Features"]).unwrap_or_default().split_whitespace();
        let host = features.chain([std::env::consts::ARCH]).collect_vec();
        let lacking = self.native_needs.iter().filter(|it| !host.contains(&it.as_str())).join(", ");
        let refusal = format!("{} cannot run on this machine's {}", self.name, cpu_name());
        ensure!(
            !self.native_needs.is_empty() && self.runner.board.is_none(),
            "{refusal}: the target has no `native_needs`, or it is a board"
        );
        ensure!(lacking.is_empty(), "{refusal}: it needs {lacking}");
        let runner = Runner {
            program: Wanted::native(LAUNCHER),
            args: vec!["{agent}".into()],
            gdb_args: vec![],
            vector_lengths: vec![],
            ..self.runner.clone()
        };
        let agent_flags = [&self.agent_flags[..], &["-DAGENT_NATIVE".into()]].concat();
        Ok(Self { runner, agent_flags, ..self.clone() })
    }
}
