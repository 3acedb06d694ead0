//! Makes a failure small and repeatable.

use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;

use super::chains::is_well_typed;
use super::program::{Broken, Program, Runner};
use super::{Caught, Lab, Tally};
use crate::build::Rig;
use crate::call::Patience;
use crate::generate::{self, Budget, InputTree};
use crate::kind::{Fault, Kind};

/// While shrinking, a call that takes this long is taken for a hang. The result is then confirmed.
const HASTY: Patience =
    Patience { base: Duration::from_millis(20), per_operation: Duration::from_micros(1) };
const SHRINK_TIME: Duration = Duration::from_secs(10);
const HANG_SHRINK_TIME: Duration = Duration::from_secs(2);
/// A shorter chain moves its last step, so each is also tried at this many other positions.
const SHIFTS: u64 = 16;

/// What to run to meet a failure, on code that has just been loaded.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub earlier: Vec<Program>,
    pub program: Program,
    /// How often the program runs.
    pub times: usize,
}

pub struct Finding {
    pub fault: Fault,
    pub scenario: Scenario,
    /// Anything unusual about how it recurs.
    pub remark: Option<String>,
}

impl Scenario {
    pub fn alone(program: Program) -> Self {
        Self { earlier: vec![], program, times: 1 }
    }

    pub fn symbols(&self) -> impl Iterator<Item = &String> {
        let programs = self.earlier.iter().chain([&self.program]);
        programs.flat_map(|program| &program.steps).map(|step| &step.symbol)
    }

    /// Runs it, and counts it as one input.
    pub fn run(&self, lab: &Lab, rig: &Rig) -> Result<Tally> {
        self.run_with(lab, rig, lab.patience)
    }

    /// Whether it fails on this rig too, as it did elsewhere with `kind`.
    pub fn fails_on(&self, lab: &Lab, rig: &Rig, kind: Kind) -> Result<bool> {
        let patience = if kind == Kind::Timeout { HASTY } else { lab.patience };
        Ok(self.run_with(lab, rig, patience)?.caught.is_some())
    }

    fn run_with(&self, lab: &Lab, rig: &Rig, patience: Patience) -> Result<Tally> {
        let caught = |fault, program| Caught {
            number: None,
            file: None,
            fault,
            program,
            earlier: self.earlier.clone(),
        };
        let mut runner = match Runner::new(lab, rig, self.symbols())? {
            Ok(runner) => runner,
            Err(fault) => {
                return Ok(Tally {
                    caught: Some(caught(fault, self.program.clone())),
                    ..Tally::default()
                });
            }
        };
        runner.session.patience = patience;
        let repeated = std::iter::repeat_n(&self.program, self.times);
        let programs = self.earlier.iter().chain(repeated).cloned().collect_vec();
        let caught = runner.run(&programs)?.map(|Broken { index, fault, program }| Caught {
            earlier: programs[..index].to_vec(),
            ..caught(fault, program)
        });
        let inputs = u64::from(caught.is_some() || runner.tally.inputs > 0);
        Ok(Tally { inputs, caught, ..Tally::default() })
    }

    /// The patched code as an ELF file with symbols, and its entry.
    pub fn code(&self, lab: &Lab, rig: &Rig) -> Result<(Vec<u8>, u64)> {
        let mut runner = Runner::new(lab, rig, self.symbols())??;
        runner.run(&[&self.earlier[..], std::slice::from_ref(&self.program)].concat())?;
        runner.session.last_code().ok_or_else(|| anyhow::anyhow!("the code cannot be patched"))
    }

    /// The failure, if it is of this kind.
    fn recurs(self, lab: &Lab, rig: &Rig, kind: Kind) -> Result<Option<Finding>> {
        let caught = self.run(lab, rig)?.caught.filter(|caught| caught.fault.kind == kind);
        Ok(caught.map(|Caught { fault, program, .. }| {
            // A chain alone is shown with the values that its steps received.
            let scenario = if self.earlier.is_empty() { Self { program, ..self } } else { self };
            Finding { fault, scenario, remark: None }
        }))
    }
}

impl Caught {
    pub fn investigate(self, lab: &Lab, rig: &Rig) -> Result<Finding> {
        let kind = self.fault.kind;
        let Some(alone) = Scenario::alone(self.program.clone()).recurs(lab, rig, kind)? else {
            return self.find_history(lab, rig);
        };
        let runner = Runner::new(lab, rig, alone.scenario.symbols())??;
        let smallest = Shrinker::new(runner, kind).shrink(self.program)?;
        Ok(Scenario::alone(smallest).recurs(lab, rig, kind)?.unwrap_or(alone))
    }

