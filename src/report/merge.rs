//! Joins shards, and runs of different trials, into one report.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{Build, Report, Shard, Trial, enumerated, files};
use crate::paths::write_atomically;

/// A report to be joined, and where it came from.
#[derive(Clone, Debug)]
pub struct Part {
    pub path: PathBuf,
    pub report: Report,
}

/// A failing input of the joined report.
pub struct SavedInput {
    /// The report that it lies beside.
    origin: PathBuf,
    name: String,
}

/// Joins the reports at `paths` and writes the result, with their failing inputs, to `out`.
/// When it refuses them, it writes nothing.
pub fn merge(paths: &[PathBuf], out: &Path) -> Result<Report> {
    let read =
        |path: &PathBuf| Report::read(path).map(|report| Part { path: path.clone(), report });
    let parts: Vec<Part> = paths.iter().map(read).try_collect()?;
    let (mut report, saved) = join(parts)?;
    report.trials.iter_mut().flat_map(|it| &mut it.failure).try_for_each(|it| it.move_to(out))?;
    for (name, bytes) in read_replays(&saved)? {
        write_atomically(&out.join(name), &bytes)?;
    }
    report.write(out)?;
    Ok(report)
}

/// Joins reports in memory. Refuses gaps, overlaps and runs that do not belong together.
pub fn join(parts: Vec<Part>) -> Result<(Report, Vec<SavedInput>)> {
    let first = parts.first().context("there is nothing to merge; name some result folders")?;
    for part in &parts[1..] {
        check_same_run(first, part).with_context(|| mismatch(first, part))?;
    }
    check_shards(&parts)?;
    check_trials(&parts)?;
    let builds = join_builds(&parts)?;
    let Report { stencilcheck, settings, accepted, min_coverage, .. } = &first.report;
    let (stencilcheck, settings, accepted, min_coverage) =
        (stencilcheck.clone(), settings.clone(), accepted.clone(), *min_coverage);
    let finished = parts.iter().filter_map(|part| part.report.finished).max();
    let read = parts.iter().flat_map(|part| &part.report.read).unique_by(|it| it.name());
    let read = read.cloned().collect_vec();
    let (trials, mut saved) = (join_trials(parts)?, vec![]);
    for (origin, trial) in &trials {
        let name = trial.failure.as_ref().and_then(|failure| failure.replay.clone());
        saved.extend(name.map(|name| SavedInput { origin: origin.clone(), name }));
    }
    let trials =
        trials.into_iter().map(|(_, trial)| trial).chain(read).unique_by(Trial::name).collect();
    Ok((
        Report {
            stencilcheck,
            finished,
            accepted,
            min_coverage,
            ..Report::new(settings, builds, trials)
        },
        saved,
    ))
}

/// Each trial, with the path of the report that its verdict comes from.
fn join_trials(parts: Vec<Part>) -> Result<Vec<(PathBuf, Trial)>> {
    let trials = parts.into_iter().flat_map(|Part { path, report }| {
        report.trials.into_iter().map(move |trial| (path.clone(), trial))
    });
    let (cut, whole): (Vec<_>, Vec<_>) = trials.partition(|(_, trial)| trial.is_part());
    let cut = cut.into_iter().into_group_map_by(|(_, trial)| trial.name());
    let joined = BTreeMap::from_iter(cut).into_values().map(enumerated::join);
    whole.into_iter().map(Ok).chain(joined).collect()
}

fn mismatch(one: &Part, other: &Part) -> String {
    format!("{} and {} are mismatched runs", one.path.display(), other.path.display())
}

fn same(what: &str, one: &str, other: &str) -> Result<()> {
    ensure!(one == other, "their {what} differ: `{one}` and `{other}`");
    Ok(())
}

fn check_same_run(
    Part { report: one, .. }: &Part,
    Part { report: other, .. }: &Part,
) -> Result<()> {
    same("settings", &one.settings.to_string(), &other.settings.to_string())?;
    ensure!(one.min_coverage == other.min_coverage, "they have not the same --min-coverage");
    same("versions of stencilcheck", &one.stencilcheck, &other.stencilcheck)?;
    ensure!(one.accepted == other.accepted, "their suites accept different changes");
    Ok(())
}

