//! Tells the whole story of a failure, and saves its input.

use std::iter::repeat;

use anyhow::{Error, Result, anyhow};
use itertools::Itertools;

use super::Options;
use super::execution::{Execution, Running};
use super::schedule::Scheduled;
use crate::kind::{Kind, labelled};
use crate::report::Failure;
use crate::trial::{
    Caught, Finding, Origin, Saved, Scenario, Source, Testbed, TwinFault, Workload,
};
use crate::{paths, yaml};

impl Execution<'_> {
    pub(super) fn failure(
        &self,
        trial: &Running,
        caught: Caught,
        peers: &[&Scheduled],
    ) -> Result<Failure> {
        let (workload, scheduled) = (&self.schedule.workload, trial.scheduled);
        let (found, input, mut input_hashes) = match &caught.source {
            Source::Saved { file, hash } => {
                (format!("in {}", file.display()), None, vec![hash.clone()])
            }
            &Source::Generated(number) => {
                (format!("input {number} of seed {}", workload.options.seed), Some(number), vec![])
            }
            Source::Searched(number) => {
                let seed = workload.options.seed;
                (format!("by the search, as its input {number} of seed {seed}"), None, vec![])
            }
        };
        let finding = caught.investigate(workload, trial.testbed)?;
        let Finding { fault, scenario, .. } = &finding;
        let hash = Saved::hash(scenario)?;

        let (mut agree, mut disagree) = (vec![], vec![]);
        let is_other = |it: &&&Scheduled| {
            it.symbol == scheduled.symbol && it.configuration != scheduled.configuration
        };
        for peer in peers.iter().filter(is_other) {
            let testbed = self.testbed(peer);
            let can_tell = testbed.platform.is_traced() || !scenario.needs_tracer();
            if can_tell && scenario.symbols().all(|symbol| testbed.code.offers(symbol)) {
                let key = (peer.name.clone(), hash.clone());
                let known =
                    self.verdicts.lock().expect("no panic under the lock").get(&key).copied();
                let fails =
                    known.map_or_else(|| scenario.fails_on(workload, testbed, fault.kind), Ok)?;
                self.verdicts.lock().expect("no panic under the lock").insert(key, fails);
                let side = if fails { &mut agree } else { &mut disagree };
                let configuration = &self.schedule.configurations[peer.configuration];
                let is_same_toolchain = configuration.toolchain
                    == self.schedule.configurations[scheduled.configuration].toolchain;
                side.push(if is_same_toolchain {
                    configuration.pair.target.name.clone()
                } else {
                    configuration.name()
                });
            }
        }

        let (replay, command) = self.save(scheduled, scenario, fault.kind)?;
        let story = describe(&finding, trial.plan.is_none(), workload, trial.testbed)?;
        let mut lines = vec![story, labelled("found", &found)];
        for (label, configurations, meaning) in [
            ("agree", agree, "this input fails there too"),
            ("disagree", disagree, "it passes there"),
        ] {
            if !configurations.is_empty() {
                lines.push(labelled(label, &format!("{} ({meaning})", configurations.join(", "))));
            }
        }
        lines.push(command);
        input_hashes.push(hash);
        Ok(Failure { kind: fault.kind, message: lines.join("\n"), replay, input, input_hashes })
    }

    /// Makes a twin's fault small, and saves its input. Other errors stay as they are.
    pub(super) fn with_twin_input(&self, error: Error) -> Error {
        let Some(found) = error.downcast_ref::<TwinFault>() else { return error };
        let tell = || {
            let symbols = &found.input.case().symbols;
            // The replay stops at the twin, but only on a target whose code has the symbol.
            let called =
                || self.schedule.running().flat_map(|it| it.symbols().iter().zip(repeat(it)));
            let own = called().find(|(name, _)| symbols.iter().any(|it| it.name == **name));
            let (symbol, trial) = own
                .or_else(|| Some((&symbols[0].name, called().next()?.1)))
                .expect("a trial has run");
            let twin = self.schedule.workload.oracle(symbol)?.twin().expect("it has just run");
            let smallest = twin.shrink(found.clone());
            let scenario = Scenario::of_input(symbol, smallest.input.clone());
            let trial = Scheduled { name: format!("twin::{symbol}"), ..trial.clone() };
            let (_, command) = self.save(&trial, &scenario, smallest.fault.kind)?;
            Ok(anyhow!("{smallest}\n{command}"))
        };
        tell().unwrap_or_else(|other: Error| other.context(found.clone()))
    }

    /// Gives the file's path in `--out`, and the line that says how to replay it.
    fn save(
        &self,
        scheduled: &Scheduled,
        scenario: &Scenario,
        kind: Kind,
    ) -> Result<(Option<String>, String)> {
        let text = yaml::to_string(&Saved::new(scenario, kind, self.origin(scheduled)?))?;
        let name = scheduled.name.replace("::", "-").replace(['/', '\\'], "_");
        let (path, replay) = match &self.schedule.options.out {
            Some(out) => {
                (out.join(format!("failures/{name}.yaml")), Some(format!("failures/{name}.yaml")))
            }
            None => {
                let hash = &blake3::hash(text.as_bytes()).to_hex()[..8];
                (paths::cache()?.join(format!("failures/{name}-{hash}.yaml")), None)
            }
        };
        paths::write_atomically(&path, text.as_bytes())?;
        Ok((replay, labelled("replay", &(self.replay)(&paths::quote(&path)?))))
    }

    fn origin(&self, scheduled: &Scheduled) -> Result<Origin> {
        let (options, pair) =
            (&self.schedule.options, &self.schedule.configurations[scheduled.configuration].pair);
        let (build, name) = (&self.testbed(scheduled).build, &pair.toolchain.name);
        let tools = build.compiler.iter().chain(&build.emulator);
        let mut spelled = options.selection.toolchains.iter();
        let spelled =
            spelled.find(|it| it.split_once('=').is_some_and(|(prefix, _)| prefix == name));
        Ok(Origin {
            target: Some(pair.target.name.clone()),
            toolchain: Some(spelled.unwrap_or(name).clone()),
            versions: tools.map(|tool| format!("{} {}", tool.description, tool.version)).collect(),
            directory: Some(std::env::current_dir()?),
            suite: options.suite.clone(),
            config: options.selection.config.clone(),
            emulator: options.selection.emulator.clone(),
            timeout: Some(options.timeout)
                .filter(|&it| it != Options::default().timeout)
                .map(|it| it.as_secs_f64()),
            code: options.code.clone(),
        })
    }
}

