//! Which trial of the old run each trial of the new run is held against.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use crate::kind::Kind;
use crate::report::{COUNTED_INPUTS, Enumerated, Report, Settings, Trial};

/// One target, with one toolchain from each run. A run may have none to offer.
pub(super) struct Pairing<'a> {
    pub target: &'a str,
    pub old_toolchain: Option<&'a str>,
    pub new_toolchain: Option<&'a str>,
    /// The checks that the new run lacks, and that the old one or the tracer has.
    pub missing_checks: Vec<&'a str>,
    pub pairs: Vec<Pair<'a>>,
}

/// One symbol in both runs, or in one.
pub(super) struct Pair<'a> {
    pub old: Option<&'a Trial>,
    pub new: Option<&'a Trial>,
    pub same_inputs: bool,
    /// The old and the new count, if they are of the same inputs.
    pub instructions: Option<(f64, f64)>,
    /// Whether the new trial was given what the old one failed on, and would have shown it.
    pub retried: bool,
}

impl<'a> Pair<'a> {
    /// The old and the new trial, when both ran to their end.
    pub fn conforming(&self) -> Option<(&'a Trial, &'a Trial)> {
        self.old
            .zip(self.new)
            .filter(|(old, new)| [old, new].iter().all(|it| it.conformed() && !it.only_read))
    }
}

type BySymbol<'a> = BTreeMap<&'a str, &'a Trial>;
type ByToolchain<'a> = BTreeMap<&'a str, BySymbol<'a>>;

/// On each target, toolchains of the same name are paired. Each one that left is then paired with
/// each one that came.
pub(super) fn pair<'a>(old: &'a Report, new: &'a Report) -> Vec<Pairing<'a>> {
    let (reports, settings) = ([old, new], [&old.settings, &new.settings]);
    // An earlier version read nothing, so what it lacks is no change.
    let both_read =
        reports.iter().all(|it| it.all().all(|it| it.code.is_none() || it.structure().is_some()));
    let [old, new] = reports.map(|report| by_target(report, both_read));
    let nothing = ByToolchain::new();
    let mut pairings = vec![];
    for target in keys(&old, &new) {
        let [old, new] = [&old, &new].map(|run| run.get(target).unwrap_or(&nothing));
        let kept = old.keys().filter(|name| new.contains_key(*name));
        let kept = kept.map(|&name| (Some(name), Some(name)));
        let replaced = only_in(old, new).into_iter().cartesian_product(only_in(new, old));
        for (old_toolchain, new_toolchain) in
            kept.chain(replaced).filter(|&pair| pair != (None, None))
        {
            let build = |run: usize, name: Option<&str>| reports[run].build(target, name?);
            let (before, after) = (build(0, old_toolchain), build(1, new_toolchain));
            let lost = before.zip(after).map_or(vec![], |(old, new)| old.checks_beyond(new));
            let would_show = |kind: Kind| match kind {
                Kind::Coverage => reports[1].min_coverage >= reports[0].min_coverage,
                _ => lost.is_empty() || !kind.may_need_tracer(),
            };
            let nothing = BySymbol::new();
            let old = old_toolchain.map_or(&nothing, |name| &old[name]);
            let new = new_toolchain.map_or(&nothing, |name| &new[name]);
            let pairs = keys(old, new).into_iter().map(|symbol| {
                let (old, new) = (old.get(symbol).copied(), new.get(symbol).copied());
                let holds = |test: fn(&Trial, &Trial, [&Settings; 2]) -> bool| {
                    old.zip(new).is_some_and(|(old, new)| test(old, new, settings))
                };
                let count = |trial: Option<&Trial>| trial?.instructions;
                let failure = old.and_then(|old| old.failure.as_ref());
                Pair {
                    old,
                    new,
                    same_inputs: holds(same_inputs),
                    instructions: count(old).zip(count(new)).filter(|_| holds(same_counted_inputs)),
                    retried: holds(retried) && failure.is_some_and(|it| would_show(it.kind)),
                }
            });
            let pairs = pairs.collect();
            let untraced = after.iter().flat_map(|it| &it.missing_checks).map(String::as_str);
            let missing_checks = lost.into_iter().chain(untraced).unique().collect();
            pairings.push(Pairing { target, old_toolchain, new_toolchain, missing_checks, pairs });
        }
    }
    pairings
}

