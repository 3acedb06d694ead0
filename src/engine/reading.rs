//! The trials that only read a function: all of an audit's, and in a run those that have no case.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::configuration::Configuration;
use super::execution::Execution;
use super::schedule::{Schedule, Scheduled, Task};
use crate::audit::Reading;
use crate::kind::{Fault, Kind, labelled};
use crate::report::{Failure, Flaw, Status, Trial};

/// The kinds that reading finds. A rule that expects another of a function is about running it.
const FOUND: [Kind; 6] = [
    Kind::Compile,
    Kind::TailCall,
    Kind::UndefinedSymbol,
    Kind::Relocation,
    Kind::Abi,
    Kind::Continuation,
];
/// Running finds more of the other kinds than reading does.
const FOUND_AS_BY_RUNNING: [Kind; 2] = [Kind::Compile, Kind::TailCall];

/// A trial's name, its target, and what the code has of its symbol.
type Inspected<'a> = (String, &'a str, Result<Reading<'a>, Fault>);

impl Schedule {
    /// On each configuration of an audit.
    pub fn inspect(&self, symbol: &str) -> Result<Vec<Inspected<'_>>> {
        let codes = || self.configurations.iter().flat_map(|it| &it.code);
        let tested = self.workload.suite.cases.iter().flat_map(|case| &case.symbols);
        let names = tested.map(|it| &it.name).chain(codes().flat_map(|it| &it.without_case));
        let likeness = |name: &&String| strsim::jaro_winkler(name, symbol);
        let nearest = names.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let is_read = |it: &Configuration| it.read(symbol).is_some();
        ensure!(
            nearest.is_some_and(|it| it == symbol)
                || self.configurations.iter().any(is_read)
                || codes().any(|it| it.offers(symbol) || it.why_undefined(symbol).is_some()),
            "the code has no function `{symbol}`{}",
            nearest.map(|it| format!("; the nearest is `{it}`")).unwrap_or_default()
        );
        let read = self.configurations.iter().map(|configuration| {
            let name = format!("{}::{symbol}", configuration.name());
            Ok((name, &*configuration.pair.target.name, configuration.reading(symbol)?))
        });
        read.collect()
    }

    /// The functions without a case, if the configuration is read at all.
    pub(super) fn readings(&self, index: usize) -> impl Iterator<Item = Scheduled> {
        let configuration = &self.configurations[index];
        let read = configuration.code.iter().zip(&configuration.auditor);
        let names = read.flat_map(|(code, auditor)| {
            code.without_case.iter().chain(auditor.uncalled_functions())
        });
        names.map(move |name| configuration.schedule(index, name, Task::Read, None))
    }

    /// Those that a run reads beside its trials. Each shard reads them all.
    pub(super) fn further_readings(&self) -> impl Iterator<Item = Scheduled> {
        let configurations = (0..self.configurations.len()).filter(|_| !self.options.audits);
        configurations.flat_map(|index| self.readings(index)).filter(|trial| {
            let mut later = self.options.later_filter.iter();
            self.passes_filters(trial) && later.all(|filter| trial.name.contains(filter))
        })
    }

    /// Whether a pass of this trial says that no failure of this kind is left.
    pub(super) fn reading_finds(&self, scheduled: &Scheduled, kind: Kind) -> bool {
        let code = self.configurations[scheduled.configuration].code.as_ref();
        let has_case = code.is_some_and(|code| code.declared(&scheduled.symbol).is_some());
        self.options.audits
            && if has_case { &FOUND_AS_BY_RUNNING[..] } else { &FOUND }.contains(&kind)
    }
}

impl Configuration {
    /// Absent where nothing will look at it, and for what is no function.
    pub(super) fn read(&self, symbol: &str) -> Option<crate::report::CodeFacts> {
        Some(self.auditor.as_ref()?.read(symbol)?.code)
    }

    /// Of a configuration that is read.
    fn reading(&self, symbol: &str) -> Result<Result<Reading<'_>, Fault>> {
        let (code, auditor) = self.code.as_ref().zip(self.auditor.as_ref()).expect("it is read");
        Ok(match auditor.read(symbol) {
            Some(reading) => Ok(reading),
            None => Err(code.why_no_function(symbol)?),
        })
    }
}

impl Execution<'_> {
    pub(super) fn read(&self, scheduled: &Scheduled) -> Result<Trial> {
        let configuration = &self.schedule.configurations[scheduled.configuration];
        let built = configuration.code.as_ref().expect("what is read is built");
        let code = match configuration.reading(&scheduled.symbol)? {
            Ok(reading) => reading.code,
            Err(fault) => return self.unbuilt(scheduled, fault),
        };
        match built.check_unambiguous(&scheduled.symbol) {
            // Among the programs of one build, each may have a `main`.
            Err(error) if built.declared(&scheduled.symbol).is_none() => {
                let reason = Some(error.root_cause().to_string());
                return Ok(self.publish(scheduled, Trial { reason, ..self.blank(scheduled)? }));
            }
            checked => checked?,
        }
        let known = built.build.known_kinds(&self.schedule.rules, &scheduled.symbol);
        let failure = failure(code.faults().iter(), &known);
        let status = if failure.is_some() { Status::Fail } else { Status::Pass };
        let trial = Trial { status, failure, code: Some(code), ..self.blank(scheduled)? };
        Ok(self.publish(scheduled, trial))
    }
}

/// One failure with all these faults. It starts with one that is not `known`, if there is any.
pub(super) fn failure<'a>(
    faults: impl Iterator<Item = &'a Flaw>,
    known: &[Kind],
) -> Option<Failure> {
    let mut faults = faults.sorted_by_key(|flaw| known.contains(&flaw.kind));
    let first = faults.next()?;
    let others = faults.map(|it| labelled("also", &format!("[{}] {}", it.kind, it.message)));
    Some(Failure::new(first.kind, [first.message.clone()].into_iter().chain(others).join("\n")))
}
