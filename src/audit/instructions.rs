//! runners/audit.yaml, for one target: where an instruction leads, and what it writes.

use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Deserialize;

use super::registers::{Bank, Cell, Registers};
use crate::toolchain::Target;
use crate::trace::{Entry, Instruction, Patterns, RuleFile, Rules};
use crate::{paths, yaml};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: yaml::Format,
    isas: IndexMap<String, IsaEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct IsaEntry {
    registers: Vec<Bank>,
    /// The register in which a function returns an address.
    result: String,
    /// The disassembler lacks these, but they neither jump nor write a register.
    harmless: Vec<Entry<Match>>,
    transfers: Vec<Entry<Transfer>>,
    /// In a call's delay slot, these make it a jump.
    tail_call_slots: Vec<Entry<Match>>,
    addresses: Vec<Entry<AddressRule>>,
    landing_pads: Vec<Entry<Match>>,
    frame_pointers: Vec<Entry<Match>>,
    writes: Vec<Entry<WriteRule>>,
}

#[derive(Clone, Deserialize)]
pub struct Match {}

/// What an instruction does with control.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Transfer {
    pub is: Way,
    /// A register or memory says where to.
    #[serde(default)]
    pub indirect: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    #[default]
    Nothing,
    Call,
    Jump,
    Return,
}

/// An operand in the instruction's own section. The group `to` is its offset; or `by` is its
/// distance from the next instruction, or from the word that is `ahead` of this one.
#[derive(Clone, Deserialize)]
struct AddressRule {
    ahead: Option<u64>,
}

/// It writes the registers in the group `to`, unless the group `same` equals that, and stores to
/// the operand `slot`. The first rule that matches holds.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct WriteRule {
    /// Registers that it writes without naming them.
    also: String,
    /// It reads them too.
    updates: bool,
    /// The register after the one named goes with it.
    pair: bool,
    /// So do all between the two named, as where a `-` joins them.
    range: bool,
    /// The next rule that matches holds too.
    and_more: bool,
}

/// What an instruction does with registers and memory.
#[derive(Default)]
pub struct Effect {
    pub reads: Vec<Cell>,
    pub writes: Vec<Cell>,
    /// The operand to which it stores a register, as it is written.
    pub slot: Option<String>,
}

pub struct Instructions {
    pub registers: Registers,
    pub result: Vec<Cell>,
    /// The tracer's, which know branches and their destinations.
    pub rules: Arc<Rules>,
    pub harmless: Patterns<Match>,
    pub transfers: Patterns<Transfer>,
    pub tail_call_slots: Patterns<Match>,
    pub landing_pads: Patterns<Match>,
    pub frame_pointers: Patterns<Match>,
    addresses: Patterns<AddressRule>,
    writes: Patterns<WriteRule>,
}

impl Instructions {
    pub fn load(target: &Target) -> Result<Self> {
        let file: File = yaml::read(&paths::data()?.join("runners/audit.yaml"))?;
        let (shared, isa) = (RuleFile::load()?, target.isa.name);
        let load = || {
            let entry = file.isas.get(isa).context("there are none")?;
            let registers = Registers::new(&entry.registers);
            anyhow::Ok(Self {
                result: registers.in_text(&entry.result).collect(),
                rules: shared.rules(target)?,
                harmless: shared.patterns(&entry.harmless, target)?,
                transfers: shared.patterns(&entry.transfers, target)?,
                tail_call_slots: shared.patterns(&entry.tail_call_slots, target)?,
                landing_pads: shared.patterns(&entry.landing_pads, target)?,
                frame_pointers: shared.patterns(&entry.frame_pointers, target)?,
                addresses: shared.patterns(&entry.addresses, target)?,
                writes: shared.patterns(&entry.writes, target)?,
                registers,
            })
        };
        load().with_context(|| format!("in the rules for {isa} in runners/audit.yaml"))
    }

    /// The offset in its section that an instruction names, unless the patcher decides that.
    pub fn address(&self, instruction: &Instruction) -> Option<u64> {
        let Instruction { line, is_patched, .. } = instruction;
        self.rules.destination(instruction).or_else(|| {
            let (rule, groups) = self.addresses.first_with_groups(instruction)?;
            let next = line.offset + line.bytes.len() as u64;
            let from = rule.ahead.map_or(next, |ahead| (line.offset + ahead) & !3);
            let relative = from.wrapping_add_signed(groups.number("by").unwrap_or(0));
            (!is_patched).then(|| groups.number("to").map_or(relative, |to| to as u64))
        })
    }

    pub fn effect(&self, instruction: &Instruction) -> Effect {
        let operands = instruction.line.text.split_once(' ').map_or("", |(_, operands)| operands);
        let reads = self.registers.in_text(operands).collect();
        let mut effect = Effect { reads, ..Effect::default() };
        for (rule, groups) in self.writes.all_with_groups(instruction) {
            let to = groups.text("to").filter(|&to| Some(to) != groups.text("same")).unwrap_or("");
            let mut named: Vec<_> = self.registers.in_text(to).collect();
            for cell in named.iter().filter(|_| !rule.updates) {
                let place = effect.reads.iter().position(|read| read == cell);
                place.map(|place| effect.reads.swap_remove(place));
            }
            if let [first, .., last] = named[..]
                && (rule.range || to.contains('-'))
            {
                named.extend(self.registers.between(first, last));
            }
            named.extend(named.last().filter(|_| rule.pair).map(|cell| cell + 1));
            effect.writes.extend(named.into_iter().chain(self.registers.in_text(&rule.also)));
            effect.slot = groups.text("slot").map(Into::into);
            if !rule.and_more {
                break;
            }
        }
        effect
    }
}
