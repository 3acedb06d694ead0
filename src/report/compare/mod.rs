//! What changed between two runs, and whether any of it is a regression.

mod explain;
mod findings;
mod pairing;
mod structure;
mod unseen;

use anyhow::{Result, ensure};

use super::{Failure, Report, Status, Trial};
use pairing::Pairing;

/// Turns changes into regressions. By default none of them is one.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Thresholds {
    /// Fail when a trial's worst or mean error grows by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub max_error_growth: Option<f64>,
    /// Fail when a symbol's code, alone or with all that it calls, grows by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub max_size_growth: Option<f64>,
    /// Fail when a symbol's peak stack use grows by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub max_stack_growth: Option<f64>,
    /// Fail when the instructions that a symbol executes for an input grow by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub max_instruction_growth: Option<f64>,
    /// Fail when the bits of a result differ, even within its bound
    #[arg(long)]
    pub fail_on_bits: bool,
    /// Fail when a stencil's final jump can no longer be dropped
    #[arg(long)]
    pub fail_on_lost_jump: bool,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse::<f64>().ok();
    number
        .filter(|number| number.is_finite() && *number >= 0.0)
        .ok_or("expected 0 or more, like 10")
}

/// What a finding is about, in the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    NewFailure,
    NoLongerRuns,
    /// One that shows by reading.
    Fault,
    RelocationType,
    SupportSymbol,
    Import,
    Section,
    StillFailing,
    /// It passes now, but without the input or the check that failed.
    Unconfirmed,
    Fixed,
    NewlyRuns,
    FinalJump,
    LandingPads,
    FramePointer,
    /// What one function needs, whether or not another did.
    Needs,
    IndirectJumps,
    Branches,
    Bits,
    Error,
    MeanError,
    Instructions,
    Size,
    Stack,
}

/// One thing to say about one trial.
#[derive(Clone, Debug)]
pub struct Finding<'a> {
    pub topic: Topic,
    pub regression: bool,
    /// Of the new run, unless the trial is only in the old one.
    pub trial: &'a Trial,
    text: String,
    /// The failure that says why.
    cause: Option<&'a Failure>,
    /// For a measure, in percent; for a count, the difference.
    growth: Option<f64>,
}

pub struct Comparison<'a> {
    old: &'a Report,
    new: &'a Report,
    pairings: Vec<Pairing<'a>>,
    pub findings: Vec<Finding<'a>>,
}

/// Fails when the runs cannot answer the question, which must never read as "safe".
pub fn compare<'a>(
    old: &'a Report,
    new: &'a Report,
    thresholds: &Thresholds,
) -> Result<Comparison<'a>> {
    let pairings = pairing::pair(old, new);
    let findings =
        pairings.iter().flat_map(|pairing| findings::find(pairing, &new.accepted, thresholds));
    let comparison = Comparison { old, new, findings: findings.collect(), pairings };
    ensure!(
        comparison.pairs().any(|pair| pair.new.is_some() && pair.old.is_some_and(ran)),
        "the two runs have nothing in common: no symbol that ran in the old one is on the same \
         target in the new one; run both with the same targets and filters"
    );
    // What conformed in the old run either still does, or is a regression.
    let olds = || comparison.pairs().filter_map(|pair| pair.old);
    // Where the cases were all skipped, reading the other functions does not make up for them.
    let is_all_read = comparison.pairings.iter().all(|pairing| {
        let olds = || pairing.pairs.iter().filter_map(|pair| pair.old);
        olds().all(|old| old.only_read) || !olds().any(ran)
    });
    ensure!(
        olds().any(|old| if is_all_read {
            old.code.is_some()
        } else {
            !old.only_read && old.conformed()
        }),
        "no trial passes in both runs, so there is nothing to compare: none passes in the old one{}",
        old.trials.iter().find_map(first_failure).unwrap_or_default()
    );
    let needs_same_inputs = thresholds.fail_on_bits || thresholds.max_error_growth.is_some();
    let needs_a_run = needs_same_inputs || thresholds.max_stack_growth.is_some();
    ensure!(
        !(needs_a_run && is_all_read),
        "--fail-on-bits, --max-error-growth and --max-stack-growth need functions that ran, and the \
         old run only read them; add cases, or leave the option out"
    );
    ensure!(
        !needs_same_inputs || comparison.pairs_with_other_inputs() == 0,
        "--fail-on-bits and --max-error-growth need the same inputs in both runs. {}",
        comparison.why_inputs_differ()
    );
    if thresholds.max_instruction_growth.is_some() {
        let has_counts = comparison.pairs().any(|pair| pair.instructions.is_some());
        ensure!(
            has_counts && comparison.pairs_without_counts() == 0,
            "--max-instruction-growth needs counts of the same inputs in both runs. {}",
            comparison.why_counts_lack()
        );
    }
    Ok(comparison)
}

impl<'a> Comparison<'a> {
    pub fn is_safe(&self) -> bool {
        !self.findings.iter().any(|finding| finding.regression)
    }

    fn pairs(&self) -> impl Iterator<Item = &pairing::Pair<'a>> {
        self.pairings.iter().flat_map(|pairing| &pairing.pairs)
    }

    fn pairs_with_other_inputs(&self) -> usize {
        self.pairs().filter(|pair| pair.conforming().is_some() && !pair.same_inputs).count()
    }

    /// Those that passed in both runs, and whose instructions should be compared, but cannot.
    fn pairs_without_counts(&self) -> usize {
        let lacking = self.pairings.iter().flat_map(|pairing| {
            let is_wanted = |(old, new): (&Trial, &Trial)| {
                old.instructions.or(new.instructions).is_some()
                    || new.code.is_some() && !pairing.missing_checks.is_empty()
            };
            let pairs = pairing.pairs.iter().filter(|pair| pair.instructions.is_none());
            pairs.filter(move |pair| pair.conforming().is_some_and(is_wanted))
        });
        lacking.count()
    }

    fn why_counts_lack(&self) -> String {
        let mut passing = self
            .pairs()
            .filter(|pair| pair.instructions.is_none())
            .filter_map(|it| it.conforming());
        match passing.any(|(old, new)| old.instructions.and(new.instructions).is_some()) {
            true => self.why_inputs_differ(),
            false => "Only the tracer counts instructions, and it did not watch both runs.".into(),
        }
    }

    fn why_inputs_differ(&self) -> String {
        let (old, new) = (&self.old.settings, &self.new.settings);
        if old == new {
            "Their cases or saved inputs changed between the runs, or the version of stencilcheck \
             that generates them."
                .into()
        } else {
            format!("The old run had {old}, the new one {new}.")
        }
    }
}

fn first_failure(trial: &Trial) -> Option<String> {
    let Failure { kind, message, .. } = trial.failure.as_ref()?;
    Some(format!(". Its first failure is {} [{kind}]\n{message}", trial.name()))
}

fn ran(trial: &Trial) -> bool {
    trial.status != Status::Skip
}