    /// For a failure that does not recur alone, finds earlier calls after which it does.
    fn find_history(self, lab: &Lab, rig: &Rig) -> Result<Finding> {
        let Self { fault, program, earlier, .. } = self;
        let counts = (0..).map(|power| 1 << power).take_while(|&count| count < earlier.len());
        for count in counts.chain([earlier.len()]) {
            let repeated = Scenario { earlier: vec![], program: program.clone(), times: count + 1 };
            let last = earlier[earlier.len() - count..].to_vec();
            let after = Scenario { earlier: last, program: program.clone(), times: 1 };
            for (scenario, calls) in [(repeated, "the same input"), (after, "other inputs")] {
                if let Some(finding) = scenario.recurs(lab, rig, fault.kind)? {
                    let remark = format!(
                        "the failure depends on earlier calls: this input passes alone, and fails \
                         within {count} more with {calls}"
                    );
                    return Ok(Finding { remark: Some(remark), ..finding });
                }
            }
        }
        let remark = "the failure depends on earlier calls or on chance: it did not recur".into();
        Ok(Finding { fault, scenario: Scenario::alone(program), remark: Some(remark) })
    }
}

struct Shrinker<'a> {
    runner: Runner<'a>,
    kind: Kind,
    deadline: Instant,
}

impl<'a> Shrinker<'a> {
    fn new(mut runner: Runner<'a>, kind: Kind) -> Self {
        runner.session.patience = HASTY;
        let time = if kind == Kind::Timeout { HANG_SHRINK_TIME } else { SHRINK_TIME };
        Self { runner, kind, deadline: Instant::now() + time }
    }

    fn shrink(mut self, mut program: Program) -> Result<Program> {
        // Loading the code shows whether it has state.
        self.first_failing(std::slice::from_ref(&program))?;
        while let Some(shorter) = self.first_failing(&self.shorter_chains(&program)?)? {
            program = shorter.program;
        }
        for index in 0..program.steps.len() {
            let input = program.steps[index].input.clone();
            let time = self.deadline.saturating_duration_since(Instant::now());
            let budget = Budget { time, ..Budget::for_bytes(input.total_bytes()) };
            let mut error = None;
            let first_failing = |inputs: &[crate::input::Input]| {
                let with = |input: &crate::input::Input| {
                    let mut candidate = program.clone();
                    candidate.steps[index].input = input.clone();
                    candidate
                };
                let broken = self.first_failing(&inputs.iter().map(with).collect_vec());
                broken.map_err(|it| error = Some(it)).ok()?.map(|broken| broken.index)
            };
            let smallest = generate::shrink(InputTree::new(input), first_failing, budget);
            error.map_or(Ok(()), Err)?;
            program.steps[index].input = smallest;
        }
        Ok(program)
    }

    /// The chain without each stretch of its steps, the longest stretches first.
    fn shorter_chains(&self, program: &Program) -> Result<Vec<Program>> {
        let (length, mut candidates) = (program.steps.len(), vec![]);
        for (count, start) in
            (1..length).rev().flat_map(|it| (0..=length - it).map(move |at| (it, at)))
        {
            let mut shorter = program.clone();
            shorter.steps.drain(start..start + count);
            if is_well_typed(&shorter.steps) {
                let alignment = self.runner.alignment(&shorter.steps[0].symbol)?;
                let shifted = |shift| Program {
                    placement: shorter.placement.shifted(shift * alignment),
                    ..shorter.clone()
                };
                candidates.extend((0..=SHIFTS).map(shifted));
            }
        }
        Ok(candidates)
    }

    /// The first candidate that fails in the same way.
    fn first_failing(&mut self, candidates: &[Program]) -> Result<Option<Broken>> {
        let mut next = 0;
        while next < candidates.len() && Instant::now() < self.deadline {
            let mut end = candidates.len();
            if self.runner.session.is_stateful() {
                self.runner.session.forget();
                end = next + 1;
            }
            match self.runner.run(&candidates[next..end])? {
                Some(broken) if broken.fault.kind == self.kind => {
                    return Ok(Some(Broken { index: next + broken.index, ..broken }));
                }
                Some(broken) => next += broken.index + 1,
                None => next = end,
            }
        }
        Ok(None)
    }
}
