//! Entries of the on-disk cache: written atomically and checksummed, so damage is only a miss.

use std::fmt::Debug;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::paths;

/// Part of every key, so that versions with different entries can share a cache.
const FORMAT: u32 = 2;

/// A file that holds a checksum, a line of JSON and any bytes.
pub struct Entry {
    path: PathBuf,
}

pub fn digest(value: &impl Debug) -> String {
    blake3::hash(format!("{FORMAT} {value:?}").as_bytes()).to_hex()[..32].into()
}

impl Entry {
    pub fn new(shelf: &str, key: &impl Debug) -> Result<Self> {
        Ok(Self { path: paths::cache()?.join(shelf).join(digest(key)) })
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<(T, Vec<u8>)> {
        let bytes = std::fs::read(&self.path).ok()?;
        let (checksum, body) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
        if blake3::hash(body) != *checksum {
            return None;
        }
        paths::touch(&self.path);
        let newline = body.iter().position(|&byte| byte == b'\n')?;
        Some((serde_json::from_slice(&body[..newline]).ok()?, body[newline + 1..].to_vec()))
    }

    pub fn write(&self, header: &impl Serialize, payload: &[u8]) -> Result<()> {
        // JSON cannot hold a path that is not UTF-8. Such a result is simply not kept.
        let Ok(header) = serde_json::to_vec(header) else { return Ok(()) };
        let body = [&header[..], b"\n", payload].concat();
        paths::write_atomically(&self.path, &[blake3::hash(&body).as_bytes(), &body[..]].concat())
    }

    /// Waits until no other thread or process is making this entry.
    pub fn lock(&self) -> Result<File> {
        lock(&self.path.with_extension("lock"), || {})
    }
}

/// Takes a lock that ends with the returned file, or with the process however it dies.
pub fn lock(path: &Path, on_wait: impl FnOnce()) -> Result<File> {
    let take = || -> std::io::Result<File> {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        let file = File::create(path)?;
        if file.try_lock().is_err() {
            on_wait();
            file.lock()?;
        }
        Ok(file)
    };
    take().with_context(|| {
        format!("cannot write {}; set STENCILCHECK_CACHE to a writable folder", path.display())
    })
}

/// Tells whether a file has changed, without reading it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    path: PathBuf,
    /// Inode, size, and the times of the last write and change. No program can set the last back.
    state: Option<String>,
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let state = path.metadata().ok().map(|file| {
            let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
            format!("{} {} {times:?}", file.ino(), file.size())
        });
        Self { path: path.into(), state }
    }

    pub fn is_current(&self) -> bool {
        *self == Self::of(&self.path)
    }
}
