//! Translates between an image's addresses and its symbols.

use xxhash_rust::xxh3::xxh3_64;

use super::Image;
use super::image::Placed;
use super::object::{Access, Role, Symbol};
use crate::isa::LONGEST_INSTRUCTION;

/// A function or variable in an image.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedSymbol<'a> {
    pub name: &'a str,
    /// A function's includes the Thumb bit.
    pub address: u64,
    pub size: u64,
}

impl Image {
    /// The address of the first copy of `name`. A global symbol goes before a local one.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        let named = self.placed.iter().flat_map(|placed| {
            let symbols = placed.object.symbols_in(placed.section());
            symbols.filter(|symbol| symbol.name == name).map(move |symbol| (placed, symbol))
        });
        let (placed, symbol) =
            named.min_by_key(|(_, symbol)| std::cmp::Reverse(symbol.strength))?;
        Some(placed.describe(symbol).address)
    }

    /// Names an address as `symbol+0x1c`.
    pub fn locate(&self, address: u64) -> Option<String> {
        let placed = self.placed_at(address)?;
        let offset = address - placed.range.start;
        let start = |symbol: &Symbol| placed.object.offset_of(symbol);
        let before = placed.landmarks().filter(|symbol| start(symbol) <= offset);
        Some(match before.max_by_key(|symbol| (start(symbol), symbol.strength)) {
            Some(symbol) => format!("{}+{:#x}", symbol.name, offset - start(symbol)),
            None => format!("{}+{offset:#x}", placed.section().name),
        })
    }

    /// Disassembles the patched instruction at `address`.
    pub fn instruction_at(&self, address: u64) -> Option<String> {
        let address = address & !self.isa.mode_bit();
        let placed = self.placed_at(address).filter(|it| it.section().access == Access::Code)?;
        let run = placed.section().run_at(address - placed.range.start)?;
        let end = placed.range.end.min(address + LONGEST_INSTRUCTION);
        let decode_from = |start: u64| {
            let lines = placed.object.disassemble(run.mode, &self.code_in(start..end), start);
            lines.into_iter().find(|line| line.offset == address).map(|line| line.text)
        };
        // An earlier instruction may make this one conditional.
        let start = placed.range.start + run.offset;
        let mut known = self.decoded.lock().expect("no panic under the lock");
        let text = known.entry((address, xxh3_64(&self.code_in(start..end))));
        text.or_insert_with(|| decode_from(start).or_else(|| decode_from(address))).clone()
    }

    fn placed_at(&self, address: u64) -> Option<&Placed> {
        self.placed.iter().find(|placed| placed.range.contains(&address))
    }
}

impl Placed {
    pub fn landmarks(&self) -> impl Iterator<Item = &Symbol> {
        self.object.symbols_in(self.section()).filter(|symbol| symbol.is_landmark())
    }

    pub fn describe<'a>(&self, symbol: &'a Symbol) -> PlacedSymbol<'a> {
        let offset = self.object.offset_of(symbol);
        // An assembly label that is not declared a function still has to be called in its mode.
        let mode = self.section().mode_at(offset).filter(|_| symbol.role != Role::Marker);
        let address = self.range.start.wrapping_add(offset);
        let size = symbol.size.min(self.range.end.saturating_sub(address));
        PlacedSymbol { name: &symbol.name, address: address | mode.unwrap_or(0) as u64, size }
    }
}
