//! Works out the value of each relocation, and adds the slots and veneers that some need.

use super::unit::{Destination, Patch};
use super::{Image, Unit};
use crate::isa::{Base, Callee, Formula, Route, Target, Veneer};
use crate::kind::{Fault, Kind};

/// What the relocations of one copy of a unit refer to.
pub(super) struct Scope<'a> {
    pub unit: &'a Unit,
    /// Of each part.
    pub addresses: &'a [u64],
    pub holes: &'a [Hole],
    /// Where the slots start that these parts have to themselves.
    pub own_slots: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Hole {
    pub address: u64,
    pub is_function: bool,
    /// As [`Callee::flags`].
    pub flags: Option<u32>,
}

/// Slots that hold the same address are one, since a pair of instructions must agree on theirs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SlotKey {
    contents: u64,
    /// Set for a slot that must lie near the others of its copy.
    own_slots: Option<u64>,
}

/// The terms of a relocation's formula.
struct Terms {
    symbol: u64,
    addend: i64,
    place: u64,
    own_slots: u64,
}

impl<'a> Scope<'a> {
    /// All of the parts that will be patched must be in `image`.
    pub fn new(image: &Image, unit: &'a Unit, addresses: &'a [u64], holes: &'a [Hole]) -> Self {
        let own_slots = image.code.cursor.next_multiple_of(image.isa.word as u64);
        Self { unit, addresses, holes, own_slots }
    }
}

impl Image {
    /// Applies `patches` to the part with this index. All parts must have been placed.
    pub(super) fn patch<'a>(
        &mut self,
        scope: &Scope,
        part: usize,
        patches: impl IntoIterator<Item = &'a Patch>,
    ) -> Result<(), Fault> {
        patches.into_iter().try_for_each(|patch| {
            let applied = self.apply(scope, part, patch);
            applied.map_err(|fault| scope.unit.parts[part].fault(&patch.site, &fault.message))
        })
    }

    fn apply(&mut self, scope: &Scope, part: usize, patch: &Patch) -> Result<(), Fault> {
        let Patch { site, mut relocation, mut formula, destination } = *patch;
        let (isa, section) = (self.isa, scope.unit.parts[part].section());
        let address = scope.addresses[part] + site.offset as u64;
        let mut terms = Terms {
            symbol: self.address_in(scope, destination),
            addend: site.addend,
            place: scope.addresses[part] + site.anchor as u64,
            own_slots: scope.own_slots,
        };
        if let Some(route) = relocation.route {
            let callee = self.callee(scope, part, destination);
            if destination == Destination::Absent {
                // Address 0 may be out of reach, and a guarded call is never taken anyway.
                terms.symbol = self.add_code(&isa.trap.repeat(4)[..4])?;
            }
            match route(self.region_for(section).at(address), &callee) {
                Route::Direct => {}
                Route::Changed(changed) => (relocation, formula) = (changed, changed.formula),
                Route::Through(veneer) => {
                    let beyond = site.addend.wrapping_sub(relocation.bias);
                    terms.symbol = self.veneer(veneer, terms.symbol.wrapping_add_signed(beyond))?;
                    terms.addend = relocation.bias;
                }
            }
            terms.symbol &= !isa.mode_bit();
        }
        let value = self.evaluate(formula, &terms)?.wrapping_add(site.second_addend);
        relocation.write(isa, self.region_for(section).at(address), value).map_err(|problem| {
            let symbol = terms.symbol;
            refusal(format!("{problem} (the symbol is at {symbol:#x}, the place at {address:#x})"))
        })
    }

    fn address_in(&self, scope: &Scope, destination: Destination) -> u64 {
        match destination {
            Destination::Hole(hole) => scope.holes[hole].address,
            Destination::Part { index, value, .. } => scope.addresses[index].wrapping_add(value),
            Destination::Absolute(address) => address,
            Destination::Got => self.got(),
            Destination::Absent => 0,
        }
    }

    fn callee(&self, scope: &Scope, caller: usize, destination: Destination) -> Callee {
        let mode = (self.address_in(scope, destination) & self.isa.mode_bit()) as usize;
        let (is_function, flags) = match destination {
            Destination::Hole(hole) => (scope.holes[hole].is_function, scope.holes[hole].flags),
            Destination::Part { index, is_function, .. } => {
                let parts = &scope.unit.parts;
                (is_function, parts[index].flags_seen_from(&parts[caller]))
            }
            _ => (false, None),
        };
        Callee { mode: (is_function || mode != 0).then_some(mode), flags }
    }

    /// Slots lie among the code, so any address below them all will do for the table's.
    fn got(&self) -> u64 {
        self.code.range.start & !7
    }

    fn evaluate(&mut self, formula: Formula, terms: &Terms) -> Result<i64, Fault> {
        let floor = |address: u64, size: u64| address & !(size - 1);
        let sum = terms.symbol.wrapping_add_signed(terms.addend);
        let own_slots = matches!(formula.base, Base::OwnSlots(_)).then_some(terms.own_slots);
        let mut slot = |contents| self.slot(SlotKey { contents, own_slots });
        let target = match formula.target {
            Target::Symbol => sum,
            Target::Slot => slot(terms.symbol)?.wrapping_add_signed(terms.addend),
            Target::SlotOfSum(size) => slot(floor(sum.wrapping_add(size / 2), size))?,
            Target::OwnSlots => terms.own_slots.wrapping_add_signed(terms.addend),
        };
        let base = match formula.base {
            Base::Zero => 0,
            Base::Place => terms.place,
            Base::Block { size, ahead } => floor(terms.place + ahead, size),
            Base::Page(size) => floor(terms.place, size) + target % size,
            Base::TargetBlock(size) => floor(target, size),
            Base::Got => self.got(),
            Base::OwnSlots(size) => floor(terms.own_slots, size),
        };
        Ok(target.wrapping_sub(base) as i64)
    }

    fn slot(&mut self, key: SlotKey) -> Result<u64, Fault> {
        if let Some(&address) = self.slots.get(&key) {
            return Ok(address);
        }
        let word = self.isa.word;
        let bytes = match self.isa.endian {
            object::Endianness::Little => &key.contents.to_le_bytes()[..word],
            object::Endianness::Big => &key.contents.to_be_bytes()[8 - word..],
        };
        let address = self.code.append(bytes, word as u64, word as u64)?;
        self.slots.insert(key, address);
        Ok(address)
    }

    fn add_code(&mut self, code: &[u8]) -> Result<u64, Fault> {
        let address = self.code.append(code, code.len() as u64, 4)?;
        self.veneers.push(address..self.code.end());
        Ok(address)
    }

    fn veneer(&mut self, veneer: &Veneer, symbol: u64) -> Result<u64, Fault> {
        let address = self.add_code(veneer.code)?;
        for hole in veneer.holes {
            let place = address + hole.offset as u64;
            let terms = Terms { symbol, addend: 0, place, own_slots: 0 };
            let value = self.evaluate(hole.relocation.formula, &terms)?;
            hole.relocation.write(self.isa, self.code.at(place), value).map_err(refusal)?;
        }
        Ok(address)
    }
}

fn refusal(problem: String) -> Fault {
    Fault::new(Kind::Relocation, problem)
}
