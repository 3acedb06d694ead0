//! Everything in the file system that decided the result of a compile.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const SEARCH_FLAGS: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];

/// Paths stay as the compiler gave them, so a relative one is checked in today's directory.
#[derive(Serialize, Deserialize)]
pub struct Inputs {
    /// The files that were read, with their hashes.
    read: BTreeMap<PathBuf, String>,
    /// The compiler may have looked for each of the `names` in each of these. A header that appears
    /// at such a place may shadow the one that was read.
    folders: Vec<PathBuf>,
    names: Vec<String>,
    /// The places that held a file.
    found: Vec<PathBuf>,
}

/// The file system as it was at the first look. The sources of a library share most of their
/// headers, so one view serves them all.
#[derive(Default)]
pub struct View {
    hashes: Mutex<FxHashMap<PathBuf, Option<String>>>,
    folders: Mutex<FxHashMap<PathBuf, Arc<Mutex<Presence>>>>,
}

/// Whether a folder has a file of each name.
type Presence = FxHashMap<String, bool>;

impl View {
    fn has_hash(&self, file: &Path, expected: &str) -> bool {
        let mut hashes = self.hashes.lock().expect("no panic under the lock");
        let read = || std::fs::read(file).ok().map(|bytes| hash(&bytes));
        hashes.entry(file.into()).or_insert_with(read).as_deref() == Some(expected)
    }

    fn search(&self, folders: &[PathBuf], names: &[String]) -> Vec<PathBuf> {
        let mut found = vec![];
        for folder in folders {
            let all = self.folders.lock();
            let known =
                all.expect("no panic under the lock").entry(folder.clone()).or_default().clone();
            let mut known = known.lock().expect("no panic under the lock");
            for name in names {
                let is_there = known.get(name).copied().unwrap_or_else(|| {
                    *known.entry(name.clone()).or_insert(folder.join(name).is_file())
                });
                found.extend(is_there.then(|| folder.join(name)));
            }
        }
        found
    }
}

impl Inputs {
    /// Records the state of `files`, which a compile with `flags` read. `None` if it may have
    /// read others too.
    pub fn record(mut files: Vec<PathBuf>, flags: &[String]) -> Option<Self> {
        if flags.iter().any(|flag| flag.starts_with('@')) {
            return None;
        }
        let mut folders = search_folders(flags);
        folders.extend(files.iter().filter_map(|file| Some(file.parent()?.to_owned())));
        let mut names = BTreeSet::<String>::new();
        for file in &files {
            let below = folders.iter().filter_map(|folder| file.strip_prefix(folder).ok());
            names.extend(below.map(|name| name.to_string_lossy().into()));
        }
        // Plug-ins, specs and profiles: -fplugin=FILE.
        let values = flags.iter().filter_map(|flag| Some(PathBuf::from(flag.split_once('=')?.1)));
        files.extend(values.filter(|value| value.is_file()));

        let mut read = BTreeMap::new();
        for file in files {
            let bytes = std::fs::read(&file).ok()?;
            let text = String::from_utf8_lossy(&bytes);
            // The assembler opens these itself, and the depfile does not list them.
            let any_case = text.to_ascii_lowercase();
            if any_case.contains(".incbin") || any_case.contains(".include") {
                return None;
            }
            names.extend(header_names(&text).map(Into::into));
            read.insert(file, hash(&bytes));
        }
        let (folders, names) = (Vec::from_iter(folders), Vec::from_iter(names));
        Some(Self { read, found: View::default().search(&folders, &names), folders, names })
    }

    pub fn are_current(&self, view: &View) -> bool {
        self.read.iter().all(|(path, known)| view.has_hash(path, known))
            && view.search(&self.folders, &self.names) == self.found
    }

    /// Whether every file was last changed before `marker` was. If not, the compiler may have seen
    /// something other than what was recorded.
    pub fn predate(&self, marker: &Metadata) -> bool {
        let is_older = |file: std::io::Result<Metadata>| {
            file.is_ok_and(|file| match file.ctime_nsec() {
                // Some file systems round times down to two seconds.
                0 => file.ctime() + 2 <= marker.ctime(),
                nanoseconds => (file.ctime(), nanoseconds) < (marker.ctime(), marker.ctime_nsec()),
            })
        };
        let mut files = self.read.keys().chain(&self.found);
        files.all(|path| is_older(path.metadata()) && is_older(path.symlink_metadata()))
    }
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}

/// The folders that flags and the environment add to the header search, and a few non-folders.
fn search_folders(flags: &[String]) -> BTreeSet<PathBuf> {
    let words = flags.iter().flat_map(|flag| match flag.strip_prefix("-Wp,") {
        Some(passed_on) => passed_on.split(',').collect(),
        None => vec![flag.as_str()],
    });
    let from_flags = words.filter_map(|word| {
        let joined = SEARCH_FLAGS.iter().find_map(|flag| word.strip_prefix(flag));
        let long = word.strip_prefix("--include-directory=");
        // -include looks in the working directory first.
        let forced = (word.starts_with("-include") || word.starts_with("-imacros")).then_some(".");
        let separate = (!word.starts_with('-')).then_some(word);
        joined.or(long).or(forced).or(separate).filter(|folder| !folder.is_empty())
    });
    let variables =
        ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"].into_iter().filter_map(std::env::var_os);
    let from_variables =
        variables.flat_map(|list| std::env::split_paths(&list).collect::<Vec<_>>());
    from_flags.map(PathBuf::from).chain(from_variables).collect()
}

/// The names after `#include` and `__has_include`, as the text spells them.
fn header_names(text: &str) -> impl Iterator<Item = &str> {
    text.split("include").skip(1).filter_map(|rest| {
        let rest = rest.trim_start_matches("_next").trim_start_matches([' ', '\t', '(']);
        let name = rest.strip_prefix(['"', '<'])?.split(['"', '>', '\n']).next();
        name.filter(|name| !name.is_empty())
    })
}

/// The prerequisites of the first rule in a Make depfile.
pub fn parse_depfile(text: &[u8]) -> Vec<PathBuf> {
    let mut words = vec![Vec::new()];
    let mut rest = text;
    loop {
        let (byte, after) = match rest {
            [] | [b'\n', ..] => break,
            [b'\\', b'\n', after @ ..] | [b' ', after @ ..] => (None, after),
            [b'\\', byte @ (b' ' | b'\t' | b'#'), after @ ..]
            | [b'$', byte @ b'$', after @ ..]
            | [byte, after @ ..] => (Some(*byte), after),
        };
        match (byte, words.last_mut()) {
            (Some(byte), Some(word)) => word.push(byte),
            _ => words.push(Vec::new()),
        }
        rest = after;
    }
    let prerequisites = words.into_iter().skip_while(|word| !word.ends_with(b":")).skip(1);
    prerequisites
        .filter(|word| !word.is_empty())
        .map(|word| OsString::from_vec(word).into())
        .collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn depfile_gives_back_the_paths(paths in prop::collection::vec("[a-cé #$:/.]{1,12}", 1..6)) {
            let escape = |path: &String| path.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#");
            let text = format!("out: {}\nphony:\n", paths.iter().map(escape).join(" \\\n "));
            let expected = paths.iter().map(PathBuf::from).collect_vec();
            prop_assert_eq!(parse_depfile(text.as_bytes()), expected);
        }
    }
}
