//! Lays units out in guest memory, as a copy-and-patch compiler does.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::borders::{BORDER, POISON};
use super::final_jump::FinalJump;
use super::object::{Access, Section};
use super::patch::{Hole, Scope, SlotKey};
use super::region::Region;
use super::unit::{Destination, Part, SectionKey};
use super::{Object, Unit};
use crate::isa::Isa;
use crate::kind::Fault;

/// Patched code and data, at their guest addresses. A call that fails leaves it as it was.
#[derive(Clone)]
pub struct Image {
    pub(super) isa: &'static Isa,
    /// Also holds constants, address slots and veneers.
    pub(super) code: Region,
    pub(super) data: Region,
    pub(super) placed: Vec<Placed>,
    /// The addresses of the slots that stand in for a global offset table.
    pub(super) slots: FxHashMap<SlotKey, u64>,
    pub(super) veneers: Vec<Range<u64>>,
    shared: FxHashMap<SectionKey, u64>,
    /// For each linked unit, the addresses of its shared parts.
    linked: FxHashMap<u64, Addresses>,
    /// A known failure stops at the same instructions again and again, and to decode one is dear.
    pub(super) decoded: Arc<Mutex<Decoded>>,
}

/// The text of instructions, by their address and a hash of the code that leads up to them.
type Decoded = FxHashMap<(u64, u64), Option<String>>;

/// One address for each part of a unit.
type Addresses = SmallVec<[u64; 8]>;

/// A section in the image.
#[derive(Clone)]
pub(super) struct Placed {
    pub object: Arc<Object>,
    pub section: usize,
    pub range: Range<u64>,
}

/// One unit of a copy, and what fills its holes.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub unit: &'a Unit,
    pub bind: &'a dyn Fn(&str) -> Binding,
}

/// What fills a hole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    /// A data address or an immediate.
    Value(u64),
    /// A function's address, with the Thumb bit if it has one.
    Code(u64),
    /// The entry of the piece with this index, in the same copy.
    Piece(usize),
}

/// Where a piece went.
#[derive(Clone, Debug)]
pub struct Copied {
    /// The address to call, with the Thumb bit if it has one.
    pub entry: u64,
    /// The copy of the symbol's own section.
    pub range: Range<u64>,
    /// Whether its final jump was dropped.
    #[cfg(test)]
    pub falls_through: bool,
    pub hole_sites: Vec<HoleSite>,
}

/// A relocation that was filled from a hole.
#[derive(Clone, Debug)]
pub struct HoleSite {
    pub address: u64,
    pub name: Arc<str>,
}

/// A piece between being placed and being patched.
struct Unpatched<'a> {
    unit: &'a Unit,
    bindings: SmallVec<[Binding; 8]>,
    dropped: Option<&'a FinalJump>,
    range: Range<u64>,
}

impl Image {
    /// An empty image. Writable sections go to `data`, and all else to `code`.
    pub fn new(isa: &'static Isa, code: Range<u64>, data: Range<u64>) -> Self {
        Self {
            isa,
            code: Region::new("code", code, isa.trap, 0),
            data: Region::new("writable data", data, &POISON, BORDER),
            placed: Vec::new(),
            slots: FxHashMap::default(),
            veneers: Vec::new(),
            shared: FxHashMap::default(),
            linked: FxHashMap::default(),
            decoded: Arc::default(),
        }
    }

    /// Puts the next code at `address`, or as soon after it as its alignment and what is already
    /// placed allow.
    pub fn seek(&mut self, address: u64) {
        self.code.cursor = address.max(self.code.end());
    }

    /// From the start of the code range to the end of what is placed. Gaps trap when executed.
    pub fn code(&self) -> &[u8] {
        &self.code.bytes
    }

    /// The code at these addresses, which may reach beyond what is placed. Gaps trap.
    pub fn code_in(&self, range: Range<u64>) -> Vec<u8> {
        self.code.read(range)
    }

