//! Writes an image as a static ELF executable, for emulators to load and debuggers to read.

use object::elf;
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};

use super::object::{Access, Role};
use super::region::Region;
use super::{Image, Object, PlacedSymbol};

/// Loaders map files by the page, and no target's pages are larger than this.
const PAGE: u64 = 0x1_0000;

/// A range of memory, which is both a segment and a section.
struct Segment<'a> {
    name: &'static str,
    region: &'a Region,
    segment_flags: elf::ProgramFlags,
    section_flags: elf::SectionFlags,
}

struct Entry<'a> {
    symbol: PlacedSymbol<'a>,
    kind: elf::SymbolType,
    /// The ELF index of its section.
    section: u32,
}

impl Image {
    /// An executable that starts at `entry`, with the `e_flags` of `flags_from`.
    pub fn executable(&self, entry: u64, flags_from: &Object) -> Vec<u8> {
        let header = FileHeader {
            os_abi: elf::ELFOSABI_SYSV,
            abi_version: 0,
            e_type: elf::ET_EXEC,
            e_machine: elf::Machine(self.isa.machine),
            e_entry: entry,
            e_flags: elf::FileFlags(flags_from.flags),
        };
        let mut file = Vec::new();
        let writer = Writer::new(self.isa.endian, self.isa.word == 8, &mut file);
        write(writer, &header, &self.segments(), &self.entries())
            .expect("names from a string table fit into one");
        file
    }

    fn segments(&self) -> Vec<Segment<'_>> {
        let code = Segment {
            name: ".text",
            region: &self.code,
            segment_flags: elf::PF_R | elf::PF_X,
            section_flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR,
        };
        let data = Segment {
            name: ".data",
            region: &self.data,
            segment_flags: elf::PF_R | elf::PF_W,
            section_flags: elf::SHF_ALLOC | elf::SHF_WRITE,
        };
        if self.data().is_empty() { vec![code] } else { vec![code, data] }
    }

    /// Functions and variables, and the mapping symbols by which a debugger tells code from data.
    fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        for placed in self.placed.iter().filter(|placed| !placed.range.is_empty()) {
            let access = placed.section().access;
            for symbol in placed.object.symbols_in(placed.section()) {
                let kind = match symbol.role {
                    Role::Marker => elf::STT_NOTYPE,
                    _ if !symbol.is_landmark() => continue,
                    _ if access == Access::Code => elf::STT_FUNC,
                    _ => elf::STT_OBJECT,
                };
                let section = if access == Access::Writable { 2 } else { 1 };
                entries.push(Entry { symbol: placed.describe(symbol), kind, section });
            }
        }
        entries
    }
}

fn write<'a>(
    mut writer: Writer<'a>,
    header: &FileHeader,
    segments: &[Segment],
    entries: &[Entry<'a>],
) -> object::write::Result<()> {
    writer.reserve_file_header();
    writer.reserve_program_headers(segments.len() as u32);
    writer.reserve_null_section_index();
    let mut sections = Vec::new();
    for Segment { name, region, .. } in segments {
        let padding = region.range.start.wrapping_sub(writer.reserved_len()) % PAGE;
        let offset = writer.reserved_len() + padding;
        writer.reserve_until(offset + region.bytes.len() as u64);
        writer.reserve_section_index();
        sections.push((writer.add_section_name(name.as_bytes()), offset));
    }
    writer.reserve_null_symbol_index();
    let mut names = Vec::new();
    for entry in entries {
        writer.reserve_symbol_index(None);
        let name = Some(entry.symbol.name).filter(|name| !name.is_empty());
        names.push(name.map(|name| writer.add_string(name.as_bytes())));
    }
    writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab()?;
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    writer.write_file_header(header)?;
    writer.write_align_program_headers();
    for (segment, &(_, offset)) in segments.iter().zip(&sections) {
        writer.write_program_header(&segment.program_header(offset));
    }
    for (segment, &(_, offset)) in segments.iter().zip(&sections) {
        writer.pad_until(offset);
        writer.write(&segment.region.bytes);
    }
    writer.write_null_symbol();
    for (entry, name) in entries.iter().zip(names) {
        writer.write_symbol(&entry.sym(writer.string_offset(name)));
    }
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for (segment, &(name, offset)) in segments.iter().zip(&sections) {
        let name = writer.section_name_offset(Some(name));
        writer.write_section_header(&segment.section_header(name, offset));
    }
    writer.write_symtab_section_header(writer.symbol_count());
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(())
}

impl Segment<'_> {
    fn program_header(&self, offset: u64) -> ProgramHeader {
        let (address, size) = (self.region.range.start, self.region.bytes.len() as u64);
        ProgramHeader {
            p_type: elf::PT_LOAD,
            p_flags: self.segment_flags,
            p_offset: offset,
            p_vaddr: address,
            p_paddr: address,
            p_filesz: size,
            p_memsz: size,
            p_align: PAGE,
        }
    }

    fn section_header(&self, name: u32, offset: u64) -> SectionHeader {
        SectionHeader {
            sh_name: name,
            sh_type: elf::SHT_PROGBITS,
            sh_flags: self.section_flags,
            sh_addr: self.region.range.start,
            sh_offset: offset,
            sh_size: self.region.bytes.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: 1,
            sh_entsize: 0,
        }
    }
}

impl Entry<'_> {
    /// Local, since an image may hold many copies of one symbol.
    fn sym(&self, name: u32) -> Sym {
        Sym {
            section: Some(self.section),
            st_name: name,
            st_info: elf::SymbolInfo::new(elf::STB_LOCAL, self.kind),
            st_other: Default::default(),
            st_shndx: elf::SHN_UNDEF,
            st_value: self.symbol.address,
            st_size: self.symbol.size,
        }
    }
}
