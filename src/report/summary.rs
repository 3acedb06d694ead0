//! A run at a glance: the matrix, what built it, what failed, and the totals.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::document::{Block, Cell, Document, Item, counted, some_of};
use super::{Build, Report, Status, Trial};
use crate::kind::Kind;
use crate::toolchain::NATIVE;

impl Report {
    /// On a terminal, its last line is `N passed, N failed, N skipped`.
    pub fn summary(&self) -> Document {
        let mut document = Document::default();
        if !self.trials.is_empty() {
            document.push(self.matrix());
        }
        let marks = [
            (Status::Fail, "F: failed"),
            (Status::Xfail, "x: known failures"),
            (Status::Skip, "s: skipped"),
        ];
        let used = marks.iter().filter(|(status, _)| self.count(*status) > 0);
        let legend = used.map(|(_, meaning)| meaning).join(", ");
        if !legend.is_empty() {
            document.paragraph(legend);
        }
        let maker = |build: &Build| {
            Item::keyed(format!("Built by {}", build.maker()), build.target.clone())
        };
        document.facts(self.builds.iter().filter(|build| !build.objects.is_empty()).map(maker));
        document.section("Least covered", None, self.least_covered());
        for (title, status) in [
            ("Skipped", Status::Skip),
            ("Known failures", Status::Xfail),
            ("Failures", Status::Fail),
        ] {
            let trials = self.trials.iter().filter(|trial| trial.status == status);
            document.section(title, Some(status), trials.map(outcome));
        }
        self.totals().into_iter().for_each(|text| document.paragraph(text));
        document.push(self.verdict());
        document
    }

    pub(super) fn tally(&self) -> String {
        let [passed, failed, skipped] =
            [Status::Pass, Status::Fail, Status::Skip].map(|status| self.count(status));
        format!("{passed} passed, {failed} failed, {skipped} skipped")
    }

    fn verdict(&self) -> Block {
        let status = match self.count(Status::Fail) {
            0 if self.count(Status::Skip) == self.trials.len() => Status::Skip,
            0 => Status::Pass,
            _ => Status::Fail,
        };
        Block::Verdict { text: self.tally(), status }
    }

    /// The target, and the toolchain too where the target has several.
    fn label(&self, build: &Build) -> String {
        let alone = self.builds.iter().filter(|other| other.target == build.target).count() == 1;
        if alone { build.target.clone() } else { build.name() }
    }

    fn matrix(&self) -> Block {
        let plain = |text: &str| Cell { text: text.into(), status: None };
        let families: BTreeSet<&str> = self.trials.iter().map(|trial| &*trial.family).collect();
        let mut rows: BTreeMap<_, BTreeMap<&str, Vec<Status>>> = BTreeMap::new();
        for trial in &self.trials {
            let row = rows.entry((&trial.target, &trial.toolchain)).or_default();
            row.entry(&trial.family).or_default().push(trial.status);
        }
        let rows = rows.into_iter().map(|((target, toolchain), row)| {
            let build = self.build(target, toolchain);
            let label = build.map_or(format!("{target}::{toolchain}"), |build| self.label(build));
            let cell = |family| row.get(family).map_or(plain("-"), |statuses| worst(statuses));
            [plain(&label)].into_iter().chain(families.iter().map(cell)).collect()
        });
        let header = ["target"].iter().chain(&families).map(|text| plain(text)).collect();
        Block::Table { header, rows: rows.collect() }
    }

    pub(super) fn totals(&self) -> Vec<String> {
        let sum = |of: fn(&Trial) -> u64| self.trials.iter().map(|t| of(t) as u128).sum::<u128>();
        let (judged, unjudged) = (sum(|trial| trial.judged), sum(|trial| trial.unjudged));
        let shard =
            self.shard.iter().map(|shard| format!(" --shard {}/{}", shard.index, shard.count));
        let (trials, settings, shard) = (self.trials.len(), &self.settings, shard.format(""));
        let mut lines = vec![match settings.audit {
            true => {
                format!("{} read, and none run ({settings}{shard}).", counted(trials, "function"))
            }
            false => {
                let (inputs, trials) = (sum(|trial| trial.inputs), counted(trials, "trial"));
                format!("{inputs} inputs in {trials} ({settings}{shard}).")
            }
        }];
        lines.extend(self.exhaustion());
        lines.extend(self.coverage().map(|coverage| format!("Coverage: {coverage}.")));
        let emulators = self.builds.iter().filter_map(|build| build.emulator.as_ref());
        let cpus = emulators.filter(|it| it.description == NATIVE).map(|it| &it.banner).unique();
        lines.extend(cpus.map(|cpu| format!("Ran without an emulator, on this {cpu}.")));
        let untraced = self.builds.iter().filter(|build| !build.missing_checks.is_empty());
        let untraced = untraced.map(|build| (build.missing_checks.join(", "), self.label(build)));
        for (checks, builds) in BTreeMap::from_iter(untraced.into_group_map()) {
            let builds = builds.join(", ");
            lines.push(format!(
                "Missing checks on {builds}, which ran without the tracer: {checks}."
            ));
        }
        if unjudged > 0 {
            let share = 100.0 * unjudged as f64 / (judged + unjudged) as f64;
            let share = if share < 0.01 { "Under 0.01".into() } else { format!("{share:.2}") };
            lines.push(format!(
                "{share}% of the outputs are unjudged: their contract allows any value."
            ));
        }
        let distinct =
            |of: fn(&Build) -> &Vec<String>| self.builds.iter().flat_map(of).unique().collect_vec();
        let (undefined, untested) =
            (distinct(|build| &build.not_defined), distinct(|build| &build.without_case));
        if !undefined.is_empty() && !settings.audit {
            let cases = counted(undefined.len(), "case");
            lines.push(format!("{cases} not run, as the code lacks {}.", some_of(&undefined)));
        }
        if !untested.is_empty() && !settings.audit {
            let symbols = counted(untested.len(), "symbol");
            lines.push(format!("{symbols} without a case: {}.", some_of(&untested)));
        }
        lines.extend(self.remarks_on_reading());
        if let known @ 1.. = self.count(Status::Xfail) {
            lines.push(format!("{} as expected.", counted(known, "known failure")));
        }
        lines
    }

