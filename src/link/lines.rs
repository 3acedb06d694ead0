//! Source lines, from the DWARF of a relocatable object.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use gimli::{EndianSlice, RunTimeEndian};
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

fn rows(object: &Object, bases: &[u64]) -> Result<Vec<(Range<u64>, SourceLine)>> {
    let file = File::parse(&*object.bytes)?;
    let sections = gimli::DwarfSections::load(|id| relocated(object, &file, id.name(), bases))?;
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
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
