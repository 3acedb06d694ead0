//! runners/instructions.yaml, for one target.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::decode::{Decoded, instructions};
use super::pattern::{Entry, Patterns, masks};
use super::table::Opcode;
use crate::isa::Isa;
use crate::link::{ObjectSection, SectionId};
use crate::names::named;
use crate::toolchain::Target;
use crate::{paths, yaml};

/// The rules of all instruction sets.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    #[serde(rename = "format")]
    _format: yaml::Format,
    words: IndexMap<String, String>,
    red_zones: IndexMap<String, u64>,
    subsets: IndexMap<String, Vec<SubsetRule>>,
    isas: IndexMap<String, IsaEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct IsaEntry {
    delay_slot: u8,
    stack: Vec<Entry<StackRule>>,
    branches: Vec<Entry<BranchRule>>,
    jumps: Vec<Entry<JumpRule>>,
    accesses: Vec<Entry<AccessRule>>,
    constants: Vec<Entry<ConstantRule>>,
    errata: Vec<Entry<Erratum>>,
}

/// Whether a chip lacks the instructions with these bits. It has those that no rule matches.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SubsetRule {
    bits: String,
    #[serde(default)]
    lacks: bool,
}

impl SubsetRule {
    fn opcode(&self, isa: &Isa) -> Result<Opcode> {
        let masks: Vec<[u8; 2]> =
            masks(&self.bits, isa.endian)?.into_iter().map(Into::into).collect();
        let mut opcode = Opcode { is_lacking: self.lacks, ..Opcode::default() };
        opcode.masks.get_mut(..masks.len()).context("`bits` is too long")?.copy_from_slice(&masks);
        Ok(opcode)
    }
}

/// What an instruction does with the stack pointer. Its groups: `by` and `less` are a step up and
/// down, shifted by `shift`; `at` is the offset of its first access; `pushed` and `popped` are
/// lists of registers.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct StackRule {
    pub change: Option<Change>,
    /// Stands in for the group `at`.
    pub at: Option<i64>,
    /// A step, in words.
    pub words: i64,
    /// The bytes of a register in a list, if not a word.
    pub each: Option<i64>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Change {
    Lose,
    Save,
    SaveAndLose,
    Restore,
}

/// A conditional branch, unless it says that it is none.
#[derive(Clone, Deserialize)]
pub(super) struct BranchRule {
    pub is_branch: Option<bool>,
    /// See [`super::table::Note`].
    #[serde(default)]
    pub annuls: bool,
}

/// Its group `to` is an offset in the section, and `ahead` one from the instruction.
#[derive(Clone, Deserialize)]
pub(super) struct JumpRule {}

/// See [`super::table::Note`].
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct AccessRule {
    pub align_stack: u8,
    pub align_first: u8,
    pub align_each: u8,
    pub real_bytes: Option<u8>,
    pub repeats: bool,
}

/// The group `value`, shifted by `shift`, is added to what is known of the register `from`, and
/// goes to the register `to`. The group `float` is a number, and `literal` an offset to a pool,
/// whose entry has eight bytes if the group `long` matches. A rule without groups gives nothing.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct ConstantRule {
    /// Stands in for the group `shift`.
    pub shift: u32,
    /// How many bits of the register give way to the value.
    pub replaces: u32,
    pub inverts: bool,
    /// It may only move an address or a counter.
    pub may_step: bool,
}

/// An instruction that QEMU gets wrong.
#[derive(Clone, Deserialize)]
pub(super) struct Erratum {
    pub fault: String,
    /// The first major version that is known to get it right.
    pub before: Option<u64>,
    #[serde(rename = "try")]
    pub emulator: String,
}

/// What is known about one target's instructions. It keeps each section that it has decoded.
pub struct Rules {
    pub(super) isa: &'static Isa,
    pub(super) red_zone: u64,
    pub(super) subset: Vec<Opcode>,
    pub(super) delay_slot: u8,
    pub(super) stack: Patterns<StackRule>,
    pub(super) branches: Patterns<BranchRule>,
    pub(super) jumps: Patterns<JumpRule>,
    pub(super) accesses: Patterns<AccessRule>,
    pub(super) constants: Patterns<ConstantRule>,
    pub(super) errata: Patterns<Erratum>,
    decoded: Mutex<FxHashMap<SectionId, Arc<OnceLock<Arc<Decoded>>>>>,
}

impl RuleFile {
    pub fn load() -> Result<Self> {
        yaml::read(&paths::data()?.join("runners/instructions.yaml"))
    }

    /// Of rules from another file, which may use this one's words.
    pub fn patterns<T: Clone>(&self, entries: &[Entry<T>], target: &Target) -> Result<Patterns<T>> {
        Patterns::new(entries, &self.words, target)
    }

    pub fn rules(&self, target: &Target) -> Result<Arc<Rules>> {
        let (isa, words) = (target.isa, &self.words);
        let rules = || {
            let entry = self.isas.get(isa.name).context("there are none")?;
            ensure!(entry.errata.len() <= u16::BITS as usize, "there are too many errata");
            let subset = target.subset.as_ref().map(|it| named("subset", it, &self.subsets));
            let subset = subset.transpose()?.into_iter().flatten().map(|it| it.opcode(isa));
            Ok(Arc::new(Rules {
                subset: subset.collect::<Result<_>>()?,
                isa,
                red_zone: self.red_zones.get(isa.name).copied().unwrap_or(0),
                delay_slot: entry.delay_slot,
                stack: Patterns::new(&entry.stack, words, target)?,
                branches: Patterns::new(&entry.branches, words, target)?,
                jumps: Patterns::new(&entry.jumps, words, target)?,
                accesses: Patterns::new(&entry.accesses, words, target)?,
                constants: Patterns::new(&entry.constants, words, target)?,
                errata: Patterns::new(&entry.errata, words, target)?,
                decoded: Mutex::default(),
            }))
        };
        rules()
            .with_context(|| format!("in the rules for {} in runners/instructions.yaml", isa.name))
    }
}

impl Rules {
    pub(super) fn decode(&self, section: &ObjectSection) -> Arc<Decoded> {
        let mut decoded = self.decoded.lock().expect("no panic under the lock");
        let cell = decoded.entry(section.id()).or_default().clone();
        drop(decoded);
        cell.get_or_init(|| Arc::new(Decoded::new(self, instructions(section)))).clone()
    }
}
