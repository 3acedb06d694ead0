//! Gathers a suite's cases from their files, and checks them against each other.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use globset::GlobMatcher;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::file::Pattern;
use crate::case::{Case, Symbol, load};
use crate::names::unknown;
use crate::{paths, yaml};

/// What people put beside suite.yaml, in the belief that it is read.
const MISPLACED: [&str; 4] = ["cases", "cases.yaml", "cases.yml", "regressions"];

/// A case and its file, which messages name.
pub struct FiledCase {
    pub case: Arc<Case>,
    file: Arc<Path>,
}

impl std::fmt::Display for FiledCase {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "case `{}` in {}", self.case.name, self.file.display())
    }
}

pub fn read_cases(root: &Path) -> Result<Vec<FiledCase>> {
    let mut cases = Vec::new();
    for entry in root.read_dir()? {
        let name = entry?.file_name();
        if name != "cases" && MISPLACED.iter().any(|it| name.eq_ignore_ascii_case(it)) {
            let why = "cases go in cases/, and saved inputs in cases/regressions/";
            paths::warn_left_out(&root.join(name), why);
        }
    }
    let files = yaml::files_in(&root.join("cases"))?.into_iter();
    let files = files.filter(|file| !file.starts_with(root.join("cases/regressions")));
    for file in files.map(Arc::<Path>::from) {
        let filed = |case| FiledCase { case, file: file.clone() };
        cases.extend(load::read(&file)?.into_iter().map(filed));
    }
    Ok(cases)
}

/// The built-in cases whose name or family matches a pattern.
pub fn built_in_cases(patterns: &[Pattern]) -> Result<Vec<FiledCase>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let mut cases = read_cases(&paths::data()?)?;
    let selects = |matcher: &GlobMatcher, FiledCase { case, .. }: &FiledCase| {
        matcher.is_match(&case.name) || matcher.is_match(&case.family)
    };
    let matchers = patterns.iter().map(|pattern| pattern.0.compile_matcher()).collect_vec();
    for matcher in &matchers {
        let families = cases.iter().map(|filed| &filed.case.family).dedup();
        ensure!(
            cases.iter().any(|case| selects(matcher, case)),
            "`built_in_cases`: {}",
            unknown("case or family", matcher.glob().glob(), families)
        );
    }
    cases.retain(|case| matchers.iter().any(|matcher| selects(matcher, case)));
    Ok(cases)
}

/// Checks that each name means one thing, and gives the names of all holes and continuations.
pub fn check_unique(cases: &[FiledCase]) -> Result<FxHashSet<String>> {
    const FIX: &str = "rename one, or put every variable that varies into the name";
    let mut names = FxHashMap::default();
    let mut symbols = FxHashMap::default();
    for filed in cases {
        if let Some(first) = names.insert(&filed.case.name, filed) {
            bail!("{first} and {filed} have the same name; {FIX}");
        }
        for Symbol { name, .. } in &filed.case.symbols {
            if let Some(first) = symbols.insert(name, filed) {
                bail!("{first} and {filed} both test the symbol `{name}`; {FIX}");
            }
        }
    }
    let mut holes = FxHashSet::default();
    for filed in cases {
        for name in filed.case.symbols.iter().flat_map(Symbol::hole_names) {
            if let Some(owner) = symbols.get(name) {
                bail!("`{name}` is a hole of {filed} and a symbol of {owner}; rename one");
            }
            holes.insert(name.clone());
        }
    }
    Ok(holes)
}