/// What went wrong, and on which input. A chain names its steps, even if only one is left.
pub(super) fn describe(
    finding: &Finding,
    is_chain: bool,
    workload: &Workload,
    testbed: &Testbed,
) -> Result<String> {
    let Finding { fault, scenario, remark } = finding;
    let mut lines = vec![fault.message.clone()];
    lines.extend(finding.lengths(workload, testbed)?.map(|it| labelled("vectors", &it)));
    let notes = &testbed.platform.toolset.target.notes;
    lines
        .extend(remark.iter().chain(notes.get(&fault.kind)).map(|remark| labelled("note", remark)));
    lines.extend(support_routines(finding, testbed)?.map(|it| labelled("support", &it)));
    if let [earlier] = &scenario.earlier[..]
        && let [only] = &earlier.steps[..]
    {
        lines.push(labelled("earlier", &only.input.to_string()));
    }
    match &scenario.call.steps[..] {
        [only] if !is_chain => {
            lines.push(labelled("input", &only.input.to_string()));
            lines.extend(only.other.iter().map(|other| labelled("other", &other.to_string())));
        }
        steps => lines.extend(steps.iter().zip(1..).map(|(step, number)| {
            labelled(&format!("step {number}"), &format!("{}\n{}", step.symbol, step.input))
        })),
    }
    Ok(lines.join("\n"))
}

/// Where floats are done in software, right code can give a wrong value: libgcc has faults too.
fn support_routines(finding: &Finding, testbed: &Testbed) -> Result<Option<String>> {
    let step = finding.scenario.call.steps.last().filter(|_| finding.fault.kind == Kind::Value);
    let Some(step) = step else { return Ok(None) };
    let unit = testbed.code.symbol(&step.symbol)?.unit.iter();
    let names = unit.flat_map(|unit| unit.support_symbols()).join(", ");
    Ok((!names.is_empty())
        .then(|| format!("{names} (the code uses these, so the fault may be theirs)")))
}
