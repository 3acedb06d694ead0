//! A report's folder: writing it, and reading report.json back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::Deserialize;

use super::stale::{HTML, JSON, JUNIT, LCOV};
use super::{FORMAT, Report, Status, Trial, html, junit, lcov};
use crate::paths::{self, write_atomically};

const MAX_FILE_BYTES: u64 = 1 << 30;

impl Report {
    /// Makes and tries the folder, so that no run is spent on one that cannot take its report.
    pub fn prepare(folder: &Path) -> Result<()> {
        let prepare = || -> std::io::Result<()> {
            std::fs::create_dir_all(folder)?;
            tempfile::tempfile_in(folder).map(drop)
        };
        prepare().with_context(|| format!("cannot write to the folder {}", folder.display()))
    }

    /// Writes all its files, and report.json last. Each appears whole or not at all.
    pub fn write(&self, folder: &Path) -> Result<()> {
        write_atomically(&folder.join(JUNIT.name), junit::render(self)?.as_bytes())?;
        write_atomically(&folder.join(HTML.name), html::report(self)?.as_bytes())?;
        if let Some(text) = Some(lcov::render(self)).filter(|text| !text.is_empty()) {
            write_atomically(&folder.join(LCOV.name), text.as_bytes())?;
        }
        write_atomically(&folder.join(JSON.name), &serde_json::to_vec(self)?)
    }

    /// Reads a report.json, given by its own path or by its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let file = locate(path);
        ensure!(
            file.is_file(),
            "there is no report at {}; write one with `stencilcheck run --out DIR`",
            file.display()
        );
        let bytes = paths::read(&file, MAX_FILE_BYTES)?;
        let text = String::from_utf8(bytes).context("it is not UTF-8 text");
        let report = text.and_then(|text| parse(text.trim_start_matches('\u{feff}')));
        report.with_context(|| format!("cannot read {}", file.display()))
    }
}

pub(super) fn locate(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(JSON.name) } else { path.into() }
}

fn parse(text: &str) -> Result<Report> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }

    // Another format explains a parse error better than the error itself does.
    let report = serde_json::from_str::<Report>(text);
    let format = match &report {
        Ok(report) => report.format,
        Err(_) => serde_json::from_str(text).map_or(FORMAT, |Header { format }| format),
    };
    ensure!(
        format == FORMAT,
        "it has format {format}, and this stencilcheck reads format {FORMAT}; upgrade it"
    );
    let report = report.context("it is damaged, or no stencilcheck report")?;
    if let Some(name) = report.all().map(Trial::name).duplicates().next() {
        bail!("it holds the trial {name} twice");
    }
    for trial in report.all() {
        ensure!(
            trial.failure.is_some() == (trial.status >= Status::Xfail),
            "the trial {} has status {}, which its `failure` contradicts",
            trial.name(),
            trial.status
        );
    }
    Ok(report)
}
