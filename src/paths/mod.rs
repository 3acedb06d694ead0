//! Where the per-user cache and the built-in data are, and how files are read and written.

mod flags;
pub mod shelves;
mod usage;

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};

pub use self::flags::anchored;
pub use self::usage::{hold, touch};
use crate::{environment, exit};

/// The limit for a user's YAML file, source or object.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// The folder of installed tools and compiled objects. From now on, what this process writes or
/// holds there is safe from removal.
pub fn cache() -> Result<PathBuf> {
    cache_location().inspect(|cache| usage::join(cache))
}

/// The same for one who only looks at it, or clears it.
pub fn cache_location() -> Result<PathBuf> {
    match environment::variable("STENCILCHECK_CACHE") {
        Some(path) => Ok(std::path::absolute(path)?),
        None => dirs::cache_dir()
            .map(|folder| folder.join("stencilcheck"))
            .context("this user has no cache folder; set STENCILCHECK_CACHE"),
    }
}

/// Reads a file of at most `limit` bytes. It may be a pipe or a device, which has no length.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let (file, mut bytes) = (std::fs::File::open(path)?, vec![]);
        let fits = file.metadata()?.len() <= limit
            && file.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit;
        ensure!(fits, "the file is larger than the limit of {} MiB", limit >> 20);
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The files in a folder, at every depth and in order. Hidden ones are left out, as editors leave
/// lock files beside what they edit.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden = |path: &Path| {
        path != folder && path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
    };
    let entries = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut files = vec![];
    for entry in entries.filter_entry(|entry| !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => files.push(entry.into_path()),
            // A lock file may be a link to nowhere.
            Err(error) if error.path().is_some_and(is_hidden) => {}
            Err(error) => bail!("cannot read {}: {error}", folder.display()),
        }
    }
    Ok(files)
}

/// Says once that a file is not read, though its owner may expect it to be.
pub fn warn_left_out(path: &Path, why: &str) {
    remark_once(format!("warning: {} is left out, as {why}", path.display()));
}

/// For what holds for every target alike.
pub fn remark_once(text: String) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().expect("no panic under the lock").insert(text.clone()) {
        exit::remark(text);
    }
}

/// Writes a file so that readers see all of it or none, creating its folder.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let write = || -> Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        if let Some(cache) = cache_location().ok().filter(|cache| path.starts_with(cache)) {
            shelves::make_room(&cache, bytes.len() as u64)?;
        }
        let mut file = tempfile::Builder::new()
            .permissions(std::fs::Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// The folder that holds toolchains.yaml, the built-in suite and the runners.
#[cfg(not(embedded_data))]
pub fn data() -> Result<PathBuf> {
    Ok(env!("CARGO_MANIFEST_DIR").into())
}

/// The folder that holds toolchains.yaml, the built-in suite and the runners. Compilers need
/// files, so the embedded copy is unpacked into the cache once.
#[cfg(embedded_data)]
pub fn data() -> Result<PathBuf> {
    use include_dir::{Dir, DirEntry, include_dir};

    fn collect(folder: &Path, dir: &Dir<'static>, files: &mut Vec<(PathBuf, &'static [u8])>) {
        for entry in dir.entries() {
            match entry {
                DirEntry::Dir(dir) => collect(folder, dir, files),
                DirEntry::File(file) => files.push((folder.join(file.path()), file.contents())),
            }
        }
    }

    let mut files: Vec<(PathBuf, &[u8])> = vec![
        ("toolchains.yaml".into(), include_bytes!("../../toolchains.yaml")),
        ("suite.yaml".into(), include_bytes!("../../suite.yaml")),
    ];
    for (folder, dir) in [
        ("cases", include_dir!("$CARGO_MANIFEST_DIR/cases")),
        ("runners", include_dir!("$CARGO_MANIFEST_DIR/runners")),
        ("stencils", include_dir!("$CARGO_MANIFEST_DIR/stencils")),
    ] {
        collect(Path::new(folder), &dir, &mut files);
    }
    let mut hasher = blake3::Hasher::new();
    for (path, bytes) in &files {
        hasher.update(path.as_os_str().as_encoded_bytes()).update(bytes);
    }
    let root = cache()?.join("data").join(&hasher.finalize().to_hex()[..16]);
    hold(&root)?;
    for (path, bytes) in files {
        if !root.join(&path).exists() {
            write_atomically(&root.join(path), bytes)?;
        }
    }
    Ok(root)
}

/// A path as a shell takes it.
pub fn quote(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&path.to_string_lossy())?.into())
}
