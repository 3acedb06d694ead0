//! Which parts of the cache are in use.
//!
//! A process locks a file in runs/ for as long as it lives, and sets the time of whatever it uses.
//! So all that is older than the oldest locked file is in use by nobody.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};

const RUNS: &str = "runs";
const RUN: &str = "run-";

/// While it lives, no process starts a run or takes hold of a folder.
pub struct Standstill {
    _lock: File,
    /// When the oldest process that still runs began.
    pub oldest_run: Option<SystemTime>,
}

impl Standstill {
    /// Forgets the runs that have ended.
    pub fn new(cache: &Path) -> io::Result<Self> {
        let (lock, mut starts) = (lock(cache)?, vec![]);
        for entry in cache.join(RUNS).read_dir()? {
            let entry = entry?;
            if !entry.file_name().as_encoded_bytes().starts_with(RUN.as_bytes()) {
                continue;
            }
            match File::open(entry.path()).is_ok_and(|run| run.try_lock_shared().is_ok()) {
                true => std::fs::remove_file(entry.path())?,
                false => starts.push(entry.metadata()?.modified()?),
            }
        }
        Ok(Self { _lock: lock, oldest_run: starts.into_iter().min() })
    }
}

fn lock(cache: &Path) -> io::Result<File> {
    std::fs::create_dir_all(cache.join(RUNS))?;
    let file = File::create(cache.join(RUNS).join("lock"))?;
    file.lock()?;
    Ok(file)
}

/// Makes this process known, if there is a cache. One that is read-only still serves.
pub fn join(cache: &Path) {
    use std::os::unix::fs::PermissionsExt;
    static OWN: Mutex<Option<File>> = Mutex::new(None);
    let start = || {
        let _standstill = Standstill::new(cache)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(RUN).permissions(std::fs::Permissions::from_mode(0o666));
        let (file, _) = builder.tempfile_in(cache.join(RUNS))?.keep()?;
        file.lock()?;
        io::Result::Ok(file)
    };
    let mut own = OWN.lock().expect("no panic under the lock");
    if own.is_none() && cache.is_dir() {
        *own = start().ok();
    }
}

/// Keeps a folder of the cache from being removed until this process ends. Says whether it exists.
pub fn hold(folder: &Path) -> anyhow::Result<bool> {
    let cache = super::cache()?;
    let _lock = folder.exists().then(|| lock(&cache));
    touch(folder);
    Ok(folder.exists())
}

/// Notes that a file of the cache was used just now.
pub fn touch(path: &Path) {
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    // Who may not change it can hardly remove it.
    let _ = utimensat(CWD, path, &times, AtFlags::empty());
}
