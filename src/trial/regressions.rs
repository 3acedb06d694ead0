//! The inputs that a suite keeps in cases/regressions/, which run before any that is generated.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Lab, Saved, Scenario, Tally};
use crate::build::Rig;
use crate::call::Subject;
use crate::yaml;

pub struct Regressions(Vec<(PathBuf, Scenario)>);

impl Regressions {
    pub fn load(lab: &Lab) -> Result<Self> {
        let paths = yaml::files_in(&lab.suite.root.join("cases/regressions"))?;
        let load = |path: PathBuf| {
            let scenario = Saved::read(&path)?.scenario(lab, &path)?;
            anyhow::Ok((path, scenario))
        };
        Ok(Self(paths.into_iter().map(load).try_collect()?))
    }

    /// How many belong to a subject, or without one to the chains.
    pub fn count(&self, subject: Option<&Subject>) -> u64 {
        self.of(subject).count() as u64
    }

    /// Runs them until one fails.
    pub fn run(&self, lab: &Lab, rig: &Rig, subject: Option<&Subject>) -> Result<Tally> {
        let mut tally = Tally::default();
        for (path, scenario) in self.of(subject) {
            let mut scenario = scenario.clone();
            if let Some(subject) = subject {
                // An input that broke a routine is worth giving to its stencil, and the reverse.
                let programs = scenario.earlier.iter_mut().chain([&mut scenario.program]);
                let steps = programs.flat_map(|program| &mut program.steps);
                for step in steps.filter(|step| Arc::ptr_eq(step.input.case(), &subject.case)) {
                    step.symbol.clone_from(&subject.symbol.name);
                }
            }
            if scenario.symbols().all(|symbol| rig.offers(symbol))
                && scenario.is_judged(lab, rig.platform.kit.target.flushes_subnormals)?
            {
                let ran = scenario.run(lab, rig);
                tally.merge(ran.with_context(|| format!("in {}", path.display()))?);
            }
            if let Some(caught) = &mut tally.caught {
                caught.file = Some(path.clone());
                break;
            }
        }
        Ok(tally)
    }

    fn of(&self, subject: Option<&Subject>) -> impl Iterator<Item = &(PathBuf, Scenario)> {
        self.0.iter().filter(move |(_, scenario)| match (&scenario.program.steps[..], subject) {
            ([only], Some(subject)) => Arc::ptr_eq(only.input.case(), &subject.case),
            ([_, _, ..], None) => true,
            _ => false,
        })
    }
}
