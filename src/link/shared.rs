//! Gives a static executable for the host the addresses of the host's own C library.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use object::{Object as _, ObjectSymbol, SymbolKind, elf};

use crate::paths::{self, MAX_FILE_BYTES};

/// The relocation that stores an address, on each machine that can be a host.
const STORES_ADDRESS: [(elf::Machine, elf::RelocationType); 2] =
    [(elf::EM_X86_64, elf::R_X86_64_64), (elf::EM_AARCH64, elf::R_AARCH64_ABS64)];
/// Offsets in an ELF64 file header, and the size of a program header in words.
const MACHINE: usize = 18;
const HEADERS: usize = 32;
const HEADER_COUNT: usize = 56;
const HEADER_WORDS: usize = 7;

/// The C library that this program itself runs on.
pub struct HostLibrary {
    loader: PathBuf,
    files: [PathBuf; 2],
    pub functions: Vec<String>,
}

impl HostLibrary {
    /// `None` unless that is glibc, linked dynamically.
    pub fn find() -> Result<Option<Self>> {
        let maps = std::fs::read_to_string("/proc/self/maps")?;
        let mapped = |start: &str| {
            let mut files =
                maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
            files
                .find(|it| it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(start)))
        };
        let (Some(loader), Some(libc)) = (mapped("ld-linux"), mapped("libc.so.6")) else {
            return Ok(None);
        };
        let (files, mut functions) = ([libc.with_file_name("libm.so.6"), libc.into()], vec![]);
        for path in &files {
            let bytes = paths::read(path, MAX_FILE_BYTES)?;
            let file = object::File::parse(&*bytes)?;
            let defined = file.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
            let defined = defined.filter(|symbol| symbol.kind() == SymbolKind::Text);
            functions.extend(defined.filter_map(|symbol| Some(symbol.name().ok()?.to_owned())));
        }
        let functions = functions.into_iter().sorted().dedup().collect();
        Ok(Some(Self { loader: loader.into(), files, functions }))
    }

    /// Adds a segment at `table`, which starts with the address of each of the `functions` once
    /// the dynamic loader has run. It must lie some pages above the executable's only segment.
    pub fn add_to(&self, file: &mut Vec<u8>, table: u64) -> Result<()> {
        let word = |at: usize| bytemuck::pod_read_unaligned::<u64>(&file[at..][..8]);
        let relocation = STORES_ADDRESS.iter().find(|it| it.0.0 == word(MACHINE) as u16);
        let relocation = u64::from(relocation.context("this machine cannot be a host")?.1.0);
        let code: [u64; HEADER_WORDS] =
            std::array::from_fn(|index| word(word(HEADERS) as usize + 8 * index));
        // The kernel expects the program headers to lie as far from the code as they do in the file.
        let [_, code_offset, code_address, .., page] = code;
        let offset = |address: u64| address - code_address + code_offset;

        let mut strings = vec![0];
        let mut string = |text: &[u8]| {
            let start = strings.len() as u64;
            strings.extend(text.iter().chain(&[0]));
            start
        };
        let needed = self.files.each_ref().map(|it| string(it.as_os_str().as_encoded_bytes()));
        let weak_function = u64::from(elf::SymbolInfo::new(elf::STB_WEAK, elf::STT_FUNC).0) << 32;
        let symbols = self.functions.iter().map(|it| [string(it.as_bytes()) | weak_function, 0, 0]);
        let symbols = [[0; 3]].into_iter().chain(symbols).collect_vec();
        let count = self.functions.len() as u64;
        let relocations = (0..count).map(|it| [table + 8 * it, (it + 1) << 32 | relocation, 0]);

        let mut segment = vec![0; 8 * self.functions.len()];
        let mut add = |bytes: &[u8]| {
            segment.resize(segment.len().next_multiple_of(8), 0);
            segment.extend(bytes);
            (table + (segment.len() - bytes.len()) as u64, bytes.len() as u64)
        };
        let loader = add(&[self.loader.as_os_str().as_encoded_bytes(), &[0]].concat());
        let (strings, symbols) = (add(&strings), add(bytemuck::cast_slice(&symbols)));
        let relocations = add(bytemuck::cast_slice(&relocations.collect_vec()));
        let dynamic = [
            (elf::DT_NEEDED, needed[0]),
            (elf::DT_NEEDED, needed[1]),
            (elf::DT_STRTAB, strings.0),
            (elf::DT_STRSZ, strings.1),
            (elf::DT_SYMTAB, symbols.0),
            (elf::DT_RELA, relocations.0),
            (elf::DT_RELASZ, relocations.1),
            (elf::DT_RELAENT, 24),
            (elf::DT_NULL, 0),
        ];
        let dynamic = add(bytemuck::cast_slice(&dynamic.map(|(tag, it)| [tag.0 as u64, it])));
        let headers_at = dynamic.0 + dynamic.1;
        let header = |kind: elf::ProgramType, (address, size): (u64, u64)| {
            let kind = u64::from(kind.0) | u64::from((elf::PF_R | elf::PF_W).0) << 32;
            [kind, offset(address), address, address, size, size, page]
        };
        let all = (table, headers_at - table + size_of::<[[u64; HEADER_WORDS]; 4]>() as u64);
        let headers = [
            header(elf::PT_INTERP, loader),
            code,
            header(elf::PT_LOAD, all),
            header(elf::PT_DYNAMIC, dynamic),
        ];
        add(bytemuck::cast_slice(&headers));

        file.resize(offset(table) as usize, 0);
        file.extend(segment);
        file[HEADERS..][..8].copy_from_slice(&offset(headers_at).to_ne_bytes());
        file[HEADER_COUNT..][..2].copy_from_slice(&(headers.len() as u16).to_ne_bytes());
        Ok(())
    }
}
