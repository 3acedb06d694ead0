//! What the cache holds, how large it is, and removing from it.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use globset::GlobBuilder;
use itertools::Itertools;
use walkdir::WalkDir;

use super::usage::{self, Standstill};
use crate::environment;

const LIMIT: &str = "STENCILCHECK_CACHE_LIMIT";
const DEFAULT_LIMIT_MIB: f64 = 1024.0;
/// The cache is measured each time that this share of its limit has been written.
const STEPS: u64 = 16;
/// Even an empty file costs something.
const BLOCK: u64 = 4096;
/// It grows by a byte for each block that any process writes.
const TALLY: &str = "runs/written";
const TRASH: &str = "runs/trash";
const TOOLS: &str = "tools";
const ENTRY: &str = "{[0-9a-f]???????????????????????????????{,.lock},.tmp??????,scratch-??????}";

/// A folder of the cache.
pub struct Shelf {
    pub name: &'static str,
    pub holds: &'static str,
    /// A glob of its items. The cache may be any folder, so nothing else in it is ours to remove.
    items: &'static str,
}

pub const SHELVES: [Shelf; 7] = [
    Shelf {
        name: TOOLS,
        holds: "compilers, emulators and headers",
        items: "*/{[1-9],[1-9][0-9],[1-9][0-9][0-9],staging-??????}",
    },
    Shelf { name: "objects", holds: "compiled files", items: ENTRY },
    Shelf {
        name: "failures",
        holds: "failing inputs of runs without --out",
        items: "*-*-????????.yaml",
    },
    Shelf { name: "data", holds: "the built-in suite", items: "[0-9a-f]???????????????" },
    Shelf { name: "compilers", holds: "what compilers consist of", items: ENTRY },
    Shelf { name: "versions", holds: "the versions of programs", items: ENTRY },
    Shelf { name: "plugins", holds: "which emulators load plugins", items: ENTRY },
];

/// A file or a folder that is removed whole.
pub struct Item {
    path: PathBuf,
    pub bytes: u64,
    used: SystemTime,
}

impl Shelf {
    /// Tools take long to fetch and need `--install`, so they go only on request.
    pub fn is_tools(&self) -> bool {
        self.name == TOOLS
    }

    /// A link leads to what another cache owns, so it is not followed.
    pub fn items(&self, cache: &Path) -> Vec<Item> {
        let glob = GlobBuilder::new(self.items).empty_alternates(true).build();
        let glob = glob.expect("the globs are valid").compile_matcher();
        let (folder, depth) = (cache.join(self.name), self.items.split('/').count());
        let entries =
            WalkDir::new(&folder).follow_root_links(false).min_depth(depth).max_depth(depth);
        let paths = entries.into_iter().flatten().map(|entry| entry.into_path());
        let paths =
            paths.filter(|path| path.strip_prefix(&folder).is_ok_and(|it| glob.is_match(it)));
        paths
            .filter_map(|path| Some(Item { used: last_use(&path)?, bytes: size(&path), path }))
            .collect()
    }
}

fn last_use(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|it| it.modified()).ok()
}

fn size(path: &Path) -> u64 {
    let entries = WalkDir::new(path).follow_root_links(false).into_iter().flatten();
    let files = entries.filter_map(|it| it.path().symlink_metadata().ok()).unique_by(|it| it.ino());
    files.map(|file| file.blocks() * 512).sum::<u64>().max(BLOCK)
}

/// The bytes that all but the tools may take.
pub fn limit() -> Result<u64> {
    let mebibytes = environment::variable(LIMIT).map_or(Ok(DEFAULT_LIMIT_MIB), |text| {
        let number = text.to_str().and_then(|it| it.parse().ok()).filter(|&it: &f64| it >= 0.0);
        number.with_context(|| format!("{LIMIT} is `{}`; give a number of MiB", text.display()))
    });
    Ok((mebibytes? * f64::from(1 << 20)) as u64)
}

/// Removes items in order until `bytes` are free, but none that a running process may use.
/// Returns the bytes that it freed.
pub fn remove(cache: &Path, items: &[Item], bytes: u64) -> io::Result<u64> {
    let (standstill, trash, mut freed) = (Standstill::new(cache)?, cache.join(TRASH), 0);
    std::fs::create_dir_all(&trash)?;
    let own = tempfile::tempdir_in(&trash)?;
    for (number, item) in items.iter().enumerate() {
        let is_idle = |used| standstill.oldest_run.is_none_or(|start| used < start);
        if freed < bytes && last_use(&item.path).is_some_and(is_idle) {
            // A folder must vanish at once.
            std::fs::rename(&item.path, own.path().join(number.to_string()))?;
            freed += item.bytes;
        }
    }
    let full: Vec<_> = trash.read_dir()?.flatten().collect();
    drop(standstill);
    // That includes what a killed process left there. A living one may be quicker.
    full.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder.path())));
    Ok(freed)
}

/// Before `bytes` are written to the cache: now and then removes what was unused for longest.
pub(super) fn make_room(cache: &Path, bytes: u64) -> Result<()> {
    usage::join(cache);
    let step = limit()? / STEPS;
    let room = limit()? - step;
    let evict = || {
        let mut tally = File::options().create(true).append(true).open(cache.join(TALLY))?;
        tally.write_all(&vec![0; (bytes / BLOCK) as usize + 2])?;
        if tally.metadata()?.len() * BLOCK < step {
            return Ok(0);
        }
        tally.set_len(0)?;
        let shelves = SHELVES.iter().filter(|shelf| !shelf.is_tools());
        let items = shelves.flat_map(|shelf| shelf.items(cache)).sorted_by_key(|item| item.used);
        let items = items.collect_vec();
        remove(cache, &items, items.iter().map(|item| item.bytes).sum::<u64>().saturating_sub(room))
    };
    // The write itself will tell if the cache is of no use.
    let _ = evict();
    Ok(())
}
