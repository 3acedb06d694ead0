//! The instructions of one function, decoded.

use std::sync::OnceLock;

use super::instructions::{Effect, Instructions, Transfer, Way};
use crate::link::{Access, Fragment, Line, Link, Referent};
use crate::trace::Instruction;

/// Empty for data.
#[derive(Default)]
pub struct Body {
    pub statements: Vec<Statement>,
    /// As people read it, with its literals.
    pub listing: Vec<Line>,
}

pub struct Statement {
    /// With its text from the listing.
    pub instruction: Instruction,
    pub transfer: Transfer,
    pub is_conditional: bool,
    pub is_landing_pad: bool,
    pub sets_frame_pointer: bool,
    /// The offset in its section that it names without a relocation.
    pub address: Option<u64>,
    /// Its own offset, unless one relocation covers both the load of an address and this jump to it.
    patched_from: u64,
    /// Few checks need it.
    effect: OnceLock<Effect>,
}

impl Body {
    pub fn new(instructions: &Instructions, fragment: &Fragment) -> Self {
        let mut body = Self::default();
        if fragment.section.access() != Access::Code {
            return body;
        }
        let mut before: &[Link] = &[];
        for (mode, line, text) in fragment.listing() {
            body.listing.push(Line { text: text.clone(), ..line.clone() });
            let Some(mode) = mode else { continue };
            let covering = before.iter().find(|link| link.bytes.end > line.offset);
            let patched_from = covering.map_or(line.offset, |link| link.bytes.start);
            before = fragment.links_in(line.offset..line.offset + line.bytes.len() as u64);
            let is_patched = covering.is_some() || !line.marks.is_empty();
            let mut instruction = Instruction { mode, line, is_patched };
            let transfer = instructions.transfers.first(&instruction).copied().unwrap_or_default();
            if let Some(before) =
                body.statements.last_mut().filter(|it| it.transfer.is == Way::Call)
                && instructions.tail_call_slots.first(&instruction).is_some()
            {
                before.transfer.is = Way::Jump;
            }
            body.statements.push(Statement {
                transfer,
                patched_from,
                is_conditional: instructions.rules.is_branch(&instruction),
                is_landing_pad: instructions.landing_pads.first(&instruction).is_some(),
                sets_frame_pointer: instructions.frame_pointers.first(&instruction).is_some(),
                address: instructions.address(&instruction),
                effect: OnceLock::new(),
                instruction: {
                    instruction.line.text = text;
                    instruction
                },
            });
        }
        body
    }

    /// The index of the instruction that starts at this offset.
    pub fn statement_at(&self, offset: u64) -> Option<usize> {
        self.statements.binary_search_by_key(&offset, Statement::offset).ok()
    }

    pub fn count(&self, test: impl Fn(&Statement) -> bool) -> u64 {
        self.statements.iter().filter(|statement| test(statement)).count() as u64
    }
}

impl Statement {
    pub fn offset(&self) -> u64 {
        self.instruction.line.offset
    }

    pub fn text(&self) -> &str {
        &self.instruction.line.text
    }

    pub fn is_indirect_jump(&self) -> bool {
        self.transfer.is == Way::Jump
            && self.transfer.indirect
            && self.patched_from == self.offset()
    }

    pub fn effect(&self, instructions: &Instructions) -> &Effect {
        self.effect.get_or_init(|| instructions.effect(&self.instruction))
    }

    pub fn links<'a>(&self, fragment: &'a Fragment) -> &'a [Link] {
        fragment
            .links_in(self.patched_from..self.offset() + self.instruction.line.bytes.len() as u64)
    }

    /// The offset in the fragment with this index that it names, with a relocation or without.
    pub fn destination(&self, fragment: &Fragment, own: usize) -> Option<u64> {
        self.address.or(self.links(fragment).iter().find_map(|link| match link.referent {
            Referent::Fragment { index, offset, .. } if index == own => Some(offset),
            _ => None,
        }))
    }
}
