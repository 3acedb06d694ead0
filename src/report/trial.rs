//! The outcome of one symbol on one target with one toolchain.

use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Build, Coverage, Enumerated, Flaw, Histogram, Structure};
use crate::kind::Kind;
use crate::paths;
use crate::rules::KnownFailure;

/// Instructions are counted for the inputs below this number.
pub const COUNTED_INPUTS: u64 = 1000;
/// Fewer inputs than this may all go unjudged by chance.
const ENOUGH_TO_JUDGE: u64 = 50;

const REPLAY_LABEL: &str = "\n  replay    ";
const REPLAY_VARIABLE: &str = "STENCILCHECK_REPLAY=";

/// Ordered from harmless to worst. The default claims nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    #[default]
    Skip,
    /// Failed as a known-failure rule says.
    Xfail,
    Fail,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub target: String,
    pub toolchain: String,
    pub symbol: String,
    #[serde(default)]
    pub family: String,
    /// Changes when the case's inputs would.
    #[serde(default)]
    pub case_hash: String,
    pub status: Status,
    /// Whether the function was only to be read, as in an audit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_read: bool,
    /// The inputs that really ran.
    pub inputs: u64,
    /// Hashes of those among them that came from the suite's cases/regressions/.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub saved_inputs: Vec<String>,
    /// How many of them the search for unreached branches added.
    #[serde(default)]
    pub searched: u64,
    /// Whether every input of its case conformed, or is outside the contract.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exhaustive: bool,
    /// Under `--exhaustive`, where its case has few enough inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enumerated: Option<Enumerated>,
    /// Why it was skipped, or why a rule expects it to fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Output elements that were held to an expectation.
    #[serde(default)]
    pub judged: u64,
    /// Output elements for which the contract allows any value.
    #[serde(default)]
    pub unjudged: u64,
    /// The largest error among the inputs that passed, as a fraction of its bound.
    #[serde(default)]
    pub worst_error: f32,
    /// Each input's largest error, as a fraction of its bound.
    #[serde(default)]
    pub errors: Histogram,
    /// A hash of the bits of all results, in the order of the inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// In bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_stack: Option<u64>,
    /// Executed for one of the first generated inputs, on average. Like `coverage`, it is absent
    /// for chains, without a tracer, and where an input failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// Absent when the symbol could not be built or linked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<CodeFacts>,
    #[serde(default)]
    pub seconds: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: Kind,
    /// Plain text. The first line gives the cause; the shrunk input follows.
    pub message: String,
    /// The saved input, relative to the report: `failures/NAME.yaml`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
    /// The number of the generated input that failed, counted from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<u64>,
    /// Hashes of inputs that show the failure, as in [`Trial::saved_inputs`]: the one in `replay`,
    /// and the suite's saved input if that is what failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub input_hashes: Vec<String>,
}

impl Failure {
    /// A failure that no input brought about.
    pub fn new(kind: Kind, message: String) -> Self {
        Self { kind, message, replay: None, input: None, input_hashes: vec![] }
    }

    /// The message without its last line, and the command in that line before and after the path
    /// of the saved input. That path holds only where the run wrote it.
    pub(super) fn split_replay(&self) -> Option<(&str, [&str; 2])> {
        let (story, line) =
            self.message.rsplit_once(REPLAY_LABEL).filter(|_| self.replay.is_some())?;
        // Only a test has the references of its own suite.
        let test = line.rfind(" cargo test ").filter(|_| line.starts_with(REPLAY_VARIABLE));
        Some((
            story,
            test.map_or(["stencilcheck replay ", ""], |at| [REPLAY_VARIABLE, &line[at..]]),
        ))
    }

    /// Makes its command name the copy of the saved input in this result folder.
    pub(super) fn move_to(&mut self, folder: &Path) -> Result<()> {
        if let Some(((story, [before, after]), name)) =
            self.split_replay().zip(self.replay.as_ref())
        {
            let path = paths::quote(&folder.join(name))?;
            self.message = format!("{story}{REPLAY_LABEL}{before}{path}{after}");
        }
        Ok(())
    }

    /// The kind and the first line, less the names and numbers that vary between like failures.
    pub(super) fn pattern(&self) -> String {
        let words = self.message.lines().next().unwrap_or_default().split_whitespace();
        let mut plain = words.filter(|word| word.chars().all(char::is_alphabetic));
        format!("{} {}", self.kind, plain.join(" "))
    }
}

/// The machine code of a trial's symbol.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeFacts {
    /// The symbol's own bytes.
    pub size: u64,
    /// The bytes of all that it reaches.
    pub total_size: u64,
    /// Whether a stencil's final jump can be dropped. Absent for a routine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub final_jump_droppable: Option<bool>,
    pub relocation_types: Vec<String>,
    /// What it takes from libgcc and other libraries.
    pub support_symbols: Vec<String>,
    /// Absent in the reports of earlier versions.
    #[serde(flatten)]
    pub structure: Option<Structure>,
    pub disassembly: Vec<Line>,
}

