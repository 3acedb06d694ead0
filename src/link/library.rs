//! An archive or object whose symbols are used only where nothing else defines them.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use memmap2::{Mmap, MmapMut};
use object::read::archive::{ArchiveFile, ArchiveMember};
use rustc_hash::FxHashMap;

use super::Object;
use super::objdump::FindObjdump;
use crate::isa::Isa;
use crate::paths::{self, MAX_FILE_BYTES};

const DAMAGED: &str = "the archive is truncated or damaged; build or fetch it again";

/// The name and the bytes of a member.
pub type Unpacked = (String, Vec<u8>);

/// A static library, such as libgcc. Members are parsed when first needed.
pub struct Library {
    isa: &'static Isa,
    file: Mmap,
    find_objdump: FindObjdump,
    members: Vec<Member>,
    /// For each symbol, the first member that defines it.
    index: FxHashMap<String, usize>,
}

struct Member {
    name: String,
    contents: Range<usize>,
    object: OnceLock<Result<Arc<Object>, String>>,
}

impl Library {
    /// Opens an archive, or a single object, for `isa`.
    pub fn open(path: impl AsRef<Path>, isa: &'static Isa) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        // SAFETY: the mapping is only read, and a library is not rewritten while it is linked.
        let file = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
        let file = file.with_context(|| format!("cannot read the library {name}"))?;
        Self::new(name, file, isa)
    }

    /// The same for one that is in memory. Messages call it `name`.
    pub fn from_bytes(name: String, bytes: &[u8], isa: &'static Isa) -> Result<Self> {
        let mut file = MmapMut::map_anon(bytes.len())?;
        file.copy_from_slice(bytes);
        Self::new(name, file.make_read_only()?, isa)
    }

    /// All the members of the file at `path`, if its `bytes` are those of an archive.
    pub fn unpack(path: &Path, bytes: &[u8]) -> Result<Option<Vec<Unpacked>>> {
        let unpack = || {
            let archive = ArchiveFile::parse(bytes).context(DAMAGED)?;
            // A cut between two members leaves only the index to tell.
            for symbol in archive.symbols().context(DAMAGED)?.into_iter().flatten() {
                archive.member(symbol.context(DAMAGED)?.offset()).context(DAMAGED)?;
            }
            let mut members = vec![];
            for member in archive.members() {
                let member = member.context(DAMAGED)?;
                let name = String::from_utf8_lossy(member.name());
                let contents = match member.is_thin() {
                    true => paths::read(&path.with_file_name("").join(&*name), MAX_FILE_BYTES)?,
                    false => member.data(bytes).context(DAMAGED)?.into(),
                };
                members.push((format!("{}({name})", path.display()), contents));
            }
            ensure!(!members.is_empty(), "the archive is empty");
            Ok(members)
        };
        let members = bytes.starts_with(b"!<").then(unpack).transpose();
        members.with_context(|| format!("cannot use {}", path.display()))
    }

    fn new(name: String, file: Mmap, isa: &'static Isa) -> Result<Self> {
        let mut library = Self {
            isa,
            file,
            find_objdump: |_| None,
            members: Vec::new(),
            index: FxHashMap::default(),
        };
        if library.file.starts_with(b"!<") {
            library.read_archive(&name).with_context(|| format!("cannot use {name}"))?;
        } else {
            library.members.push(Member::new(name, 0..library.file.len()));
        }
        if library.index.is_empty() {
            library.index_members()?;
        }
        // One member is enough to refuse a library for another machine at once.
        library.sample()?;
        Ok(library)
    }

    /// As [`Object::with_objdump`], for each member.
    pub fn with_objdump(mut self, find_objdump: FindObjdump) -> Self {
        self.members.iter_mut().for_each(|member| drop(member.object.take()));
        Self { find_objdump, ..self }
    }

    /// As [`Object::check_compatible`], going by the first member that defines anything.
    pub fn check_compatible(&self, reference: &Object) -> Result<()> {
        self.sample()?.map_or(Ok(()), |object| object.check_compatible(reference))
    }

    /// The member that defines `symbol`.
    pub(super) fn find(&self, symbol: &str) -> Option<Result<Arc<Object>>> {
        self.index.get(symbol).map(|&member| self.object(member))
    }

    fn sample(&self) -> Result<Option<Arc<Object>>> {
        self.index.values().min().map(|&member| self.object(member)).transpose()
    }

    fn object(&self, member: usize) -> Result<Arc<Object>> {
        let Member { name, contents, object } = &self.members[member];
        let object = object.get_or_init(|| {
            let object = Object::parse(name.clone(), self.file[contents.clone()].into(), self.isa);
            object
                .map(|it| Arc::new(it.with_objdump(self.find_objdump)))
                .map_err(|error| format!("{error:#}"))
        });
        object.clone().map_err(|message| anyhow!(message))
    }

    fn read_archive(&mut self, name: &str) -> Result<()> {
        let archive = ArchiveFile::parse(&*self.file).context(DAMAGED)?;
        ensure!(!archive.is_thin(), "it is a thin archive; build it without `ar --thin`");
        let start = |member: &ArchiveMember| member.file_range().0 as usize;
        for member in archive.members() {
            let member = member.context(DAMAGED)?;
            let end = start(&member) + member.data(&*self.file).context(DAMAGED)?.len();
            let name = format!("{name}({})", String::from_utf8_lossy(member.name()));
            self.members.push(Member::new(name, start(&member)..end));
        }
        for symbol in archive.symbols().context(DAMAGED)?.into_iter().flatten() {
            let symbol = symbol.context(DAMAGED)?;
            let start = start(&archive.member(symbol.offset()).context(DAMAGED)?);
            let member = self.members.binary_search_by_key(&start, |it| it.contents.start);
            let name = String::from_utf8_lossy(symbol.name()).into_owned();
            self.index.entry(name).or_insert(member.ok().context(DAMAGED)?);
        }
        Ok(())
    }

    /// For a library without a symbol table.
    fn index_members(&mut self) -> Result<()> {
        for member in 0..self.members.len() {
            let object = self.object(member)?;
            for symbol in object.exports() {
                self.index.entry(object.symbols[symbol].name.clone()).or_insert(member);
            }
        }
        Ok(())
    }
}

impl Member {
    fn new(name: String, contents: Range<usize>) -> Self {
        Self { name, contents, object: OnceLock::new() }
    }
}
