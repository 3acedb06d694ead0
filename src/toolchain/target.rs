//! A target: a CPU, the flags that select it, and the emulator that runs it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::file::{RunnerEntry, TargetEntry, overlay, required, words};
use super::program::Wanted;
use crate::isa::{self, Isa};
use crate::kind::Kind;
use crate::names::{named, unknown};

/// Fewer MPU regions than this cannot hold the guards.
const MIN_MPU_REGIONS: u32 = 8;
const DEFAULT_DEBUGGER: &str = "gdb-multiarch";

#[derive(Clone)]
pub struct Target {
    pub name: String,
    pub isa: &'static Isa,
    /// The part of the ISA that its chip has, where the emulated one has more.
    pub subset: Option<String>,
    /// The name of its calling convention.
    pub convention: String,
    /// Whether it is in the default run.
    pub core: bool,
    pub flushes_subnormals: bool,
    /// The agent's assembly file, under runners/.
    pub startup: String,
    pub agent_flags: Vec<String>,
    /// The architecture and the features of a host that can run it. Empty if none can.
    pub(super) native_needs: Vec<String>,
    /// What to add to each failure of a kind.
    pub notes: BTreeMap<Kind, String>,
    /// The gdb that knows its ISA.
    pub debugger: String,
    pub runner: Runner,
}

/// How to start a target's emulator.
#[derive(Clone, Debug)]
pub struct Runner {
    pub(super) program: Wanted,
    /// With the placeholders `{agent}`, `{ram}`, `{ram_size}`, `{vector_bits}` and `{vector_bytes}`.
    pub args: Vec<String>,
    /// In bits and ascending, where chips differ in that. Each takes an emulator of its own.
    pub vector_lengths: Vec<u32>,
    /// They go before `args`, and make the emulator wait for a debugger on the Unix `{socket}`.
    pub gdb_args: Vec<String>,
    /// The granule of guard regions.
    pub page: u64,
    /// `None` under qemu-user.
    pub board: Option<Board>,
}

/// The memory of a bare-metal machine.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    /// The address of the shared RAM.
    pub ram: u64,
    /// The size that the emulator requires of the file behind it.
    pub backing: u64,
    /// How much of it may hold code and data.
    pub usable: u64,
    /// Where the agent is linked: on Cortex-M, the vector table's address at reset.
    pub agent: u64,
    pub mpu_regions: u32,
}

impl Target {
    pub(super) fn new(
        name: &str,
        entry: &TargetEntry,
        runners: &IndexMap<String, RunnerEntry>,
    ) -> Result<Self> {
        let isa = required(&entry.isa, "isa")?;
        Ok(Self {
            name: name.into(),
            isa: isa::named(&isa)
                .with_context(|| unknown("isa", &isa, isa::ALL.map(|known| known.name)))?,
            subset: entry.subset.clone().filter(|it| !it.is_empty()),
            convention: required(&entry.convention, "convention")?,
            core: entry.core.unwrap_or_default(),
            flushes_subnormals: entry.flushes_subnormals.unwrap_or_default(),
            startup: required(&entry.startup, "startup")?,
            agent_flags: words(&entry.agent_flags),
            native_needs: words(&entry.native_needs),
            notes: entry.notes.clone().unwrap_or_default(),
            debugger: entry.debugger.clone().unwrap_or(DEFAULT_DEBUGGER.into()),
            runner: Runner::new(&required(&entry.runner, "runner")?, runners)
                .context("in its runner")?,
        })
    }
}

impl Runner {
    /// The vector length that is `wanted` if the target has it, and else each of its own. Without
    /// any it gives one `None`.
    pub fn lengths(&self, wanted: Option<u32>) -> impl Iterator<Item = Option<u32>> + use<'_> {
        let all = &self.vector_lengths;
        let wanted = wanted.filter(|bits| all.contains(bits));
        let chosen = all.iter().filter(move |&&bits| wanted.is_none_or(|it| it == bits));
        chosen.copied().map(Some).pad_using(1, |_| None)
    }

    /// With the vector length filled in. For none, as in reports, all stand there in braces.
    pub fn args_at(&self, vector_bits: Option<u32>) -> impl Iterator<Item = String> + use<'_> {
        let spell = move |unit: u32| match vector_bits {
            Some(bits) => (bits / unit).to_string(),
            None => format!("{{{}}}", self.vector_lengths.iter().map(|it| it / unit).join(",")),
        };
        let args = self.args.iter();
        args.map(move |it| {
            it.replace("{vector_bits}", &spell(1)).replace("{vector_bytes}", &spell(8))
        })
    }

    /// The first of [`Self::lengths`].
    pub fn length(&self, wanted: Option<u32>) -> Option<u32> {
        self.lengths(wanted).next().flatten()
    }

    fn new(entry: &RunnerEntry, runners: &IndexMap<String, RunnerEntry>) -> Result<Self> {
        let base = entry.like.as_ref().map(|like| named("runner", like, runners)).transpose()?;
        let entry = overlay(base, entry)?;
        let args = [words(&entry.machine), words(&entry.args)].concat();
        ensure!(
            args.iter().any(|arg| arg.contains("{agent}")),
            "neither `machine` nor `args` has `{{agent}}`, the program to run"
        );
        let vector_lengths =
            entry.vector_lengths.into_iter().flatten().sorted().dedup().collect_vec();
        ensure!(
            vector_lengths.is_empty() != args.iter().any(|arg| arg.contains("{vector_b")),
            "`vector_lengths` needs `{{vector_bits}}` or `{{vector_bytes}}` in `machine`, and the \
             reverse; give `vector_lengths: []` if `machine` names one length"
        );
        let page = required(&entry.page, "page")?;
        ensure!(page.is_power_of_two(), "`page` must be a power of two, not {page}");
        if let Some(board) = entry.board {
            ensure!(
                board.usable <= board.backing && board.ram.checked_add(board.backing).is_some(),
                "the board's `usable` bytes must lie within `backing`, and that below 2^64"
            );
            ensure!(
                board.mpu_regions == 0 || board.mpu_regions >= MIN_MPU_REGIONS,
                "`mpu_regions` is {}, but the guards take {MIN_MPU_REGIONS}, or 16 on Armv8-M; give \
                 0 to run this board without guards",
                board.mpu_regions
            );
        }
        Ok(Self {
            program: Wanted::new(required(&entry.program, "program")?, entry.package)
                .with_plugins_from(entry.plugins_from.as_ref()),
            args,
            vector_lengths,
            gdb_args: words(&entry.gdb_args),
            page,
            board: entry.board,
        })
    }
}