impl CodeFacts {
    pub fn faults(&self) -> &[Flaw] {
        self.structure.as_ref().map_or(&[], |structure| &structure.faults)
    }
}

/// One instruction of a disassembly.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Line {
    pub offset: u64,
    pub text: String,
    /// Its relocations, such as "R_AARCH64_JUMP26 result_int".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relocation: Option<String>,
    /// Whether one of them refers to a hole.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hole: bool,
    /// The offset to which it jumps, which its last operand gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<u64>,
}

/// What a rule for known failures says of a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Expectation {
    kind: Kind,
    rule: String,
    reason: String,
}

impl Trial {
    pub fn name(&self) -> String {
        format!("{}::{}::{}", self.target, self.toolchain, self.symbol)
    }

    pub(super) fn structure(&self) -> Option<&Structure> {
        self.code.as_ref()?.structure.as_ref()
    }

    /// Whether the code met its contract. An unexpected pass did, though its status is `fail`.
    pub fn conformed(&self) -> bool {
        self.status == Status::Pass || (self.status == Status::Fail && self.reason.is_some())
    }

    /// The same for the failures that are most likely one fault, on any target.
    pub fn cause(&self) -> Option<Vec<(Kind, &str)>> {
        let Failure { kind, message, replay, .. } = self.failure.as_ref()?;
        let flaws = self.code.as_ref().map_or(&[][..], CodeFacts::faults);
        let subjects = match kind {
            // After the compiler's name, the first line names the source.
            Kind::Compile => vec![(*kind, message.lines().next()?.split_once(' ')?.1)],
            // All functions that need one missing symbol, say.
            _ if replay.is_none() && flaws.iter().any(|flaw| flaw.kind == *kind) => {
                flaws.iter().map(|flaw| (flaw.kind, &*flaw.subject)).collect()
            }
            _ if self.case_hash.is_empty() => vec![(*kind, &*self.symbol)],
            // A stencil fails with the routine that it calls, and they have one case.
            _ => vec![(*kind, &*self.case_hash)],
        };
        // One flag loses the jump of every stencil.
        let general = |(kind, subject)| (kind, if kind == Kind::TailCall { "" } else { subject });
        Some(subjects.into_iter().map(general).unique().collect())
    }

    /// Whether it failed before any input could run, or before it could be read.
    pub(super) fn failed_to_build(&self) -> bool {
        self.inputs == 0
            && !(self.only_read && self.code.is_some())
            && self.failure.as_ref().is_some_and(|failure| failure.replay.is_none())
    }

    /// For a trial in which no input failed. Refuses a pass that says nothing, which only all its
    /// parts together can tell.
    pub fn conclude(&mut self) -> Result<()> {
        if self.is_part() {
            return Ok(());
        }
        let name = self.name();
        ensure!(self.inputs > 0, "{name}: the reference puts every input outside the contract");
        ensure!(
            self.judged > 0 || self.unjudged == 0 || self.inputs < ENOUGH_TO_JUDGE,
            "{name}: the reference judges no output at all; are its bounds infinite?"
        );
        self.exhaustive = self.enumerated.is_some();
        Ok(())
    }

    /// Turns a failure that a rule expects into `xfail`, and a pass that one denies into `fail`.
    /// A pass says nothing of a rule with a kind that this run cannot always find.
    pub fn apply(&mut self, rules: &[KnownFailure], build: &Build, finds: impl Fn(Kind) -> bool) {
        let mut rules = build.rules_for(rules, &self.symbol).into_iter();
        match (self.status, &self.failure) {
            (Status::Fail, Some(failure)) if !self.conformed() => {
                if let Some(rule) = rules.find(|rule| rule.kind.contains(&failure.kind)) {
                    self.status = Status::Xfail;
                    self.reason = Some(rule.reason.to_string());
                }
            }
            (Status::Pass, _) => {
                if let Some(rule) = rules.find(|rule| rule.kind.iter().copied().all(&finds)) {
                    let (kind, reason) = (rule.kind[0], rule.reason.to_string());
                    self.disappoint(Expectation { kind, rule: rule.to_string(), reason });
                }
            }
            _ => {}
        }
    }

    /// Fails a trial that passed against a rule. A part leaves that to `merge`.
    pub(super) fn disappoint(&mut self, expectation: Expectation) {
        let is_part = self.is_part();
        if let Some(enumerated) = self.enumerated.as_mut().filter(|_| is_part) {
            enumerated.expectation = Some(expectation);
            return;
        }
        let Expectation { kind, rule, reason } = expectation;
        let seen = match self.only_read {
            true => "the audit finds no fault".into(),
            false => format!("all {} inputs conform", self.inputs),
        };
        let message = format!(
            "unexpected pass: {seen}, but a rule lists this trial as a known failure\nremove or \
             narrow the rule: {rule}\nits reason: {reason}"
        );
        self.status = Status::Fail;
        (self.reason, self.failure) = (Some(reason), Some(Failure::new(kind, message)));
    }
}
