//! A comparison in words: the verdict, what was compared, the regressions, the changes.

use anyhow::Result;
use itertools::Itertools;

use super::pairing::Pairing;
use super::unseen::Unseen;
use super::{Comparison, Finding, Topic, ran};
use crate::report::document::{Block, Document, Item, counted};
use crate::report::{Status, Tool, Trial, html};

impl Comparison<'_> {
    pub fn explain(&self) -> Document {
        let mut document = Document::default();
        document.push(self.verdict());
        self.describe_inputs(&mut document);
        let findings = self.findings.iter().sorted_by(|a, b| {
            let larger_first = b.growth.unwrap_or(0.0).total_cmp(&a.growth.unwrap_or(0.0));
            (!a.regression, a.topic).cmp(&(!b.regression, b.topic)).then(larger_first)
        });
        for (_, alike) in &findings.chunk_by(|finding| (finding.regression, finding.topic)) {
            let alike = alike.collect_vec();
            let status = alike[0].regression.then_some(Status::Fail);
            document.section(title(&alike), status, alike.into_iter().map(item));
        }
        let tools = self.pairings.iter().flat_map(|pairing| {
            self.tool_changes(pairing)
                .into_iter()
                .map(|text| Item::keyed(text, pairing.target.into()))
        });
        document.section("Tools", None, tools);
        let unseen = self.unseen().into_iter().map(|Unseen { target, toolchain, symbol, why }| {
            Item::keyed(why.into(), format!("{target}::{toolchain}::{symbol}"))
        });
        document.section("Not looked at", None, unseen);
        document
    }

    /// One self-contained page, which also has the differences in the code.
    pub fn html(&self) -> Result<String> {
        let symbols = self.pairs().filter_map(|pair| {
            Some(html::Versions { old: pair.old?, new: pair.new?, instructions: pair.instructions })
        });
        html::comparison(&self.explain(), &symbols.collect_vec())
    }

    fn verdict(&self) -> Block {
        let count =
            |wanted: fn(&Finding) -> bool| trials(self.findings.iter().filter(|f| wanted(f)));
        let regressed = count(|finding| finding.regression);
        let changed = count(|finding| finding.topic != Topic::StillFailing);
        let failing = count(|finding| finding.topic == Topic::StillFailing);
        let unconfirmed = count(|finding| finding.topic == Topic::Unconfirmed);
        let other_inputs = self.pairs_with_other_inputs();
        let missing = self.pairings.iter().flat_map(|it| &it.missing_checks).unique().join(", ");
        let (status, safe) = match missing.is_empty() {
            true => (Status::Pass, "Safe: no regressions"),
            false => (Status::Xfail, "Safe as far as checked: no regressions"),
        };
        let (status, mut text) = match (regressed, changed) {
            (0, 0) if other_inputs + self.pairs_without_counts() > 0 => (status, safe.into()),
            (0, 0) => (status, format!("{safe} and no changes")),
            (0, n) => (status, format!("{safe}, changes in {}", counted(n, "trial"))),
            (n, _) => (Status::Fail, format!("Not safe: regressions in {}", counted(n, "trial"))),
        };
        text.extend(self.worst_slowdown());
        if !missing.is_empty() {
            text += &format!("; the new run lacks the checks {missing}");
        }
        for (count, remark) in [
            (failing, "failing in both runs"),
            (unconfirmed, "not known to be fixed"),
            (other_inputs, "with other inputs"),
        ] {
            if count > 0 {
                text += &format!("; {count} {remark}");
            }
        }
        let unseen = self.unseen().iter().unique_by(|unseen| unseen.symbol).count();
        let (unseen, (ran, read)) = (counted(unseen, "function"), self.seen());
        text += &format!("; {unseen} not looked at, {ran} run, {read} only read");
        Block::Verdict { text, status }
    }

    fn worst_slowdown(&self) -> Option<String> {
        let counts = self.findings.iter().filter(|finding| finding.topic == Topic::Instructions);
        let growths = counts.filter_map(|it| Some((it.growth.filter(|&it| it > 0.0)?, it.trial)));
        let (growth, trial) = growths.min_by(|a, b| b.0.total_cmp(&a.0))?;
        let amount = match growth {
            ..100.0 => format!("{growth:+.1}%"),
            _ => format!("{:.1}× the", 1.0 + growth / 100.0),
        };
        Some(format!("; worst slowdown: {amount} instructions in {}", trial.name()))
    }

    fn describe_inputs(&self, document: &mut Document) {
        let ran = |trial: Option<&Trial>| trial.is_some_and(|it| ran(it) && !it.failed_to_build());
        let both = self.pairs().filter(|pair| ran(pair.old) && ran(pair.new));
        let (read, both_ran): (Vec<_>, Vec<_>) =
            both.partition(|pair| pair.old.iter().chain(&pair.new).any(|it| it.only_read));
        let toolchains = self.pairings.iter().filter_map(|pairing| {
            Some([pairing.old_toolchain?, pairing.new_toolchain?].iter().dedup().join(" → "))
        });
        let compared = match (counted(both_ran.len(), "trial"), read.len()) {
            (ran, 0) => format!("{ran} that ran in both"),
            (_, read) if both_ran.is_empty() => {
                format!("{} by reading alone", counted(read, "trial"))
            }
            (ran, read) => format!("{ran} that ran in both, and {read} by reading alone"),
        };
        document.paragraph(format!("Compared {compared}: {}.", toolchains.unique().join(", ")));
        if both_ran.is_empty() {
            return;
        }
        let other_inputs = self.pairs_with_other_inputs();
        document.paragraph(if other_inputs == 0 && self.old.settings == self.new.settings {
            let mut passing = self.pairs().filter_map(|pair| pair.conforming()).peekable();
            let same_bits = passing.peek().is_some()
                && passing.all(|(old, new)| old.digest.is_some() && old.digest == new.digest);
            let bits = if same_bits { ", and what passed in both gave the same bits" } else { "" };
            format!("Both had the same inputs ({}){bits}.", self.new.settings)
        } else {
            format!(
                "Results are not compared bit for bit, nor are worst errors, in {} whose inputs \
                 differ. {}",
                counted(other_inputs, "passing trial"),
                self.why_inputs_differ()
            )
        });
        if let lacking @ 1.. = self.pairs_without_counts() {
            let (trials, why) = (counted(lacking, "passing trial"), self.why_counts_lack());
            document.paragraph(format!("Instructions are not compared in {trials}. {why}"));
        }
    }

    fn tool_changes(&self, pairing: &Pairing) -> Vec<String> {
        let old = pairing.old_toolchain.and_then(|name| self.old.build(pairing.target, name));
        let new = pairing.new_toolchain.and_then(|name| self.new.build(pairing.target, name));
        let Some((old, new)) = old.zip(new) else { return vec![] };
        let change =
            |what, old: &str, new: &str| (old != new).then(|| format!("{what} {old} → {new}"));
        let compiler = change("compiler", &old.maker(), &new.maker());
        let flags = argument_changes("flags", &old.compiler, &new.compiler);
        let code = (compiler.is_none() && flags.is_none() && !old.has_same_code(new))
            .then(|| format!("other code from the same compiler, {}", new.maker()));
        let arguments = argument_changes("emulator arguments", &old.emulator, &new.emulator);
        let emulator = change("emulator", old.emulator_version(), new.emulator_version());
        let lost = old.checks_beyond(new).join(", ");
        let checks = (!lost.is_empty()).then(|| format!("no longer checked: {lost}"));
        [compiler, flags, code, emulator, arguments, checks].into_iter().flatten().collect()
    }
}

