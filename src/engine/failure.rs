//! Tells the whole story of a failure, and saves its input.

use anyhow::Result;

use super::Options;
use super::plan::Planned;
use super::run::{Run, Running};
use crate::report::Failure;
use crate::trial::{Caught, Finding, Origin, Saved, Source};
use crate::{paths, yaml};

impl Run<'_> {
    pub(super) fn failure(
        &self,
        trial: &Running,
        caught: Caught,
        peers: &[&Planned],
    ) -> Result<Failure> {
        let (workload, planned) = (&self.plan.workload, trial.planned);
        let (found, input, mut input_hashes) = match &caught.source {
            Source::Saved { file, hash } => {
                (format!("in {}", file.display()), None, vec![hash.clone()])
            }
            &Source::Generated(number) => {
                (format!("input {number} of seed {}", workload.options.seed), Some(number), vec![])
            }
        };
        let finding = caught.investigate(workload, trial.rig)?;
        let Finding { fault, scenario, .. } = &finding;
        let hash = Saved::hash(scenario)?;

        let (mut agree, mut disagree) = (vec![], vec![]);
        let is_other = |it: &&&Planned| it.symbol == planned.symbol && it.column != planned.column;
        for peer in peers.iter().filter(is_other) {
            let rig = self.rig(peer);
            if scenario.symbols().all(|symbol| rig.offers(symbol)) {
                let key = (peer.name.clone(), hash.clone());
                let known =
                    self.verdicts.lock().expect("no panic under the lock").get(&key).copied();
                let fails =
                    known.map_or_else(|| scenario.fails_on(workload, rig, fault.kind), Ok)?;
                self.verdicts.lock().expect("no panic under the lock").insert(key, fails);
                let side = if fails { &mut agree } else { &mut disagree };
                let column = &self.plan.columns[peer.column];
                let is_same_toolchain =
                    column.toolchain == self.plan.columns[planned.column].toolchain;
                side.push(if is_same_toolchain {
                    column.pair.target.name.clone()
                } else {
                    column.name()
                });
            }
        }

        let text = yaml::to_string(&Saved::new(scenario, fault.kind, self.origin(trial)?))?;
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

        let mut lines =
            vec![describe(&finding, trial.subject.is_none()), labelled("found", &found)];
        for (label, columns, meaning) in [
            ("agree", agree, "this input fails there too"),
            ("disagree", disagree, "it passes there"),
        ] {
            if !columns.is_empty() {
                lines.push(labelled(label, &format!("{} ({meaning})", columns.join(", "))));
            }
        }
        lines.push(labelled("replay", &(self.replay)(&paths::quote(&path)?)));
        input_hashes.push(hash);
        Ok(Failure { kind: fault.kind, message: lines.join("\n"), replay, input, input_hashes })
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
            timeout: Some(options.timeout)
                .filter(|&it| it != Options::default().timeout)
                .map(|it| it.as_secs_f64()),
            code: options.code.clone(),
        })
    }
}

/// What went wrong, and on which input. A chain names its steps, even if only one is left.
pub(super) fn describe(Finding { fault, scenario, remark }: &Finding, is_chain: bool) -> String {
    let mut lines = vec![fault.message.clone()];
    lines.extend(remark.iter().map(|remark| labelled("note", remark)));
    if let [earlier] = &scenario.earlier[..]
        && let [only] = &earlier.steps[..]
    {
        lines.push(labelled("earlier", &only.input.to_string()));
    }
    match &scenario.call.steps[..] {
        [only] if !is_chain => lines.push(labelled("input", &only.input.to_string())),
        steps => lines.extend(steps.iter().zip(1..).map(|(step, number)| {
            labelled(&format!("step {number}"), &format!("{}\n{}", step.symbol, step.input))
        })),
    }
    lines.join("\n")
}

pub(super) fn labelled(label: &str, text: &str) -> String {
    format!("  {label:<9} {}", text.trim_end().replace('\n', "\n            "))
}
