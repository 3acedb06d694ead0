//! The sections and symbols that the assembler gathers, and the ELF object made of them.

use indexmap::IndexMap;
use object::write::{self, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};

use super::encode::{Encoded, Reference, Relocation};
use super::{Error, Result};

const MAX_SECTION_SIZE: usize = 16 << 20;
const MAX_ALIGNMENT: u32 = 1 << 16;
const PRODUCER: &str = concat!("stencilcheck ", env!("CARGO_PKG_VERSION"), " TriCore back end");

#[derive(Clone, Copy)]
pub struct Location {
    pub section: usize,
    pub offset: u32,
}

#[derive(Default)]
pub struct Symbol {
    pub location: Option<Location>,
    pub size: u32,
    pub global: bool,
    pub weak: bool,
}

struct Section {
    kind: SectionKind,
    alignment: u32,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Object<'a> {
    sections: IndexMap<String, Section>,
    current: usize,
    symbols: IndexMap<&'a str, Symbol>,
    references: Vec<(Location, Reference<'a>)>,
    pub comments: Vec<&'a str>,
}

impl<'a> Object<'a> {
    pub fn new() -> Self {
        let mut object = Self { comments: vec![PRODUCER], ..Self::default() };
        object.enter(".text", None);
        object
    }

    /// Switches to a section. Without flags, its name says what it holds.
    pub fn enter(&mut self, name: &str, flags: Option<&str>) {
        let has = |flag, prefix| flags.map_or(name.starts_with(prefix), |all| all.contains(flag));
        let kind = match name {
            _ if has('x', ".text") => SectionKind::Text,
            _ if name.starts_with(".bss") => SectionKind::UninitializedData,
            _ if has('w', ".data") => SectionKind::Data,
            _ => SectionKind::ReadOnlyData,
        };
        let alignment = if kind == SectionKind::Text { 2 } else { 1 };
        let entry = self.sections.entry(name.into());
        self.current = entry.index();
        let section = entry.or_insert(Section { kind, alignment, bytes: Vec::new() });
        if section.kind == SectionKind::ReadOnlyData {
            section.kind = kind;
        }
    }

    pub fn here(&self) -> Location {
        Location { section: self.current, offset: self.sections[self.current].bytes.len() as u32 }
    }

    pub fn symbol(&mut self, name: &'a str) -> &mut Symbol {
        self.symbols.entry(name).or_default()
    }

    pub fn define(&mut self, name: &'a str) -> Result<()> {
        let here = self.here();
        match self.symbol(name).location.replace(here) {
            Some(_) => Err(Error(format!("`{name}` is defined twice"))),
            None => Ok(()),
        }
    }

    /// Appends zeros, which in code are no-ops.
    pub fn skip(&mut self, size: u32) -> Result<()> {
        let bytes = &mut self.sections[self.current].bytes;
        let end = bytes.len() + size as usize;
        if end > MAX_SECTION_SIZE {
            return Err(Error::unsupported("a section of more than 16 MiB"));
        }
        bytes.resize(end, 0);
        Ok(())
    }

    pub fn align(&mut self, alignment: u32) -> Result<()> {
        if !alignment.is_power_of_two() || alignment > MAX_ALIGNMENT {
            return Err(Error::expected("a power of two up to 65536", alignment));
        }
        let section = &mut self.sections[self.current];
        section.alignment = section.alignment.max(alignment);
        let offset = self.here().offset;
        self.skip(offset.next_multiple_of(alignment) - offset)
    }

    pub fn append(&mut self, encoded: Encoded<'a>, size: usize) -> Result<()> {
        if self.sections[self.current].kind.is_bss() {
            return Err(Error("a .bss section can only reserve space".into()));
        }
        if let Some(reference) = encoded.reference {
            self.symbol(reference.symbol);
            self.references.push((self.here(), reference));
        }
        self.sections[self.current].bytes.extend(&encoded.bits.to_le_bytes()[..size]);
        Ok(())
    }