fn argument_changes(what: &str, old: &Option<Tool>, new: &Option<Tool>) -> Option<String> {
    let (old, new) = (&old.as_ref()?.arguments, &new.as_ref()?.arguments);
    let changes = [("added", new, old), ("removed", old, new)].into_iter().filter_map(
        |(verb, these, those)| {
            let only = these.iter().filter(|argument| !those.contains(argument)).join(" ");
            (!only.is_empty()).then(|| format!("{verb} {only}"))
        },
    );
    let changes = changes.format("; ").to_string();
    (!changes.is_empty()).then(|| format!("{what} {changes}"))
}

fn trials<'a>(findings: impl IntoIterator<Item = &'a Finding<'a>>) -> usize {
    findings.into_iter().unique_by(|finding| finding.trial.name()).count()
}

fn title(alike: &[&Finding]) -> String {
    let topic = match alike[0].topic {
        Topic::NewFailure => "new failures",
        Topic::NoLongerRuns => "no longer running",
        Topic::RelocationType => "relocation types that the old toolchain never needed",
        Topic::SupportSymbol => "support symbols that the old toolchain never needed",
        Topic::Import => "imports that the old toolchain never needed",
        Topic::Section => "kinds of section that the old toolchain never needed",
        Topic::Fault => "new faults that `audit` finds",
        Topic::LandingPads => "landing pads",
        Topic::FramePointer => "frame pointer",
        Topic::Needs => "sections, relocation types and symbols of one function",
        Topic::IndirectJumps => "indirect jumps",
        Topic::Branches => "conditional branches",
        Topic::StillFailing => "failing in both runs",
        Topic::Unconfirmed => "passing, but the input or the check that failed did not run again",
        Topic::Fixed => "fixed",
        Topic::NewlyRuns => "only in the new run",
        Topic::FinalJump => "final jump",
        Topic::Bits => "result bits",
        Topic::Error => "worst error",
        Topic::MeanError => "mean error",
        Topic::Instructions => "instructions executed",
        Topic::Size => "code size",
        Topic::Stack => "stack use",
    };
    let class = match alike[0] {
        Finding { regression: true, .. } => "Regression",
        Finding { topic: Topic::StillFailing, .. } => "Unchanged",
        _ => "Change",
    };
    let count = counted(trials(alike.iter().copied()), "trial");
    let (up, down): (Vec<f64>, Vec<f64>) =
        alike.iter().filter_map(|finding| finding.growth).partition(|&growth| growth > 0.0);
    match (up.len(), down.len()) {
        (0, 0) => format!("{class}: {topic} ({count})"),
        (up, down) => format!("{class}: {topic} ({count}: {up} up, {down} down)"),
    }
}

fn item(finding: &Finding) -> (String, Item) {
    let (text, item) = Item::keyed(finding.text.clone(), finding.trial.name());
    match finding.cause {
        Some(cause) => {
            (text + &cause.pattern(), Item { detail: Some(cause.message.clone()), ..item })
        }
        None => (text, item),
    }
}