/// Whether generated input number i is the same in both, for each i.
fn same_sequence(old: &Trial, new: &Trial, [before, after]: [&Settings; 2]) -> bool {
    let total = |trial: &Trial| trial.enumerated.as_ref().map(|it| it.total);
    (&old.case_hash, total(old)) == (&new.case_hash, total(new))
        && *before
            == Settings { cases: before.cases, exhaustive: before.exhaustive, ..after.clone() }
}

/// The numbers of the generated inputs that a trial was to get.
fn numbers(trial: &Trial, settings: &Settings) -> Range<u64> {
    trial.enumerated.as_ref().map_or(0..settings.cases, Enumerated::numbers)
}

fn same_inputs(old: &Trial, new: &Trial, settings: [&Settings; 2]) -> bool {
    same_sequence(old, new, settings)
        && numbers(old, settings[0]) == numbers(new, settings[1])
        && (given(old), &old.saved_inputs) == (given(new), &new.saved_inputs)
}

/// What the search adds depends on the code.
fn given(trial: &Trial) -> u64 {
    trial.inputs.saturating_sub(trial.searched)
}

fn same_counted_inputs(old: &Trial, new: &Trial, settings: [&Settings; 2]) -> bool {
    let counted = |trial, settings| numbers(trial, settings).end.min(COUNTED_INPUTS);
    same_sequence(old, new, settings) && counted(old, settings[0]) == counted(new, settings[1])
}

fn retried(old: &Trial, new: &Trial, settings: [&Settings; 2]) -> bool {
    let Some(failure) = &old.failure else { return false };
    if old.only_read {
        return new.code.as_ref().is_some_and(|code| code.faults().is_empty());
    }
    let is_reached = match failure.input {
        Some(number) => numbers(new, settings[1]).contains(&number),
        None if failure.kind == Kind::Coverage => return true,
        // A saved input, or one of the search, which differs with the code.
        None if !failure.input_hashes.is_empty() => false,
        // Where a report gives no number, the trial ended with the input that failed.
        None => !failure.message.contains("cases/regressions/") && old.inputs <= new.inputs,
    };
    let is_among_all = new.exhaustive
        && failure.input.is_some()
        && (&old.case_hash, &settings[0].size) == (&new.case_hash, &settings[1].size);
    old.failed_to_build()
        || is_among_all
        || (is_reached && same_sequence(old, new, settings))
        || failure.input_hashes.iter().any(|hash| new.saved_inputs.contains(hash))
}

fn by_target(report: &Report, with_read: bool) -> BTreeMap<&str, ByToolchain<'_>> {
    let mut targets: BTreeMap<&str, ByToolchain> = BTreeMap::new();
    for trial in report.trials.iter().chain(report.read.iter().filter(|_| with_read)) {
        let toolchains = targets.entry(&trial.target).or_default();
        toolchains.entry(&trial.toolchain).or_default().insert(&trial.symbol, trial);
    }
    targets
}

fn keys<'a, T>(one: &BTreeMap<&'a str, T>, other: &BTreeMap<&'a str, T>) -> BTreeSet<&'a str> {
    one.keys().chain(other.keys()).copied().collect()
}

/// The toolchains that only the first run has, or a single `None` for the other's to pair with.
fn only_in<'a>(run: &ByToolchain<'a>, other: &ByToolchain) -> Vec<Option<&'a str>> {
    let names = run.keys().filter(|name| !other.contains_key(*name));
    names.map(|&name| Some(name)).pad_using(1, |_| None).collect()
}