    fn remarks_on_reading(&self) -> impl Iterator<Item = String> {
        let those = |test: &dyn Fn(&Trial) -> bool| {
            let names =
                self.all().filter(|it| test(it)).map(|it| &it.symbol).unique().collect_vec();
            let text = format!("{}: {}", counted(names.len(), "function"), some_of(&names));
            (!names.is_empty()).then_some(text)
        };
        let unread =
            those(&|it| it.only_read && it.structure().is_some_and(|it| it.not_decoded > 0));
        let faulty = those(&|it| match it.only_read {
            true => !self.settings.audit && it.status == Status::Fail,
            false => it.conformed() && it.structure().is_some_and(|it| !it.faults.is_empty()),
        });
        let unread =
            unread.map(|it| format!("Not checked: instructions that were not decoded, in {it}."));
        unread.into_iter().chain(faulty.map(|it| format!("`audit` finds faults in {it}.")))
    }

    /// Under `--exhaustive`: which trials had every input, and which did not.
    fn exhaustion(&self) -> Vec<String> {
        let those = |test: fn(&Trial) -> bool| {
            let trials = self.trials.iter().filter(|it| test(it) && self.settings.exhaustive);
            let trials = trials.collect_vec();
            let symbols = trials.iter().map(|trial| &trial.symbol).unique().collect_vec();
            let names = format!("{} ({})", counted(trials.len(), "trial"), some_of(&symbols));
            (!trials.is_empty()).then_some((trials, names))
        };
        let whole = those(|trial| trial.exhaustive).map(|(trials, names)| {
            let all = || trials.iter().flat_map(|trial| &trial.enumerated);
            let total: u128 = all().map(|it| u128::from(it.total)).sum();
            let outside: u128 = all().map(|it| u128::from(it.outside_contract)).sum();
            format!(
                "Exhaustive: {names}, with {total} inputs, {outside} of them outside the contract."
            )
        });
        let parts = those(Trial::is_part).map(|(_, names)| {
            format!("Not exhaustive until `merge` adds the other shards' inputs: {names}.")
        });
        let sampled = those(|trial| trial.enumerated.is_none() && trial.inputs > 0)
            .map(|(_, names)| format!("Not exhaustive, with too many inputs to list: {names}."));
        [whole, parts, sampled].into_iter().flatten().collect()
    }
}

fn worst(statuses: &[Status]) -> Cell {
    let status = statuses.iter().copied().max().unwrap_or_default();
    let count = statuses.iter().filter(|&&other| other == status).count();
    let text = match status {
        Status::Pass => "ok".into(),
        Status::Skip => format!("{count}s"),
        Status::Xfail => format!("{count}x"),
        Status::Fail => format!("{count}F"),
    };
    Cell { text, status: Some(status) }
}

/// A failure by its kind and the line that gives its cause; anything else by its reason.
fn outcome(trial: &Trial) -> (String, Item) {
    match &trial.failure {
        Some(failure) if trial.status == Status::Fail => {
            let mut lines = failure.message.lines();
            let first = lines.next();
            let diagnostic = lines.find(|it| failure.kind == Kind::Compile && it.contains("error"));
            let detail = diagnostic.or(first).map(Into::into);
            (
                failure.pattern(),
                Item { text: failure.kind.to_string(), names: vec![trial.name()], detail },
            )
        }
        _ => Item::keyed(trial.reason.as_deref().unwrap_or("no reason given").into(), trial.name()),
    }
}
