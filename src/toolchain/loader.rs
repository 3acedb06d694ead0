//! The dynamic loader of a program.
//!
//! Programs from another release need its C library, which works only with its own loader. With
//! that loader written into them, they start like any other, and so do the programs that they run.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use memmap2::Mmap;
use object::elf::{FileHeader64, PT_INTERP, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, U64};

/// A file in a prefix, with the path at which its programs look for their loader.
const HOME: &str = "home";

/// The program header that names the loader.
struct Interpreter {
    path: PathBuf,
    header: ProgramHeader64<Endianness>,
    /// Of the header, in the file.
    position: u64,
    endian: Endianness,
}

impl Interpreter {
    fn of(program: &Path) -> Option<Self> {
        // SAFETY: the mapping is only read, and programs are replaced, not rewritten.
        let bytes = &*unsafe { Mmap::map(&File::open(program).ok()?) }.ok()?;
        let file = FileHeader64::<Endianness>::parse(bytes).ok()?;
        let endian = file.endian().ok()?;
        let mut headers = file.program_headers(endian, bytes).ok()?.iter().zip(0..);
        let (&header, index) = headers.find(|(header, _)| header.p_type(endian) == PT_INTERP)?;
        let path = OsStr::from_bytes(header.interpreter(endian, bytes).ok()??).into();
        let position = file.e_phoff(endian) + index * size_of_val(&header) as u64;
        Some(Self { path, header, position, endian })
    }

    /// The kernel reads the path from the file, so it can stand at the end, where there is room.
    fn replace(mut self, program: &Path, loader: &Path) -> std::io::Result<()> {
        let file = File::options().write(true).open(program)?;
        let (text, end) = ([loader.as_os_str().as_bytes(), b"\0"].concat(), file.metadata()?.len());
        self.header.p_offset = U64::new(self.endian, end);
        self.header.p_filesz = U64::new(self.endian, text.len() as u64);
        file.write_all_at(&text, end)?;
        file.write_all_at(object::bytes_of(&self.header), self.position)
    }
}

/// `None` for a script or a static program.
pub fn of(program: &Path) -> Option<PathBuf> {
    Interpreter::of(program).map(|interpreter| interpreter.path)
}

/// Makes the programs in `prefix` use its own loader, once it has been moved to `home`.
pub fn use_own(prefix: &Path, home: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(prefix) {
        let entry = entry?;
        let program = entry.path();
        let interpreter = entry.file_type().is_file().then(|| Interpreter::of(program));
        let Some(interpreter) = interpreter.flatten() else { continue };
        let inside = interpreter.path.strip_prefix("/").unwrap_or(&interpreter.path);
        // Since Debian 13, /lib and /lib64 are links into /usr.
        let mut places = [inside.to_owned(), Path::new("usr").join(inside)].into_iter();
        if let Some(loader) = places.find(|place| prefix.join(place).is_file()) {
            let replaced = interpreter.replace(program, &home.join(loader));
            replaced.with_context(|| format!("cannot write {}", program.display()))?;
        }
    }
    Ok(std::fs::write(prefix.join(HOME), home.as_os_str().as_bytes())?)
}

/// Whether the programs in `prefix` look for their loader somewhere else, as in a copied cache.
pub fn is_displaced(prefix: &Path) -> bool {
    std::fs::read(prefix.join(HOME)).is_ok_and(|home| {
        Path::new(OsStr::from_bytes(&home)).canonicalize().ok() != prefix.canonicalize().ok()
    })
}
