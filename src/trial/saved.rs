//! The file in which a failing input is kept, with how its code was built.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::call::{Call, Step};
use super::chains::is_well_typed;
use super::{Scenario, Workload, short_hash};
use crate::build::Code;
use crate::call::Placement;
use crate::input::{Input, SavedInput};
use crate::kind::Kind;
use crate::yaml;

const MAX_TIMES: usize = 1 << 16;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Saved {
    format: yaml::Format,
    /// How it failed when it was saved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(default)]
    pub build: Origin,
    /// One step, or those of a chain.
    steps: Vec<SavedStep>,
    #[serde(default, skip_serializing_if = "is_default")]
    placement: Placement,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<SavedCall>,
}

/// The options of the run that found the input.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Origin {
    pub target: Option<String>,
    pub toolchain: Option<String>,
    /// For the reader: the versions of compiler and emulator.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<String>,
    /// Where relative paths start.
    pub directory: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suite: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub config: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emulator: Option<String>,
    /// In seconds, where `--timeout` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    pub code: Code,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedCall {
    steps: Vec<SavedStep>,
    #[serde(default, skip_serializing_if = "is_default")]
    placement: Placement,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedStep {
    symbol: String,
    input: SavedInput,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    other: Option<SavedInput>,
}

impl Origin {
    /// With paths that work from anywhere. On another machine, they start where the user stands.
    pub fn resolved(mut self) -> Self {
        let Some(directory) = self.directory.as_ref().filter(|it| it.is_dir()) else { return self };
        self.code = self.code.anchored(directory);
        self.config
            .iter_mut()
            .chain(&mut self.suite)
            .for_each(|path| *path = directory.join(&path));
        let resolve = |text: &mut String, start: usize| {
            *text = format!("{}{}", &text[..start], directory.join(&text[start..]).display());
        };
        // `--toolchain NAME=PATH` and `--emulator DIR`. Without a slash they name no path.
        for tool in self.toolchain.iter_mut().chain(&mut self.emulator) {
            if let Some((head, _)) = tool.split_once('/') {
                let start = head.find('=').map_or(0, |at| at + 1);
                resolve(tool, start);
            }
        }
        self
    }
}

fn is_default(placement: &Placement) -> bool {
    *placement == Placement::default()
}

impl Saved {
    pub fn new(scenario: &Scenario, kind: Kind, build: Origin) -> Self {
        let save = |call: &Call| SavedCall {
            steps: (call.steps.iter())
                .map(|step| SavedStep {
                    symbol: step.symbol.clone(),
                    input: step.input.to_saved(),
                    other: step.other.as_ref().map(Input::to_saved),
                })
                .collect(),
            placement: call.placement,
        };
        let SavedCall { steps, placement } = save(&scenario.call);
        let earlier = scenario.earlier.iter().map(save).collect();
        let times = Some(scenario.times).filter(|&times| times > 1);
        Self { format: yaml::Format, kind: Some(kind), build, steps, placement, times, earlier }
    }

    /// Names a scenario by its stored form, which stays the same from one version to the next.
    pub fn hash(scenario: &Scenario) -> Result<String> {
        let saved = Self::new(scenario, Kind::Value, Origin::default());
        Ok(short_hash(&serde_json::to_string(&(
            saved.steps,
            saved.placement,
            saved.times,
            saved.earlier,
        ))?))
    }

    pub fn read(path: &Path) -> Result<Self> {
        yaml::read(path)
    }

    /// `path` is where it was read from.
    pub fn scenario(&self, workload: &Workload, path: &Path) -> Result<Scenario> {
        let call = |steps: &[SavedStep], placement| {
            let step = |SavedStep { symbol, input, other }: &SavedStep| {
                let case = &workload.oracle(symbol)?.case;
                let restore = |saved| Input::from_saved(case, saved).context(symbol.clone());
                let (input, other) = (restore(input)?, other.as_ref().map(restore).transpose()?);
                ensure!(
                    other.iter().all(|it| steps.len() == 1 && input.with_secrets_of(it) == *it),
                    "{symbol}: `other` belongs to a step by itself, and may differ from `input` only \
                     in the operands that the case lists as `constant_time`"
                );
                Ok(Step { symbol: symbol.clone(), input, other })
            };
            let steps: Vec<_> = steps.iter().map(step).try_collect()?;
            ensure!(is_well_typed(&steps), "`steps` needs one step, or stencils whose types fit");
            Ok(Call { steps, placement })
        };
        let scenario = || {
            let times = self.times.unwrap_or(1);
            ensure!((1..=MAX_TIMES).contains(&times), "`times` must be from 1 to {MAX_TIMES}");
            let scenario = Scenario {
                earlier: self
                    .earlier
                    .iter()
                    .map(|it| call(&it.steps, it.placement))
                    .try_collect()?,
                call: call(&self.steps, self.placement)?,
                times,
            };
            ensure!(
                scenario.is_judged(workload, false)?,
                "the input is outside the contract of its case"
            );
            Ok(scenario)
        };
        scenario().with_context(|| format!("in {}", path.display()))
    }
}
