//! Removes the results of an earlier command. Should the next one not finish, they must not pass
//! for its own.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Report, Trial};

/// A file that we write.
#[derive(Clone, Copy)]
pub struct Output {
    pub name: &'static str,
    /// One of these is near its start, which tells it from another program's file of that name.
    marks: &'static [&'static str],
}

const MARKED_BYTES: u64 = 1024;
const PAGE: &[&str] = &["<title>stencilcheck"];

pub(super) const JSON: Output = Output { name: "report.json", marks: &["\"stencilcheck\":"] };
pub(super) const JUNIT: Output =
    Output { name: "junit.xml", marks: &["<testsuites name=\"stencilcheck\""] };
pub(super) const HTML: Output = Output { name: "index.html", marks: PAGE };
pub(super) const LCOV: Output = Output { name: "coverage.lcov", marks: &["TN:stencilcheck\n"] };
pub const COMPARISON_MARKDOWN: Output = Output {
    name: "comparison.md",
    marks: &["## ✅ Safe: ", "## 🟡 Safe ", "## ❌ Not safe: "],
};
pub const COMPARISON_HTML: Output = Output { name: "comparison.html", marks: PAGE };

/// Saved inputs stay, and so does a report that is among the `inputs` of the command.
pub fn remove_report(folder: &Path, inputs: &[PathBuf]) -> Result<()> {
    let own = folder.join(JSON.name).canonicalize().ok();
    let mut inputs =
        inputs.iter().filter_map(|path| super::files::locate(path).canonicalize().ok());
    if inputs.any(|input| Some(input) == own) {
        return Ok(());
    }
    [JSON, JUNIT, HTML, LCOV].iter().try_for_each(|output| output.remove(folder))
}

/// Where a process that runs only this trial writes, among those of the others.
pub fn folder_of_trial(name: &str) -> String {
    name.replace("::", "-")
}

/// Those that such processes wrote below `folder`.
pub fn remove_reports_of_trials(folder: &Path) -> Result<()> {
    let is_of_a_trial = |path: &PathBuf| {
        let is_named = |trial: &Trial| path.ends_with(folder_of_trial(&trial.name()));
        Report::read(path).is_ok_and(|report| report.trials.iter().any(is_named))
    };
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(is_of_a_trial).try_for_each(|path| remove_report(&path, &[]))
}

pub fn remove_comparison(folder: &Path) -> Result<()> {
    [COMPARISON_MARKDOWN, COMPARISON_HTML].iter().try_for_each(|output| output.remove(folder))
}

impl Output {
    fn remove(&self, folder: &Path) -> Result<()> {
        let path = folder.join(self.name);
        let remove = || {
            let mut start = vec![];
            if path.is_file() {
                File::open(&path)?.take(MARKED_BYTES).read_to_end(&mut start)?;
            }
            let start = String::from_utf8_lossy(&start);
            match self.marks.iter().any(|mark| start.contains(mark)) {
                true => std::fs::remove_file(&path),
                false => Ok(()),
            }
        };
        remove().with_context(|| format!("cannot remove the earlier {}", path.display()))
    }
}
