//! Tells the whole story of a failure, and saves its input.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::plan::Planned;
use super::run::{Run, Running};
use crate::report::Failure;
use crate::trial::{Caught, Finding, Origin, Saved, Scenario, fingerprint};
use crate::{paths, yaml};

impl Run<'_> {
    pub(super) fn failure(
        &self,
        trial: &Running,
        caught: Caught,
        peers: &[&Planned],
    ) -> Result<Failure> {
        let (lab, planned) = (&self.plan.lab, trial.planned);
        let found = match (&caught.file, caught.number) {
            (Some(file), _) => format!("in {}", file.display()),
            (None, number) => format!("input {} of seed {}", number.unwrap_or(0), lab.options.seed),
        };
        let Finding { fault, scenario, remark } = caught.investigate(lab, trial.rig)?;

        let (mut agree, mut disagree) = (vec![], vec![]);
        let is_other = |it: &&&Planned| it.symbol == planned.symbol && it.column != planned.column;
        for peer in peers.iter().filter(is_other) {
            let rig = self.rig(peer);
            if scenario.symbols().all(|symbol| rig.offers(symbol)) {
                let key = (peer.name.clone(), fingerprint(&scenario));
                let known =
                    self.verdicts.lock().expect("no panic under the lock").get(&key).copied();
                let fails = known.map_or_else(|| scenario.fails_on(lab, rig, fault.kind), Ok)?;
                self.verdicts.lock().expect("no panic under the lock").insert(key, fails);
                let side = if fails { &mut agree } else { &mut disagree };
                side.push(self.plan.columns[peer.column].name());
            }
        }

        let text = yaml::to_string(&Saved::new(&scenario, fault.kind, self.origin(trial)?))?;
        let name = planned.name.replace("::", "-").replace(['/', '\\'], "_");
        let (path, replay) = match &self.plan.options.out {
            Some(out) => {
                (out.join(format!("failures/{name}.yaml")), Some(format!("failures/{name}.yaml")))
            }
            None => {
                let hash = &blake3::hash(text.as_bytes()).to_hex()[..8];
                (paths::cache()?.join(format!("failures/{name}-{hash}.yaml")), None)
            }
        };
        paths::write_atomically(&path, text.as_bytes())?;

        let mut lines = vec![fault.message];
        lines.extend(remark.map(|remark| labelled("note", &remark)));
        lines.push(describe(&scenario));
        lines.push(labelled("found", &found));
        for (label, columns, meaning) in
            [("agree", agree, "fail on it too"), ("disagree", disagree, "pass it")]
        {
            if !columns.is_empty() {
                lines.push(labelled(label, &format!("{} ({meaning})", columns.join(", "))));
            }
        }
        lines.push(labelled("replay", &(self.replay)(&quote(&path)?)));
        Ok(Failure { kind: fault.kind, message: lines.join("\n"), replay })
    }

    fn origin(&self, trial: &Running) -> Result<Origin> {
        let (options, pair) = (&self.plan.options, &self.plan.columns[trial.planned.column].pair);
        let (build, name) = (&trial.rig.build, &pair.toolchain.name);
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
            code: options.code.clone(),
        })
    }
}

/// The input, or each step of a chain with its input.
pub(super) fn describe(scenario: &Scenario) -> String {
    match &scenario.program.steps[..] {
        [only] => labelled("input", &only.input.to_string()),
        steps => (steps.iter().zip(1..))
            .map(|(step, number)| {
                labelled(&format!("step {number}"), &format!("{}\n{}", step.symbol, step.input))
            })
            .join("\n"),
    }
}

fn labelled(label: &str, text: &str) -> String {
    format!("  {label:<9} {}", text.trim_end().replace('\n', "\n            "))
}

/// A path as a shell takes it.
pub fn quote(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&path.to_string_lossy())?.into())
}
