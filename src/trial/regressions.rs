//! The inputs that a suite keeps in cases/regressions/, which run before any that is generated.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::call::Step;
use super::{Saved, Scenario, Source, Tally, Workload};
use crate::call::Plan;
use crate::case::Case;
use crate::kind::Kind;
use crate::trial::Testbed;
use crate::yaml;

#[derive(Default)]
pub struct Regressions(Vec<(PathBuf, Scenario)>);

impl Regressions {
    pub fn load(workload: &Workload) -> Result<Self> {
        let paths = yaml::files_in(&workload.suite.root.join("cases/regressions"))?;
        let load = |path: PathBuf| {
            let scenario = Saved::read(&path)?.scenario(workload, &path)?;
            anyhow::Ok((path, scenario))
        };
        Ok(Self(paths.into_iter().map(load).try_collect()?))
    }

    /// Runs them until one fails with a kind that is not `known`.
    pub fn run(
        &self,
        workload: &Workload,
        testbed: &Testbed,
        plan: Option<&Plan>,
        known: &[Kind],
    ) -> Result<Tally> {
        let mut tally = Tally::default();
        for (path, scenario) in self.of(plan.map(|plan| &plan.case)) {
            let mut scenario = scenario.clone();
            if let Some(plan) = plan {
                // An input that broke a routine is worth giving to its stencil, and the reverse.
                let calls = scenario.earlier.iter_mut().chain([&mut scenario.call]);
                let steps = calls.flat_map(|call| &mut call.steps);
                for step in steps.filter(|step| is_of(step, &plan.case)) {
                    step.symbol.clone_from(&plan.symbol.name);
                }
            }
            if scenario.symbols().all(|symbol| testbed.code.offers(symbol))
                && (testbed.platform.is_traced() || !scenario.needs_tracer())
                && scenario.is_judged(workload, testbed.flushes())?
            {
                let hash = Saved::hash(&scenario)?;
                tally.saved_inputs.push(hash.clone());
                let ran = scenario.run(
                    workload,
                    testbed,
                    known,
                    &Source::Saved { file: path.clone(), hash },
                );
                tally.merge(ran.with_context(|| format!("in {}", path.display()))?);
            }
            if tally.caught.is_some() {
                break;
            }
        }
        Ok(tally)
    }

    /// All that those of a case call, or else those of chains. Some may belong to other cases.
    pub fn symbols(&self, case: Option<&Arc<Case>>) -> impl Iterator<Item = &String> {
        self.of(case).flat_map(|(_, scenario)| scenario.symbols())
    }

    fn of(&self, case: Option<&Arc<Case>>) -> impl Iterator<Item = &(PathBuf, Scenario)> {
        self.0.iter().filter(move |(_, scenario)| match (&scenario.call.steps[..], case) {
            ([only], Some(case)) => is_of(only, case),
            ([_, _, ..], None) => true,
            _ => false,
        })
    }
}

/// The case may be that of a sequence, or that of each of its calls.
fn is_of(step: &Step, case: &Arc<Case>) -> bool {
    Arc::ptr_eq(step.input.case().each_call(), case.each_call())
}