    /// All that is placed, in no order. Slots count as constants, and veneers as code.
    pub fn sections(&self) -> impl Iterator<Item = (Range<u64>, Access)> {
        let placed = self.placed.iter().map(|it| (it.range.clone(), it.section().access));
        let slots =
            self.slots.values().map(|&it| (it..it + self.isa.word as u64, Access::Constant));
        placed.chain(slots).chain(self.veneers.iter().map(|it| (it.clone(), Access::Code)))
    }

    /// Whether the address lies in a section of constants, or in a slot.
    pub fn is_constant(&self, address: u64) -> bool {
        self.sections()
            .any(|(range, access)| access == Access::Constant && range.contains(&address))
    }

    /// The address after the code that is placed.
    pub fn end(&self) -> u64 {
        self.code.end()
    }

    /// From the start of the data range to the end of the last border. Empty without any data.
    pub fn data(&self) -> &[u8] {
        &self.data.bytes
    }

    /// The bytes that are left for code.
    pub fn remaining(&self) -> u64 {
        self.code.range.end.saturating_sub(self.code.cursor)
    }

    /// Places what all copies of `unit` share, such as routines and constants, unless another unit
    /// already brought it. [`Self::copy`] does this by itself, ahead of the first piece.
    pub fn link(&mut self, unit: &Unit) -> Result<(), Fault> {
        if self.linked.contains_key(&unit.id) {
            return Ok(());
        }
        let is_new = |part: &Part| !part.is_private && !self.shared.contains_key(&part.key);
        let new: Vec<_> = (0..unit.parts.len()).filter(|&it| is_new(&unit.parts[it])).collect();
        let known = |part: &Part| self.shared.get(&part.key).copied().unwrap_or(0);
        let mut addresses: Addresses = unit.parts.iter().map(known).collect();
        self.atomically(|image| {
            for &index in &new {
                addresses[index] = image.place_whole(&unit.parts[index])?;
            }
            let scope = Scope::new(image, unit, &addresses, &[]);
            new.iter().try_for_each(|&index| image.patch(&scope, index, &unit.parts[index].patches))
        })?;
        self.shared.extend(new.iter().map(|&index| (unit.parts[index].key, addresses[index])));
        self.linked.insert(unit.id, addresses);
        Ok(())
    }

    /// Copies one unit whose holes are all plain values, and returns its entry.
    pub fn load(&mut self, unit: &Unit, holes: &dyn Fn(&str) -> u64) -> Result<u64, Fault> {
        Ok(self.copy(&[Piece { unit, bind: &|hole| Binding::Value(holes(hole)) }])?[0].entry)
    }

    /// Copies the pieces end to end, and drops each final jump that leads to the very next piece.
    /// Whatever else depends on a piece's holes or address is copied after the last piece.
    pub fn copy(&mut self, pieces: &[Piece]) -> Result<Vec<Copied>, Fault> {
        pieces.iter().try_for_each(|piece| self.link(piece.unit))?;
        self.atomically(|image| {
            let mut unpatched = SmallVec::<[Unpatched; 2]>::new();
            for index in 0..pieces.len() {
                let piece = image.place_piece(pieces, index)?;
                if let Some(Unpatched { dropped: Some(jump), range, .. }) = unpatched.last() {
                    let gap = (piece.range.start - range.end) as usize;
                    image.isa.modes[jump.mode].fill(&mut image.code.at(range.end)[..gap]);
                }
                unpatched.push(piece);
            }
            unpatched.iter().map(|piece| image.patch_piece(piece, &unpatched)).collect()
        })
    }

