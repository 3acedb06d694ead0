//! Gathers a suite's cases from their files, and checks them against each other.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use globset::Glob;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::case::{Case, Symbol, load};
use crate::names::unknown;
use crate::{paths, yaml};

/// What people put beside suite.yaml, in the belief that it is read.
const MISPLACED: [&str; 4] = ["cases", "cases.yaml", "cases.yml", "regressions"];

pub fn read_cases(root: &Path) -> Result<Vec<Arc<Case>>> {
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
    for file in files {
        cases.extend(load::read(&file)?);
    }
    Ok(cases)
}

/// The built-in cases whose name or family matches a glob. One that starts with `!` leaves cases
/// out again, and as the first it starts from all.
pub fn built_in_cases(globs: &[String]) -> Result<Vec<Arc<Case>>> {
    let Some(first) = globs.first() else { return Ok(Vec::new()) };
    let cases = read_cases(&paths::data()?)?;
    let mut chosen = vec![first.starts_with('!'); cases.len()];
    for text in globs {
        ensure!(!text.is_empty(), "`built_in_cases`: put a name that starts with `!` in quotes");
        let glob = text.strip_prefix('!').unwrap_or(text);
        let matcher = Glob::new(glob).context("in `built_in_cases`")?.compile_matcher();
        let matches =
            |case: &Arc<Case>| matcher.is_match(&case.name) || matcher.is_match(&case.family);
        let families = cases.iter().map(|case| &case.family).dedup();
        ensure!(
            cases.iter().any(matches),
            "`built_in_cases`: {}",
            unknown("case or family", glob, families)
        );
        cases.iter().positions(matches).for_each(|index| chosen[index] = glob == text);
    }
    Ok(cases
        .into_iter()
        .zip(chosen)
        .filter_map(|(case, is_chosen)| is_chosen.then_some(case))
        .collect())
}

/// Checks that each name means one thing, and gives the names of all holes and continuations.
pub fn check_unique(cases: &[Arc<Case>]) -> Result<FxHashSet<String>> {
    const FIX: &str = "rename one, or put every variable that varies into the name";
    let mut names = FxHashMap::default();
    let mut symbols = FxHashMap::default();
    for case in cases {
        if let Some(first) = names.insert(&case.name, case) {
            bail!("{first} and {case} have the same name; {FIX}");
        }
        for Symbol { name, .. } in &case.symbols {
            if let Some(first) = symbols.insert(name, case) {
                bail!("{first} and {case} both test the symbol `{name}`; {FIX}");
            }
        }
    }
    let mut holes = FxHashSet::default();
    for case in cases {
        for name in case.symbols.iter().flat_map(Symbol::hole_names) {
            if let Some(owner) = symbols.get(name) {
                bail!("`{name}` is a hole of {case} and a symbol of {owner}; rename one");
            }
            holes.insert(name.clone());
        }
    }
    Ok(holes)
}
