//! Clears `--out` before anything can go wrong, the parsing of the command line included.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;

use super::compare::SIDES;
use crate::report::{remove_comparison, remove_report};

/// `words` follow the program's name. clap says nothing of a line that it refuses.
pub fn remove(words: &[OsString]) -> Result<()> {
    let Some((command, words)) = words.split_first() else { return Ok(()) };
    let (mut out, mut others) = (None, vec![]);
    let mut words = words.iter().map(|word| word.as_os_str());
    while let Some(word) = words.next() {
        match word.as_bytes().strip_prefix(b"--out") {
            Some([]) => out = words.next(),
            Some([b'=', folder @ ..]) => out = Some(OsStr::from_bytes(folder)),
            _ => others.push(PathBuf::from(word)),
        }
    }
    let Some(out) = out.filter(|out| !out.is_empty()).map(PathBuf::from) else { return Ok(()) };
    match command.to_str() {
        Some("run" | "audit") => remove_report(&out, &[]),
        Some("merge") => remove_report(&out, &others),
        Some("compare") => remove_comparison(&out),
        Some("upgrade") => {
            remove_comparison(&out)?;
            SIDES.iter().try_for_each(|side| remove_report(&out.join(side), &[]))
        }
        _ => Ok(()),
    }
}