    /// Fills in the jumps to local labels of their own section, and returns the other references.
    fn resolve_local_jumps(&mut self) -> Result<Vec<(Location, Reference<'a>)>> {
        let mut others = Vec::new();
        for &(place, reference) in &self.references {
            let Reference { relocation, symbol: name, addend } = reference;
            let symbol = &self.symbols[name];
            let local_jump = matches!(relocation, Relocation::Jump | Relocation::Branch)
                && !(symbol.global || symbol.weak);
            match symbol.location {
                Some(target) if local_jump && target.section == place.section => {
                    let distance = i64::from(target.offset) + addend - i64::from(place.offset);
                    let bits = relocation.displacement(distance).ok_or_else(|| {
                        Error(format!("a jump cannot reach `{name}`, {distance} bytes away"))
                    })?;
                    let bytes = &mut self.sections[place.section].bytes[place.offset as usize..];
                    bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, set)| *byte |= set);
                }
                None if name.starts_with(".L") => {
                    return Err(Error(format!("the label `{name}` is not defined")));
                }
                _ => others.push((place, reference)),
            }
        }
        Ok(others)
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        let references = self.resolve_local_jumps()?;
        let mut bytes = self.write(&references).map_err(|error| Error(error.to_string()))?;
        const E_MACHINE: std::ops::Range<usize> = 18..20;
        bytes[E_MACHINE].copy_from_slice(&elf::EM_TRICORE.0.to_le_bytes());
        Ok(bytes)
    }

    fn write(&self, references: &[(Location, Reference)]) -> write::Result<Vec<u8>> {
        // `object` cannot write TriCore. Xtensa differs only in `e_machine`, which `finish` sets.
        let mut file =
            write::Object::new(BinaryFormat::Elf, Architecture::Xtensa, Endianness::Little);
        file.flags = FileFlags::Elf {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_flags: elf::EF_TRICORE_V1_6_1,
        };
        let mut sections = Vec::new();
        for (name, section) in &self.sections {
            let id = file.add_section(Vec::new(), name.as_bytes().into(), section.kind);
            if section.kind.is_bss() {
                file.append_section_bss(id, section.bytes.len() as u64, section.alignment.into());
            } else {
                file.set_section_data(id, &section.bytes[..], section.alignment.into());
            }
            sections.push(id);
        }
        let comment = file.add_section(Vec::new(), b".comment".into(), SectionKind::OtherString);
        file.set_section_data(comment, (self.comments.join("\0") + "\0").into_bytes(), 1);

        let mut add_symbol = |name: &str, symbol: &Symbol| {
            let exported = symbol.global || symbol.weak || symbol.location.is_none();
            file.add_symbol(write::Symbol {
                name: name.into(),
                value: symbol.location.map_or(0, |at| at.offset.into()),
                size: symbol.size.into(),
                kind: match symbol.location.map(|at| self.sections[at.section].kind) {
                    Some(SectionKind::Text) => SymbolKind::Text,
                    Some(_) => SymbolKind::Data,
                    None => SymbolKind::Unknown,
                },
                scope: if exported { SymbolScope::Dynamic } else { SymbolScope::Compilation },
                weak: symbol.weak,
                section: (symbol.location).map_or(SymbolSection::Undefined, |at| {
                    SymbolSection::Section(sections[at.section])
                }),
                flags: SymbolFlags::None,
            })
        };
        let named = self.symbols.keys().filter(|name| !name.starts_with(".L"));
        let mut ids = IndexMap::new();
        for name in named.chain(references.iter().map(|(_, reference)| &reference.symbol)) {
            ids.entry(*name).or_insert_with(|| add_symbol(name, &self.symbols[name]));
        }
        for (place, reference) in references {
            let relocation = write::Relocation {
                offset: place.offset.into(),
                symbol: ids[reference.symbol],
                addend: (reference.addend as i32).into(),
                flags: RelocationFlags::Elf { r_type: reference.relocation.elf_type() },
            };
            file.add_relocation(sections[place.section], relocation)?;
        }
        file.write()
    }
}
