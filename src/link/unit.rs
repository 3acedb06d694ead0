//! A function with everything it reaches, resolved and ready to be copied.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use super::Object;
use super::final_jump::FinalJump;
use super::object::{Access, Section};
use crate::isa::{Base, Formula, Isa, Relocation, Site, Target};
use crate::kind::{Fault, Kind};

/// A stencil or routine, and all the sections it reaches.
pub struct Unit {
    pub(super) id: u64,
    /// The symbol's bytes within its section.
    pub(super) extent: Range<u64>,
    /// The mode in which it is entered.
    pub(super) mode: usize,
    /// The symbol's own section comes first.
    pub(super) parts: Vec<Part>,
    pub(super) holes: Vec<Arc<str>>,
    pub(super) final_jump: Option<FinalJump>,
    support: BTreeSet<String>,
}

/// One section of a unit.
pub(super) struct Part {
    pub key: SectionKey,
    pub object: Arc<Object>,
    pub patches: Vec<Patch>,
    /// Whether each copy of the unit needs a copy of its own.
    pub is_private: bool,
}

/// Identifies a section. Two linkers may resolve its symbols differently, so they share nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SectionKey {
    pub linker: u64,
    pub object: u64,
    pub section: usize,
}

/// A relocation whose symbol is resolved.
pub(super) struct Patch {
    pub site: Site,
    pub relocation: &'static Relocation,
    pub formula: Formula,
    pub destination: Destination,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Destination {
    Hole(usize),
    Part {
        index: usize,
        value: u64,
        is_function: bool,
    },
    Absolute(u64),
    /// The global offset table.
    Got,
    /// A weak symbol that nothing defines.
    Absent,
}

impl Unit {
    pub(super) fn new(
        isa: &'static Isa,
        symbol: usize,
        mut parts: Vec<Part>,
        holes: Vec<Arc<str>>,
        support: BTreeSet<String>,
    ) -> Result<Self, Fault> {
        mark_private(&mut parts);
        let root = &parts[0];
        let function = &root.object.symbols[symbol];
        let extent = root.object.extent(function, root.section());
        if extent.is_empty() {
            let message = is_empty_message(&function.name, &root.object.name);
            return Err(Fault::new(Kind::Continuation, message));
        }
        let mode = root.section().mode_at(extent.start).unwrap_or(isa.default_mode);
        let final_jump = FinalJump::find(root, &extent, root.section().size);
        let id = super::unique_id();
        Ok(Self { id, extent, mode, parts, holes, final_jump, support })
    }

    /// The holes, continuations and externs that it uses, in order of first use.
    pub fn holes(&self) -> impl Iterator<Item = &str> {
        self.holes.iter().map(|hole| &**hole)
    }

    /// The bytes of all sections that it reaches.
    pub fn total_size(&self) -> u64 {
        self.parts.iter().map(|part| part.section().size).fold(0, u64::saturating_add)
    }

    /// Whether it reaches a variable, and so may keep state between calls.
    pub fn has_writable_data(&self) -> bool {
        self.parts.iter().any(|part| part.section().access == Access::Writable)
    }

    /// The `e_flags` bits that any of the objects that it reaches has set.
    pub fn elf_flags(&self) -> u32 {
        self.parts.iter().fold(0, |flags, part| flags | part.object.flags)
    }

    /// The alignment that a copy needs.
    pub fn alignment(&self) -> u64 {
        self.root().section().alignment
    }

    /// The symbols that it takes from libraries, sorted.
    pub fn support_symbols(&self) -> impl Iterator<Item = &str> {
        self.support.iter().map(String::as_str)
    }

    /// The continuation whose jump ends the code and can be dropped.
    pub fn final_jump(&self) -> Option<&str> {
        self.final_jump.as_ref().map(|jump| &*self.holes[jump.hole])
    }

    pub(super) fn root(&self) -> &Part {
        &self.parts[0]
    }
}

impl Part {
    pub fn section(&self) -> &Section {
        &self.object.sections[self.key.section]
    }

    pub fn contents(&self) -> &[u8] {
        self.object.contents(self.section())
    }

    /// As [`crate::isa::Callee::flags`].
    pub fn flags_seen_from(&self, caller: &Self) -> Option<u32> {
        (self.object.id != caller.object.id).then_some(self.object.flags)
    }

    /// Whether it uses a table of slots that other code has located, as a cold path may.
    fn borrows_slots(&self) -> bool {
        let formulas = || self.patches.iter().map(|patch| patch.formula);
        self.section().access == Access::Code
            && formulas().any(|it| matches!(it.base, Base::OwnSlots(_)))
            && formulas().all(|it| it.target != Target::OwnSlots)
    }

    /// Says where a relocation is.
    pub fn place(&self, site: &Site) -> String {
        format!("{}+{:#x} in {}", self.section().name, site.offset, self.object.name)
    }

    pub fn fault(&self, site: &Site, problem: &str) -> Fault {
        let relocation = match site.relocation {
            Some(relocation) => relocation.name.to_owned(),
            None => format!("{} relocation type {}", self.object.isa.name, site.number),
        };
        let symbol = &self.object.symbols[site.symbol].name;
        let message = format!("{relocation} against {symbol} at {}: {problem}", self.place(site));
        Fault::new(Kind::Relocation, message)
    }
}

/// Marks the first part, those that mention a hole or borrow slots, and all that lead to one of these.
fn mark_private(parts: &mut [Part]) {
    let mut referrers = vec![Vec::new(); parts.len()];
    let mut pending = vec![0];
    for (referrer, part) in parts.iter().enumerate() {
        pending.extend(part.borrows_slots().then_some(referrer));
        for patch in &part.patches {
            match patch.destination {
                Destination::Hole(_) => pending.push(referrer),
                Destination::Part { index, .. } => referrers[index].push(referrer),
                _ => {}
            }
        }
    }
    while let Some(index) = pending.pop() {
        parts[index].is_private = true;
        pending.append(&mut referrers[index]);
    }
}

pub fn is_empty_message(function: &str, object: impl Display) -> String {
    format!("{function} in {object} is empty: it would run into whatever follows it")
}
