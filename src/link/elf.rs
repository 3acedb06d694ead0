//! Reads and validates an ELF file, so that nothing later has to distrust an index or an offset.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use object::read::elf::{Crel, FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{Endian, Endianness, FileKind, SymbolIndex, elf};

use super::object::{Access, Entries, Home, Object, Role, Run, Section, Strength, Symbol};
use super::padding;
use crate::isa::{self, Declarations, Isa, Site, SiteSymbol, Surroundings};

const DAMAGED: &str = "it is truncated or damaged; build or fetch it again";
const ONLY_LTO: &str = "it holds intermediate code only; build it without -flto";
const CONSTRUCTOR_LISTS: [&str; 3] = [".preinit_array", ".init_array", ".ctors"];
/// The x86-64 psABI's section for common symbols that the medium code model keeps far away.
const SHN_X86_64_LCOMMON: u16 = 0xff02;

pub(super) fn read(name: &str, bytes: Vec<u8>, isa: &'static Isa) -> Result<Object> {
    ensure!(!bytes.starts_with(b"BC\xc0\xde"), ONLY_LTO);
    let object = match FileKind::parse(&*bytes) {
        Ok(FileKind::Elf32) => read_class::<elf::FileHeader32<_>>(name, &bytes, isa)?,
        Ok(FileKind::Elf64) => read_class::<elf::FileHeader64<_>>(name, &bytes, isa)?,
        Ok(FileKind::Archive) => bail!("it is an archive, where an object belongs"),
        _ if bytes.iter().zip(b"\x7fELF").all(|(byte, magic)| byte == magic) => bail!(DAMAGED),
        _ => bail!("it is not an ELF file; pass an object built with `cc -c`"),
    };
    ensure!(object.symbols.iter().all(|symbol| symbol.name != "__gnu_lto_slim"), ONLY_LTO);
    Ok(object)
}

fn read_class<Elf>(name: &str, bytes: &[u8], isa: &'static Isa) -> Result<Object>
where
    Elf: FileHeader<Endian = Endianness>,
{
    let header = Elf::parse(bytes).context(DAMAGED)?;
    check_header(header, isa)?;
    let table = header.sections(isa.endian, bytes).context(DAMAGED)?;
    ensure!(
        table.iter().all(|section| section.sh_type(isa.endian) != elf::SHT_CREL),
        "its relocations are in the compact CREL format; build it without --crel"
    );
    let symbols = table.symbols(isa.endian, bytes, elf::SHT_SYMTAB).context(DAMAGED)?;
    let reader = Reader { isa, bytes, table, symbols };
    reader.object(name, header.e_flags(isa.endian).0).context(DAMAGED)
}

fn check_header<Elf: FileHeader<Endian = Endianness>>(header: &Elf, isa: &Isa) -> Result<()> {
    let endian = header.endian().context(DAMAGED)?;
    let machine = header.e_machine(endian).0;
    let word = if header.is_class_64() { 8 } else { 4 };
    let fits = |isa: &Isa| isa.machine == machine && isa.word == word && isa.endian == endian;
    if !fits(isa) {
        let order = if endian.is_big_endian() { "big" } else { "little" };
        let found = match isa::ALL.into_iter().find(|isa| fits(isa)) {
            Some(other) => other.name.to_owned(),
            None => format!("{}-bit {order}-endian ELF machine {machine}", 8 * word),
        };
        bail!(
            "it was built for another machine: {found}, not {}; choose the target it was built for",
            isa.name
        );
    }
    match header.e_type(endian) {
        elf::ET_REL => Ok(()),
        elf::ET_EXEC | elf::ET_DYN => bail!(
            "it is a linked executable or shared library, whose relocations are gone; \
             pass an object built with `cc -c`"
        ),
        _ => bail!("it is not a relocatable object; pass one built with `cc -c`"),
    }
}

struct Reader<'a, Elf: FileHeader> {
    isa: &'static Isa,
    bytes: &'a [u8],
    table: SectionTable<'a, Elf>,
    symbols: SymbolTable<'a, Elf>,
}

impl<'a, Elf: FileHeader<Endian = Endianness>> Reader<'a, Elf> {
    fn object(&self, name: &str, flags: u32) -> Result<Object> {
        let mut sections: Vec<_> = self.table.iter().map(|it| self.section(it)).try_collect()?;
        let grouped = self.grouped_sections()?;
        let symbols = self.symbols.enumerate();
        let mut symbols: Vec<_> = symbols
            .map(|(index, symbol)| self.symbol(index, symbol, &mut sections, &grouped))
            .try_collect()?;
        for header in self.table.iter() {
            self.add_sites(header, &mut sections)?;
        }
        let (mut bytes, mode) = (self.bytes.to_vec(), &self.isa.modes[self.isa.default_mode]);
        for (index, section) in sections.iter_mut().enumerate() {
            section.defect = padding::trim(section, &mut symbols, &mut bytes, mode)
                .and_then(|()| self.prepare_sites(index, section, &symbols, &bytes))
                .err();
            self.find_runs(section, &symbols);
        }
        let runs = sections.iter().filter(|section| section.size > 0).flat_map(|it| &it.runs);
        let modes = runs.filter_map(|run| run.mode).unique().collect_vec();
        let comment = String::from_utf8_lossy(self.contents_named(".comment"));
        let comment = comment.split('\0').filter(|line| !line.is_empty()).unique().join("; ");
        let declared =
            Declarations { flags, section: &|name| self.contents_named(name), modes: &modes };
        Ok(Object {
            id: super::unique_id(),
            name: name.to_owned(),
            isa: self.isa,
            bytes,
            flags,
            abi_choices: (self.isa.abi_choices)(&declared),
            extensions: (self.isa.extensions)(&declared),
            find_objdump: |_| None,
            is_member: false,
            entry: None,
            comment: Some(comment).filter(|comment| !comment.is_empty()),
            sections,
            symbols,
        })
    }

