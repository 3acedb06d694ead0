//! The sections of objects, for those who study code without placing it.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::listing::by_capstone;
use super::object::{Access, Role, Section};
use super::unit::{Destination, Part, Patch};
use super::{Image, Line, Object, Unit};

/// The same for every copy of a section.
pub type SectionId = (u64, usize);

/// A section as its object has it, before patching.
#[derive(Clone)]
pub struct ObjectSection {
    pub(super) object: Arc<Object>,
    pub(super) index: usize,
}

/// The part of a section from one symbol to the next.
pub struct Function {
    pub name: String,
    pub range: Range<u64>,
}

/// A section that a unit reaches.
pub struct Reached {
    pub section: ObjectSection,
    pub is_library: bool,
    pub references: Vec<Reference>,
}

/// A relocation at the offset `from` that leads to the offset `to` in one of the unit's sections.
pub struct Reference {
    pub from: u64,
    pub section: usize,
    pub to: u64,
}

impl Image {
    /// Each copy of a section, in the order in which they were placed.
    pub fn placements(&self) -> impl Iterator<Item = (Range<u64>, ObjectSection)> {
        self.placed.iter().map(|placed| {
            let section = ObjectSection { object: placed.object.clone(), index: placed.section };
            (placed.range.clone(), section)
        })
    }

    /// The addresses of the slots that stand in for a global offset table.
    pub fn slot_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.slots.values().map(|&slot| slot..slot + self.isa.word as u64)
    }

    /// All the addresses that it may use for code.
    pub fn code_range(&self) -> Range<u64> {
        self.code.range.clone()
    }
}

impl Unit {
    /// Where the symbol starts in the first of [`Self::reached`].
    pub fn offset(&self) -> u64 {
        self.extent.start
    }

    pub fn holds(&self, section: SectionId) -> bool {
        self.parts.iter().any(|part| (part.key.object, part.key.section) == section)
    }

    pub fn reached(&self) -> Vec<Reached> {
        let is_library = |object: &Object| {
            let mut names = object.exports().map(|index| &object.symbols[index].name);
            names.any(|name| self.support_symbols().contains(name.as_str()))
        };
        let reached = |part: &Part| Reached {
            section: ObjectSection { object: part.object.clone(), index: part.key.section },
            is_library: part.object.id != self.root().object.id && is_library(&part.object),
            references: part.patches.iter().filter_map(|patch| part.reference(patch)).collect(),
        };
        self.parts.iter().map(reached).collect()
    }
}

impl Part {
    fn reference(&self, patch: &Patch) -> Option<Reference> {
        let Destination::Part { index, value, .. } = patch.destination else { return None };
        let is_section = self.object.symbols[patch.site.symbol].role == Role::Section;
        let beyond =
            if is_section { patch.site.addend.wrapping_sub(patch.relocation.bias) } else { 0 };
        let (from, to) = (patch.site.offset as u64, value.wrapping_add_signed(beyond));
        Some(Reference { from, section: index, to })
    }
}

impl ObjectSection {
    pub fn id(&self) -> SectionId {
        (self.object.id, self.index)
    }

    pub fn name(&self) -> &str {
        &self.section().name
    }

    /// As [`Object::stencil`].
    pub fn stencil(&self) -> Option<&str> {
        self.object.stencil()
    }

    pub fn object_name(&self) -> &str {
        self.object.name()
    }

    /// The section of the same name and the same bytes, in another build of its object.
    pub fn same_in(&self, builds: &[Arc<Object>]) -> Option<Self> {
        let builds = builds.iter().filter(|build| build.name == self.object.name);
        let mut sections = builds.flat_map(|object| {
            (0..object.sections.len()).map(|index| Self { object: object.clone(), index })
        });
        sections.find(|it| it.section().name == self.section().name && it.bytes() == self.bytes())
    }

    pub fn access(&self) -> Access {
        self.section().access
    }

    pub fn alignment(&self) -> u64 {
        self.section().alignment
    }

    pub fn bytes(&self) -> &[u8] {
        self.object.contents(self.section())
    }

    /// The offsets at which the patcher writes, sorted.
    pub fn patched_offsets(&self) -> Vec<u64> {
        let sites = self.section().sites.iter().filter(|site| site.formula().is_some());
        sites.map(|site| site.offset as u64).sorted().collect()
    }

    /// Each instruction with its mode, and the data between them with none. The text is always
    /// capstone's.
    pub fn disassemble(&self) -> Vec<(Option<usize>, Line)> {
        let (section, bytes) = (self.section(), self.bytes());
        let lines = self.split_at(section.runs.iter().map(|run| run.offset)).flat_map(|range| {
            let mode = section.mode_at(range.start);
            let bytes = &bytes[range.start as usize..range.end as usize];
            let lines = by_capstone(self.object.isa, mode, bytes, range.start);
            lines.into_iter().map(move |line| (mode, line))
        });
        lines.collect()
    }

    /// They cover the section, in order.
    pub fn functions(&self) -> Vec<Function> {
        let landmarks = self.object.symbols_in(self.section()).filter(|it| it.is_landmark());
        let by_strength = landmarks.sorted_by_key(|symbol| symbol.strength);
        let names: std::collections::HashMap<_, _> =
            by_strength.map(|symbol| (self.object.offset_of(symbol), &symbol.name)).collect();
        let name = |start| names.get(&start).copied().unwrap_or(&self.section().name).clone();
        let ranges = self.split_at(names.keys().copied());
        ranges.map(|range| Function { name: name(range.start), range }).collect()
    }

    fn split_at(&self, offsets: impl Iterator<Item = u64>) -> impl Iterator<Item = Range<u64>> {
        let size = self.bytes().len() as u64;
        let bounds = offsets.filter(|&offset| offset < size).chain([0, size]).sorted().dedup();
        bounds.tuple_windows().map(|(start, end)| start..end)
    }

    pub(super) fn section(&self) -> &Section {
        &self.object.sections[self.index]
    }
}
