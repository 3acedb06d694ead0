//! Applies the rules to each instruction of a section.

use std::sync::OnceLock;

use super::Rules;
use super::constants::Constant;
use super::pattern::Instruction;
use super::rules::{BranchRule, Change};
use super::table::{Note, StackChange};
use crate::link::ObjectSection;

/// A section of code, decoded once for all its copies.
#[derive(Default)]
pub struct Decoded {
    pub notes: Vec<Note>,
    /// The conditional branches, by their numbers.
    pub branches: Vec<Branch>,
    /// The offsets from and to which it jumps or calls without a relocation.
    pub jumps: Vec<(u64, u64)>,
    /// Only a search needs them.
    pub constants: OnceLock<Vec<Constant>>,
}

pub struct Branch {
    pub offset: u64,
    /// Both directions lead to the same place, so they cannot be told apart.
    pub is_idle: bool,
}

pub fn instructions(section: &ObjectSection) -> impl Iterator<Item = Instruction> {
    let patched = section.patched_offsets();
    section.disassemble().into_iter().filter_map(move |(mode, line)| {
        let next = patched.get(patched.partition_point(|&offset| offset < line.offset));
        let is_patched = next.is_some_and(|&offset| offset < line.offset + line.bytes.len() as u64);
        Some(Instruction { mode: mode?, line, is_patched })
    })
}

impl Decoded {
    pub fn new(rules: &Rules, instructions: impl Iterator<Item = Instruction>) -> Self {
        let mut decoded = Self::default();
        for instruction in instructions {
            let (offset, mut note) = (instruction.line.offset, rules.note(&instruction));
            let destination = rules.destination(&instruction);
            decoded.jumps.extend(destination.map(|to| (offset, to)));
            if note.falls_to > 0 {
                note.branch = decoded.branches.len() as u32;
                let is_idle = destination == Some(offset + u64::from(note.falls_to));
                decoded.branches.push(Branch { offset, is_idle });
            }
            if note.stack_step != 0 && decoded.notes.last().is_some_and(|before| before.annuls) {
                note.stack_change = StackChange::Lose;
            }
            decoded.notes.push(note);
        }
        decoded
    }

    /// The words that hold a bit for each direction.
    pub fn words(&self) -> usize {
        (2 * self.branches.len()).div_ceil(64)
    }
}

impl Rules {
    pub fn has_delay_slot(&self) -> bool {
        self.delay_slot > 0
    }

    /// Whether it is a conditional branch.
    pub fn is_branch(&self, instruction: &Instruction) -> bool {
        self.branch(instruction).is_some()
    }

    fn branch(&self, instruction: &Instruction) -> Option<&BranchRule> {
        self.branches.first(instruction).filter(|it| it.is_branch != Some(false))
    }

    fn note(&self, instruction: &Instruction) -> Note {
        let length = instruction.line.bytes.len() as u8;
        let branch = self.branch(instruction);
        let access = self.accesses.first(instruction).cloned().unwrap_or_default();
        Note {
            offset: instruction.line.offset as u32,
            length,
            falls_to: branch.map_or(0, |_| length + self.delay_slot),
            annuls: branch.is_some_and(|it| it.annuls),
            stack_alignment: access.align_stack,
            first_alignment: access.align_first,
            natural_alignment: access.align_each,
            is_overstated: access.real_bytes.is_some(),
            real_bytes: access.real_bytes.unwrap_or(0),
            repeats: access.repeats,
            errata: self.errata.all(instruction).fold(0, |all, index| all | 1 << index),
            ..self.stack_note(instruction).unwrap_or_default()
        }
    }

    pub(super) fn stack_note(&self, instruction: &Instruction) -> Option<Note> {
        let (rule, groups) = self.stack.first_with_groups(instruction)?;
        let word = self.isa.word as i64;
        let list =
            |name| Some(groups.text(name)?.split(',').count() as i64 * rule.each.unwrap_or(word));
        let (pushed, popped) = (list("pushed").map(|bytes| -bytes), list("popped"));
        let stated = groups.number("by").or(groups.number("less").map(i64::wrapping_neg));
        let stated = stated.map(|step| step << groups.number("shift").unwrap_or(0));
        let at = groups.number("at").or(rule.at).filter(|_| !instruction.is_patched);
        let at = at.or(pushed).or(popped.map(|_| 0));
        let is_lost = stated.is_some() && instruction.is_patched;
        Some(Note {
            stack_change: match (rule.change, is_lost) {
                (None, false) => StackChange::Step,
                (None, true) | (Some(Change::Lose), _) => StackChange::Lose,
                (Some(Change::Save), false) => StackChange::Save,
                (Some(Change::Save | Change::SaveAndLose), _) => StackChange::SaveAndLose,
                (Some(Change::Restore), _) => StackChange::Restore,
            },
            stack_step: stated.or(pushed).or(popped).unwrap_or(rule.words * word) as i32,
            stack_offset: at.unwrap_or(0) as i32,
            reveals_stack: at.is_some(),
            ..Note::default()
        })
    }

    /// The offset in its section to which an instruction leads, unless the patcher decides that.
    pub fn destination(&self, instruction: &Instruction) -> Option<u64> {
        let (_, groups) =
            self.jumps.first_with_groups(instruction).filter(|_| !instruction.is_patched)?;
        let ahead = || Some(instruction.line.offset.wrapping_add_signed(groups.number("ahead")?));
        groups.number("to").map(|to| to as u64).or_else(ahead)
    }
}