    fn contents_named(&self, name: &str) -> &'a [u8] {
        let found = self.table.section_by_name(self.isa.endian, name.as_bytes());
        found.and_then(|(_, it)| it.data(self.isa.endian, self.bytes).ok()).unwrap_or_default()
    }

    fn section(&self, header: &Elf::SectionHeader) -> Result<Section> {
        let endian = self.isa.endian;
        let name = String::from_utf8_lossy(self.table.section_name(endian, header)?).into_owned();
        let has = |flag: elf::SectionFlags| header.sh_flags(endian).0 & flag.0 != 0;
        if !has(elf::SHF_ALLOC) {
            return Ok(Section { name, ..Section::default() });
        }
        let size = header.sh_size(endian).into();
        let length = header.data(endian, self.bytes)?.len();
        let start = if length == 0 { 0 } else { header.sh_offset(endian).into() as usize };
        let access = if has(elf::SHF_EXECINSTR) && length as u64 == size {
            Access::Code
        } else if has(elf::SHF_WRITE) && !is_named(&name, ".data.rel.ro") {
            Access::Writable
        } else {
            Access::Constant
        };
        let alignment = alignment(header.sh_addralign(endian).into(), &name)?;
        let contents = start..start + length;
        let entries = match (has(elf::SHF_STRINGS), header.sh_entsize(endian).into()) {
            _ if !has(elf::SHF_MERGE) => Entries::Undivided,
            (true, 1) => Entries::Strings,
            (false, size @ 1..) => Entries::Sized(size),
            _ => Entries::Undivided,
        };
        let lists_constructors = CONSTRUCTOR_LISTS.iter().any(|list| is_named(&name, list));
        let section = Section { name, access, contents, size, alignment, ..Section::default() };
        Ok(Section { entries, lists_constructors, ..section })
    }

    /// For each section, whether it is in a group, of which every object may bring a copy.
    fn grouped_sections(&self) -> Result<Vec<bool>> {
        let mut grouped = vec![false; self.table.len()];
        for header in self.table.iter() {
            let group = header.group(self.isa.endian, self.bytes)?;
            for member in group.into_iter().flat_map(|(_, members)| members) {
                let member = grouped.get_mut(member.get(self.isa.endian) as usize);
                *member.context("a group names a section that does not exist")? = true;
            }
        }
        Ok(grouped)
    }

    fn symbol(
        &self,
        index: SymbolIndex,
        raw: &Elf::Sym,
        sections: &mut Vec<Section>,
        grouped: &[bool],
    ) -> Result<Symbol> {
        let endian = self.isa.endian;
        let name = String::from_utf8_lossy(self.symbols.symbol_name(endian, raw)?).into_owned();
        let role = match raw.st_type() {
            elf::STT_FUNC => Role::Function,
            elf::STT_GNU_IFUNC => Role::Resolver,
            elf::STT_TLS => Role::ThreadLocal,
            elf::STT_SECTION => Role::Section,
            _ if raw.st_bind() == elf::STB_LOCAL && self.run_of(&name, 0).is_some() => Role::Marker,
            _ => Role::Other,
        };
        let strength = match raw.st_bind() {
            elf::STB_LOCAL => Strength::Local,
            elf::STB_GLOBAL => Strength::Strong,
            _ => Strength::Weak,
        };
        let (value, size) = (raw.st_value(endian).into(), raw.st_size(endian).into());
        let mut symbol = Symbol { name, home: Home::Undefined, value, size, role, strength };
        if let Some(home) = self.symbols.symbol_section(endian, raw, index)? {
            let is_grouped = *grouped.get(home.0).context("a symbol's section does not exist")?;
            if is_grouped {
                symbol.strength = strength.min(Strength::Weak);
            }
            if role == Role::Section {
                symbol.name.clone_from(&sections[home.0].name);
            }
            symbol.home = Home::Section(home.0);
            sections[home.0].symbols.push(index.0);
        } else if raw.is_common(endian) || self.is_large_common(raw) {
            symbol.home = Home::Section(sections.len());
            symbol.strength = Strength::Common;
            sections.push(Section {
                name: "COMMON".into(),
                access: Access::Writable,
                size,
                alignment: alignment(std::mem::take(&mut symbol.value), &symbol.name)?,
                symbols: vec![index.0],
                ..Section::default()
            });
        } else if raw.is_absolute(endian) || index.0 == 0 {
            symbol.home = Home::Absolute;
        }
        Ok(symbol)
    }

    fn is_large_common(&self, symbol: &Elf::Sym) -> bool {
        let section = symbol.st_shndx(self.isa.endian).0;
        (self.isa.machine, section) == (elf::EM_X86_64.0, SHN_X86_64_LCOMMON)
    }

    /// If `header` is that of a relocation section, gives its entries to the section they patch.
    fn add_sites(&self, header: &Elf::SectionHeader, sections: &mut [Section]) -> Result<()> {
        let endian = self.isa.endian;
        let (entries, has_addends) = if let Some((rel, _)) = header.rel(endian, self.bytes)? {
            (rel.iter().map(|entry| Crel::from_rel(entry, endian)).collect_vec(), false)
        } else if let Some((rela, _)) = header.rela(endian, self.bytes)? {
            (rela.iter().map(|entry| Crel::from_rela(entry, endian, false)).collect_vec(), true)
        } else {
            return Ok(());
        };
        let patched = sections.get_mut(header.sh_info(endian) as usize);
        let section = patched.filter(|_| header.sh_info(endian) != 0);
        let section = section.context("relocations belong to a section that does not exist")?;
        if section.access == Access::Unloaded {
            return Ok(());
        }
        let contents = &self.bytes[section.contents.clone()];
        for entry in entries {
            let (offset, symbol) = (entry.r_offset as usize, entry.r_sym as usize);
            let relocation = self.isa.relocation(entry.r_type.0);
            let field = relocation.and_then(|relocation| relocation.field);
            let size = field.map_or(0, |field| field.size());
            let place = contents.get(offset..).filter(|place| place.len() >= size);
            let place =
                place.with_context(|| format!("a relocation is outside {}", section.name))?;
            ensure!(symbol < self.symbols.len(), "a relocation's symbol does not exist");
            let stored = field.filter(|_| !has_addends).map(|field| field.read(place, endian));
            section.sites.push(Site {
                offset,
                number: entry.r_type.0,
                relocation,
                formula: None,
                symbol,
                addend: stored.unwrap_or(entry.r_addend),
                anchor: offset,
                second_addend: 0,
            });
        }
        Ok(())
    }

    fn prepare_sites(
        &self,
        index: usize,
        section: &mut Section,
        symbols: &[Symbol],
        file: &[u8],
    ) -> Result<(), String> {
        let describe = |symbol: usize| {
            let symbol = &symbols[symbol];
            SiteSymbol {
                name: &symbol.name,
                is_local: !symbol.is_global(),
                is_section: symbol.role == Role::Section,
                offset: (symbol.home == Home::Section(index)).then_some(symbol.value),
            }
        };
        let contents = &file[section.contents.clone()];
        let named = |name: &str| self.contents_named(name);
        let around = Surroundings { code: contents, symbol: &describe, section: &named };
        (self.isa.prepare)(&mut section.sites, &around)?;
        // Preparing may have recognised a type whose field was not checked yet.
        let end = |site: &Site| Some(site.offset + site.relocation?.field?.size());
        if section.sites.iter().filter_map(end).any(|end| end > contents.len()) {
            return Err("a relocation is outside the section".into());
        }
        Ok(())
    }

    /// Maps a code section by its mapping symbols, or failing those by its functions.
    fn find_runs(&self, section: &mut Section, symbols: &[Symbol]) {
        if section.access != Access::Code {
            return;
        }
        let mode_bit = self.isa.mode_bit();
        let runs = section.symbols.iter().map(|&index| &symbols[index]).filter_map(|symbol| {
            let Symbol { name, value, .. } = symbol;
            let mode = Some((value & mode_bit) as usize);
            match symbol.role {
                Role::Marker => self.run_of(name, *value),
                Role::Function => Some(Run { offset: value & !mode_bit, mode }),
                _ => None,
            }
        });
        section.runs = runs.sorted_by_key(|run| (run.offset, run.mode)).collect();
        if section.runs.first().is_none_or(|run| run.offset > 0) {
            section.runs.insert(0, Run { offset: 0, mode: Some(self.isa.default_mode) });
        }
        let modes = section.runs.iter().filter_map(|run| run.mode);
        let alignments = modes.map(|mode| self.isa.modes[mode].alignment());
        section.alignment = alignments.fold(section.alignment, u64::max);
    }

    /// What a mapping symbol of this name announces.
    fn run_of(&self, name: &str, offset: u64) -> Option<Run> {
        let mut markers = self.isa.modes.iter().map(|mode| mode.marker);
        let mode = markers.position(|marker| marker.is_some_and(|it| name.starts_with(it)));
        (mode.is_some() || name == "$d" || name.starts_with("$d.")).then_some(Run { offset, mode })
    }
}

/// Whether a section has this name, or one that a linker would gather under it.
fn is_named(section: &str, name: &str) -> bool {
    section.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn alignment(stated: u64, owner: &str) -> Result<u64> {
    let alignment = stated.max(1);
    ensure!(alignment.is_power_of_two(), "the alignment of {owner} is not a power of two");
    Ok(alignment)
}