/// Every selection that was sharded must be there in full.
fn check_shards(parts: &[Part]) -> Result<()> {
    let mut selections: BTreeMap<&str, Vec<(&Part, &Shard)>> = BTreeMap::new();
    for part in parts {
        if let Some(shard) = &part.report.shard {
            selections.entry(&shard.selection).or_default().push((part, shard));
        }
    }
    for slices in selections.values() {
        let (first, whole) = slices[0];
        let mut seen = HashMap::new();
        for &(part, Shard { index, count, options, .. }) in slices {
            same("numbers of shards", &whole.count.to_string(), &count.to_string())
                .and_then(|()| same("options", &whole.options.join(" "), &options.join(" ")))
                .with_context(|| mismatch(first, part))?;
            if let Some(earlier) = seen.insert(index, part.path.display()) {
                bail!(
                    "{earlier} and {} overlap: both are shard {index}/{count}",
                    part.path.display()
                );
            }
        }
        let missing = (1..=whole.count).filter(|index| !seen.contains_key(index)).take(20);
        let missing = missing.map(|index| format!("{index}/{}", whole.count)).join(", ");
        ensure!(
            missing.is_empty(),
            "missing shard {missing} of the run that {} belongs to; {}",
            first.path.display(),
            match selections.len() {
                1 => "name the folders of all its shards",
                _ => "the shards given come from runs that selected different trials",
            }
        );
        let names = slices.iter().flat_map(|(part, _)| &part.report.trials).map(Trial::name);
        let found = Shard::new(whole.index, whole.count, names.unique(), whole.options.clone());
        ensure!(
            found == *whole,
            "the shards of the run that {} belongs to hold {} trials, which are not the {} that it \
             selected; run them again",
            first.path.display(),
            found.total,
            whole.total
        );
    }
    Ok(())
}

fn check_trials(parts: &[Part]) -> Result<()> {
    let mut owners = HashMap::new();
    let mut cases = HashMap::new();
    for part in parts {
        for trial in &part.report.trials {
            let earlier = owners.insert(trial.name(), (part.path.display(), trial.is_part()));
            if let Some((earlier, _)) =
                earlier.filter(|(_, is_part)| !(*is_part && trial.is_part()))
            {
                bail!("{earlier} and {} overlap: both hold {}", part.path.display(), trial.name());
            }
            if trial.inputs > 0 {
                let case = cases.entry((&trial.target, &trial.symbol));
                let (earlier, hash) = *case.or_insert((part, &trial.case_hash));
                ensure!(
                    std::ptr::eq(earlier, part) || *hash == trial.case_hash,
                    "{}: their cases for {} differ",
                    mismatch(earlier, part),
                    trial.symbol
                );
            }
        }
    }
    Ok(())
}

fn join_builds(parts: &[Part]) -> Result<Vec<Build>> {
    let mut builds: HashMap<String, (&Part, Build)> = HashMap::new();
    for part in parts {
        for build in &part.report.builds {
            let (earlier, joined) = builds.entry(build.name()).or_insert((part, build.clone()));
            check_same_build(joined, build)
                .with_context(|| format!("{} on {}", mismatch(earlier, part), build.name()))?;
            joined.not_defined.extend_from_slice(&build.not_defined);
            joined.not_selected.extend_from_slice(&build.not_selected);
            joined.without_case.extend_from_slice(&build.without_case);
        }
    }
    Ok(builds.into_values().map(|(_, build)| build).collect())
}

/// Paths and flags may differ between machines; the objects' hashes cover what they lead to.
fn check_same_build(one: &Build, other: &Build) -> Result<()> {
    same("compiler versions", one.compiler_version(), other.compiler_version())?;
    same("emulator versions", one.emulator_version(), other.emulator_version())?;
    same("checks", &one.checks.join(", "), &other.checks.join(", "))?;
    ensure!(one.has_same_code(other), "they tested different code: their objects' hashes differ");
    Ok(())
}

fn read_replays(saved: &[SavedInput]) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut replays = BTreeMap::new();
    for SavedInput { origin, name } in saved {
        let report = files::locate(origin);
        let bytes = read_replay(&report, Path::new(name))
            .with_context(|| format!("cannot copy {name}, which {} names", report.display()))?;
        let earlier = replays.insert(PathBuf::from(name), bytes.clone());
        ensure!(
            earlier.is_none_or(|earlier| earlier == bytes),
            "two of the reports have different failing inputs named {name}"
        );
    }
    Ok(replays)
}

/// Reports arrive as downloads, so one must not make `merge` read or write anywhere else.
fn read_replay(report: &Path, name: &Path) -> Result<Vec<u8>> {
    let plain = name.components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(plain && name.starts_with("failures"), "it is outside the report's failures/ folder");
    let file = std::path::absolute(report)?.with_file_name(".").canonicalize()?.join(name);
    ensure!(file.canonicalize()? == file && file.is_file(), "it is a link, or no plain file");
    Ok(std::fs::read(file)?)
}