    fn place_piece<'a>(
        &mut self,
        pieces: &[Piece<'a>],
        index: usize,
    ) -> Result<Unpatched<'a>, Fault> {
        let Piece { unit, bind } = pieces[index];
        let bindings: SmallVec<[_; 8]> = unit.holes().map(bind).collect();
        let dropped = unit.final_jump.as_ref().filter(|jump| {
            let can_fall_into = |next: &Piece| jump.can_fall_into(unit.root(), next.unit);
            bindings[jump.hole] == Binding::Piece(index + 1)
                && pieces.get(index + 1).is_some_and(can_fall_into)
        });
        let contents = unit.root().contents();
        let contents = dropped.map_or(contents, |jump| &contents[..jump.kept]);
        let size = contents.len() as u64;
        let start = self.place(unit.root(), contents, size)?;
        if let Some(jump) = dropped {
            self.isa.modes[jump.mode].fill(&mut self.code.at(start)[jump.blanked.clone()]);
        }
        Ok(Unpatched { unit, bindings, dropped, range: start..start + size })
    }

    fn patch_piece(&mut self, piece: &Unpatched, all: &[Unpatched]) -> Result<Copied, Fault> {
        let unit = piece.unit;
        let private = || unit.parts.iter().enumerate().filter(|(_, part)| part.is_private);
        let mut addresses = self.linked[&unit.id].clone();
        addresses[0] = piece.range.start;
        for (index, part) in private().skip(1) {
            addresses[index] = self.place_whole(part)?;
        }
        let holes = piece.bindings.iter().map(|binding| match *binding {
            Binding::Value(address) => Hole { address, is_function: false, flags: None },
            Binding::Code(address) => Hole { address, is_function: true, flags: None },
            Binding::Piece(index) => Hole {
                address: all[index].entry(),
                is_function: true,
                flags: all[index].unit.root().flags_seen_from(unit.root()),
            },
        });
        let holes: SmallVec<[_; 8]> = holes.collect();
        let scope = Scope::new(self, unit, &addresses, &holes);
        let mut hole_sites = Vec::with_capacity(unit.root().patches.len());
        for (index, part) in private() {
            let dropped = piece.dropped.filter(|_| index == 0).map(|jump| jump.site);
            let patches = part.patches.iter().filter(|patch| Some(patch.site.offset) != dropped);
            self.patch(&scope, index, patches.clone())?;
            hole_sites.extend(patches.filter_map(|patch| {
                let Destination::Hole(hole) = patch.destination else { return None };
                let address = addresses[index] + patch.site.offset as u64;
                Some(HoleSite { address, name: unit.holes[hole].clone() })
            }));
        }
        Ok(Copied {
            entry: piece.entry(),
            range: piece.range.clone(),
            #[cfg(test)]
            falls_through: piece.dropped.is_some(),
            hole_sites,
        })
    }

    fn place_whole(&mut self, part: &Part) -> Result<u64, Fault> {
        self.place(part, part.contents(), part.section().size)
    }

    fn place(&mut self, part: &Part, contents: &[u8], size: u64) -> Result<u64, Fault> {
        let section = part.section();
        let address = self.region_for(section).append(contents, size, section.alignment);
        let address = address.map_err(|Fault { kind, message }| {
            let (section, file) = (&section.name, &part.object.name);
            Fault::new(kind, format!("no room for {section} of {file}: {message}"))
        })?;
        let (object, range) = (part.object.clone(), address..address + size);
        self.placed.push(Placed { object, section: part.key.section, range });
        Ok(address)
    }

    pub(super) fn region_for(&mut self, section: &Section) -> &mut Region {
        if section.access == Access::Writable { &mut self.data } else { &mut self.code }
    }

    /// Undoes a change that fails, so that nothing half patched can be found or run later.
    fn atomically<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let (code, data, cursor) = (self.code.end(), self.data.end(), self.code.cursor);
        let placed = self.placed.len();
        change(self).inspect_err(|_| {
            self.code.truncate(code);
            self.data.truncate(data);
            self.code.cursor = cursor;
            self.placed.truncate(placed);
            self.slots.retain(|_, address| *address < code);
            self.veneers.retain(|range| range.start < code);
        })
    }
}

impl Unpatched<'_> {
    fn entry(&self) -> u64 {
        (self.range.start + self.unit.extent.start) | self.unit.mode as u64
    }
}

impl Placed {
    pub fn section(&self) -> &Section {
        &self.object.sections[self.section]
    }
}
