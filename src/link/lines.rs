//! Source lines and types of results, from the DWARF of a relocatable object.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use gimli::{AttributeValue, DwarfSections, EndianSlice, RunTimeEndian};
use object::read::{File, ObjectSection as _};
use object::{Object as _, RelocationFlags, RelocationTarget};

use super::object::{Access, Home};
use super::{Object, ObjectSection};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLine {
    pub file: PathBuf,
    pub line: u64,
}

/// The lines of all the code in one object.
pub struct LineTable {
    /// Where each section is taken to be. In the object they all start at zero.
    bases: Vec<u64>,
    /// Sorted.
    rows: Vec<(Range<u64>, SourceLine)>,
}

impl ObjectSection {
    /// Empty if the object has no line information, or none that can be read.
    pub fn line_table(&self) -> LineTable {
        let mut end = 0_u64;
        let bases = self.object.sections.iter().map(|section| {
            let size = if section.access == Access::Code { section.size } else { return 0 };
            end += size + 1;
            end - size
        });
        let bases: Vec<_> = bases.collect();
        LineTable { rows: rows(&self.object, &bases).unwrap_or_default(), bases }
    }
}

impl LineTable {
    /// `section` is any of the same object.
    pub fn line(&self, section: &ObjectSection, offset: u64) -> Option<&SourceLine> {
        let address = self.bases[section.index] + offset;
        let before = &self.rows[..self.rows.partition_point(|row| row.0.start <= address)];
        before.last().filter(|row| row.0.contains(&address)).map(|row| &row.1)
    }
}

impl Object {
    /// Whether its debug information says that this function returns a `float` or a wider one.
    pub fn returns_float(&self, function: &str) -> Result<bool> {
        /// More typedefs and qualifiers than any result has.
        const DEPTH: usize = 32;
        let (sections, endian) = debug_sections(self, &vec![0; self.sections.len()])?;
        let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, endian));
        let Some(header) = dwarf.units().next()? else { return Ok(false) };
        let unit = dwarf.unit(header)?;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            let name = entry
                .attr_value(gimli::DW_AT_name)
                .and_then(|it| dwarf.attr_string(&unit, it).ok());
            if entry.tag() != gimli::DW_TAG_subprogram
                || name.is_none_or(|it| it.slice() != function.as_bytes())
            {
                continue;
            }
            let types = std::iter::successors(Some(entry.clone()), |entry| {
                let AttributeValue::UnitRef(offset) = entry.attr_value(gimli::DW_AT_type)? else {
                    return None;
                };
                unit.entry(offset).ok().filter(|it| it.tag() != gimli::DW_TAG_pointer_type)
            });
            return Ok(types.take(DEPTH).any(|it| {
                let size = it.attr_value(gimli::DW_AT_byte_size).and_then(|it| it.udata_value());
                let float = AttributeValue::Encoding(gimli::DW_ATE_float);
                it.attr_value(gimli::DW_AT_encoding) == Some(float) && size >= Some(4)
            }));
        }
        Ok(false)
    }
}

fn debug_sections(
    object: &Object,
    bases: &[u64],
) -> Result<(DwarfSections<Vec<u8>>, RunTimeEndian)> {
    let file = File::parse(&*object.bytes)?;
    let sections = DwarfSections::load(|id| relocated(object, &file, id.name(), bases))?;
    Ok((sections, if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big }))
}

fn rows(object: &Object, bases: &[u64]) -> Result<Vec<(Range<u64>, SourceLine)>> {
    let (sections, endian) = debug_sections(object, bases)?;
    let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, endian));
    let (mut headers, mut rows) = (dwarf.units(), Vec::new());
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let Some(program) = unit.line_program.clone() else { continue };
        let (mut program, mut open) = (program.rows(), None);
        while let Some((header, row)) = program.next_row()? {
            if let Some((start, line)) = open.take().filter(|&(start, _)| start < row.address()) {
                rows.push((start..row.address(), line));
            }
            if let (false, Some(entry), Some(line)) =
                (row.end_sequence(), row.file(header), row.line())
            {
                let mut file =
                    PathBuf::from(&*unit.comp_dir.map_or("".into(), |it| it.to_string_lossy()));
                let folder = entry.directory(header).filter(|_| entry.directory_index() != 0);
                for part in folder.into_iter().chain([entry.path_name()]) {
                    file.push(&*dwarf.attr_string(&unit, part)?.to_string_lossy());
                }
                let file = file.components().collect();
                open = Some((row.address(), SourceLine { file, line: line.get() }));
            }
        }
    }
    rows.sort_by_key(|row| row.0.start);
    Ok(rows)
}

/// The contents of a debug section, with its addresses and offsets filled in.
fn relocated(object: &Object, file: &File, name: &str, bases: &[u64]) -> Result<Vec<u8>> {
    let Some(section) = file.section_by_name(name) else { return Ok(Vec::new()) };
    let (isa, mut bytes) = (object.isa, section.uncompressed_data()?.into_owned());
    for (offset, entry) in section.relocations() {
        let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) =
            (entry.flags(), entry.target())
        else {
            continue;
        };
        let Some(relocation) = isa.relocation(r_type.0) else { continue };
        let Some(field) = relocation.field else { continue };
        let place = bytes.get_mut(offset as usize..).filter(|place| place.len() >= field.size());
        let Some(place) = place else { continue };
        // Our own table, since trimming padding moves symbols.
        let Some(symbol) = object.symbols.get(symbol.0) else { continue };
        let base = if let Home::Section(index) = symbol.home { bases[index] } else { 0 };
        let addend = if entry.has_implicit_addend() {
            field.read(place, isa.endian)
        } else {
            entry.addend()
        };
        let value = base.wrapping_add(symbol.value).wrapping_add_signed(addend);
        relocation.write(isa, place, value as i64).map_err(anyhow::Error::msg)?;
    }
    Ok(bytes)
}
