//! Makes a failure small and repeatable.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::call::{Call, Step};
use super::chains::is_well_typed;
use super::tester::{Broken, Tester};
use super::{Caught, Source, Tally, Workload};
use crate::call::{Patience, Placement};
use crate::generate::{self, Budget, InputTree};
use crate::input::Input;
use crate::kind::{Fault, Kind};
use crate::trial::Testbed;

/// While searching, a call that takes this long is taken for a hang. The result is then confirmed.
pub(super) const HASTY: Patience =
    Patience { base: Duration::from_millis(10), per_operation: Duration::from_nanos(500) };
const SHRINK_TIME: Duration = Duration::from_secs(10);
pub(super) const HANG_SHRINK_TIME: Duration = Duration::from_secs(5);
/// A shorter chain moves its last step, so each is also tried at this many other positions.
const SHIFTS: u64 = 16;
/// Earlier calls are left out in pieces, of which there are at most this many.
const MAX_PIECES: usize = 16;
/// With more earlier calls than this, the inputs stay as they are.
const SHORT_HISTORY: usize = 4;
/// How often the two inputs of a `timing` failure change places, to be shrunk.
const TURNS: usize = 3;
/// A scenario's calls are copied this many at a time.
const BATCH: usize = 512;

const DATA: &str = "the failure depends on where the buffers lie, or on the garbage around them \
                    and in registers: elsewhere this input passes";
const CODE: &str =
    "the failure depends on where the code and its holes lie: elsewhere this input passes";
const UPPER_BITS: &str = "the code relies on the bits above a narrow argument, which the calling \
                          convention leaves undefined: with the argument extended this input passes";
const GARBAGE: &str = "the result changes with the garbage in memory and registers: the code \
                       leaves it unwritten, or reads something that is no input";

/// What to run to meet a failure, on code that has just been loaded.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub earlier: Vec<Call>,
    pub call: Call,
    /// How often the call runs.
    pub times: usize,
}

pub struct Finding {
    pub fault: Fault,
    pub scenario: Scenario,
    /// Anything unusual about how it recurs.
    pub remark: Option<String>,
}

impl Scenario {
    pub fn alone(call: Call) -> Self {
        Self { earlier: vec![], call, times: 1 }
    }

    pub fn of_input(symbol: &str, input: Input) -> Self {
        let steps = vec![Step { symbol: symbol.into(), input, other: None }];
        Self::alone(Call { steps, placement: Placement::default() })
    }

    pub fn symbols(&self) -> impl Iterator<Item = &String> {
        let calls = self.earlier.iter().chain([&self.call]);
        calls.flat_map(|call| &call.steps).map(|step| &step.symbol)
    }

    /// Whether its input is within the contract, which may depend on the flushing of subnormals.
    /// Later steps of a chain take their operands from the first.
    pub fn is_judged(&self, workload: &Workload, flushes_subnormals: bool) -> Result<bool> {
        let Step { symbol, input, other } = &self.call.steps[0];
        let accepts = |input| workload.oracle(symbol)?.accepts(input, flushes_subnormals);
        Ok(accepts(input)? && other.as_ref().map_or(Ok(true), accepts)?)
    }

    /// Whether only a tracer can tell if it passes.
    pub fn needs_tracer(&self) -> bool {
        self.call.steps[0].other.is_some()
    }

    /// Runs it, and counts it as one input.
    pub fn run(
        &self,
        workload: &Workload,
        testbed: &Testbed,
        known: &[Kind],
        source: &Source,
    ) -> Result<Tally> {
        let catch = |is_known: bool| {
            let finding =
                self.failure(workload, testbed, |kind| known.contains(&kind) == is_known)?;
            anyhow::Ok(finding.map(|Finding { fault, scenario, .. }| {
                let earlier = scenario.calls().take(scenario.earlier.len() + scenario.times - 1);
                let history = earlier.cloned().collect_vec().into();
                Caught { source: source.clone(), fault, history, call: scenario.call }
            }))
        };
        let known = if known.is_empty() { None } else { catch(true)? };
        Ok(Tally { inputs: 1, caught: catch(false)?, known, ..Tally::default() })
    }

    /// Its first failure of a kind that is looked for, with the scenario as far as it ran.
    pub fn failure(
        &self,
        workload: &Workload,
        testbed: &Testbed,
        looks_for: impl Fn(Kind) -> bool,
    ) -> Result<Option<Finding>> {
        self.outcome(workload, testbed, workload.patience, &looks_for)
    }

    /// Whether it fails on this testbed too, as it did elsewhere with `kind`.
    pub fn fails_on(&self, workload: &Workload, testbed: &Testbed, kind: Kind) -> Result<bool> {
        Ok(self.outcome(workload, testbed, patience_for(workload, kind), &|_| true)?.is_some())
    }

    /// The patched code as an ELF file with symbols, and its entry.
    pub fn code(&self, workload: &Workload, testbed: &Testbed) -> Result<(Vec<u8>, u64)> {
        let mut tester = Tester::new(workload, testbed, self.symbols())??;
        self.run_on(&mut tester)?;
        tester.session.last_code().context("the code cannot be patched, so there is none to debug")
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.earlier.iter().chain(std::iter::repeat_n(&self.call, self.times))
    }

    fn has_history(&self) -> bool {
        self.times > 1 || !self.earlier.is_empty()
    }

    fn outcome(
        &self,
        workload: &Workload,
        testbed: &Testbed,
        patience: Patience,
        looks_for: &dyn Fn(Kind) -> bool,
    ) -> Result<Option<Finding>> {
        match Tester::new(workload, testbed, self.symbols())? {
            Ok(mut tester) => {
                (tester.session.patience, tester.looks_for) = (patience, Box::new(looks_for));
                let mut findings = self.at_lengths_of(testbed).map(|it| it.run_on(&mut tester));
                findings.find_map(Result::transpose).transpose()
            }
            Err(fault) if looks_for(fault.kind) => {
                Ok(Some(Finding { fault, scenario: self.clone(), remark: None }))
            }
            Err(_) => Ok(None),
        }
    }

    fn run_on(&self, tester: &mut Tester) -> Result<Option<Finding>> {
        for (batch, calls) in self.calls().chunks(BATCH).into_iter().enumerate() {
            if let Some(broken) = tester.run(&calls.cloned().collect_vec())? {
                return Ok(Some(self.cut_at(batch * BATCH + broken.index, broken)));
            }
        }
        Ok(None)
    }

    /// Ends it with the call at `index`, whose steps take the values that they received.
    fn cut_at(&self, index: usize, Broken { fault, call, .. }: Broken) -> Finding {
        let placement = self.earlier.get(index).unwrap_or(&self.call).placement;
        let earlier = self.earlier[..index.min(self.earlier.len())].to_vec();
        let (times, call) = (index - earlier.len() + 1, Call { placement, ..call });
        let remark = match (earlier.len(), times) {
            (0, 1) => None,
            (0, _) => Some(format!("given this input again and again, call {times} fails")),
            (1, 1) => Some("it follows one other call, which is saved with it".into()),
            _ => Some(format!("it follows {index} other calls, which are saved with it")),
        };
        let remark = remark.map(|how| format!("the failure depends on earlier calls: {how}"));
        Finding { fault, scenario: Self { earlier, call, times }, remark }
    }
}

fn patience_for(workload: &Workload, kind: Kind) -> Patience {
    if kind == Kind::Timeout { HASTY } else { workload.patience }
}

impl Finding {
    /// Code that takes such a hole's address for a value computes with garbage.
    fn name_unfilled_holes(&mut self, testbed: &Testbed) -> Result<()> {
        let step = self.scenario.call.steps.last().expect("a call has a step");
        let Ok(plan) = testbed.plan(&step.symbol)? else { return Ok(()) };
        let holes = plan.unbound.iter().filter(|it| it.is_hole).map(|it| &it.name);
        let names = holes.filter(|name| !self.fault.message.contains(*name)).join(" or ");
        if !names.is_empty() {
            let remark = format!("its case does not fill {names}; see `holes` and `immediates`");
            self.remark = Some(self.remark.take().into_iter().chain([remark]).join("\n"));
        }
        Ok(())
    }
}

impl Caught {
    pub fn investigate(self, workload: &Workload, testbed: &Testbed) -> Result<Finding> {
        let mut finding = self.shrink(workload, testbed)?;
        finding.try_other_conventions(workload, testbed)?;
        finding.name_unfilled_holes(testbed)?;
        Ok(finding)
    }

    fn shrink(self, workload: &Workload, testbed: &Testbed) -> Result<Finding> {
        let Self { fault, call, history, .. } = self;
        let (kind, alone) = (fault.kind, Scenario::alone(call));
        let recurs = |scenario: &Scenario, patience| {
            scenario.outcome(workload, testbed, patience, &|it| it == kind)
        };
        let repeated = Scenario { times: history.length + 1, ..alone.clone() };
        let after_others =
            std::iter::once_with(|| Scenario { earlier: (history.calls)(), ..alone.clone() });
        for scenario in [alone.clone(), repeated].into_iter().chain(after_others) {
            let Some(Finding { scenario, .. }) = recurs(&scenario, patience_for(workload, kind))?
            else {
                continue;
            };
            let tester = Tester::new(workload, testbed, scenario.symbols())?;
            let Ok(tester) = tester else {
                return Ok(Finding { fault, scenario, remark: None });
            };
            let (smallest, remark) = Shrinker::new(tester, kind, scenario.clone()).shrink()?;
            if let Some(finding) = recurs(&smallest, workload.patience)? {
                return Ok(Finding {
                    remark: finding.remark.or(remark.map(Into::into)),
                    ..finding
                });
            }
            if let Some(finding) = recurs(&scenario, workload.patience)? {
                return Ok(finding);
            }
        }
        let remark = "the failure depends on earlier calls or on chance: it did not recur".into();
        Ok(Finding { fault, scenario: alone, remark: Some(remark) })
    }
}

struct Shrinker<'a> {
    tester: Tester<'a>,
    kind: Kind,
    deadline: Instant,
    smallest: Scenario,
}

impl<'a> Shrinker<'a> {
    fn new(mut tester: Tester<'a>, kind: Kind, smallest: Scenario) -> Self {
        (tester.session.patience, tester.looks_for) = (HASTY, Box::new(move |it| it == kind));
        tester.is_shrinking = true;
        let time = if kind == Kind::Timeout { HANG_SHRINK_TIME } else { SHRINK_TIME };
        Self { tester, kind, deadline: Instant::now() + time, smallest }
    }

    /// The smallest scenario, and what else than its input the failure depends on.
    fn shrink(mut self) -> Result<(Scenario, Option<&'static str>)> {
        self.shorten_history()?;
        while self.adopt_first(&self.shorter_chains()?)?.is_some() {}
        if self.smallest.earlier.len() <= SHORT_HISTORY {
            for call in (0..=self.smallest.earlier.len()).rev() {
                let mut step = 0;
                while self.shrink_input(call, step)? {
                    step += 1;
                }
            }
            self.shorten_history()?;
        }
        // Two inputs take turns. The second was fitted to each new shape of the first.
        for _ in 0..TURNS {
            let Step { input, other: Some(other), .. } = &mut self.smallest.call.steps[0] else {
                break;
            };
            std::mem::swap(input, other);
            self.shrink_input(self.smallest.earlier.len(), 0)?;
        }
        let remark = self.try_other_placements()?;
        Ok((self.smallest, remark))
    }

    /// Leaves out ever smaller pieces of the earlier calls.
    fn shorten_history(&mut self) -> Result<()> {
        let mut pieces = 1;
        'search: while pieces < MAX_PIECES.min(2 * self.smallest.earlier.len()) {
            let length = self.smallest.earlier.len();
            let piece = length.div_ceil(pieces);
            for start in (0..length).step_by(piece) {
                let mut shorter = self.smallest.clone();
                shorter.earlier.drain(start..length.min(start + piece));
                if self.adopt_first(&[shorter])?.is_some() {
                    continue 'search;
                }
            }
            pieces *= 2;
        }
        Ok(())
    }

    /// The chain without each stretch of its steps, the longest stretches first.
    fn shorter_chains(&self) -> Result<Vec<Scenario>> {
        let (length, mut candidates) = (self.smallest.call.steps.len(), vec![]);
        let shifts = if self.smallest.has_history() { 0 } else { SHIFTS };
        for (count, start) in
            (1..length).rev().flat_map(|it| (0..=length - it).map(move |at| (it, at)))
        {
            let mut shorter = self.smallest.clone();
            shorter.call.steps.drain(start..start + count);
            let Call { steps, placement } = &shorter.call;
            if is_well_typed(steps) {
                let alignment = self.tester.alignment(&steps[0].symbol)?;
                let shifted = |shift| placed(&shorter, placement.shifted(shift * alignment));
                candidates.extend((0..=shifts).map(shifted));
            }
        }
        Ok(candidates)
    }

    /// Returns whether there is such a step. The earlier calls are numbered first.
    fn shrink_input(&mut self, call: usize, step: usize) -> Result<bool> {
        fn input(scenario: &mut Scenario, call: usize, step: usize) -> Option<&mut Input> {
            let mut calls = scenario.earlier.iter_mut().chain([&mut scenario.call]);
            Some(&mut calls.nth(call)?.steps.get_mut(step)?.input)
        }
        let Some(start) = input(&mut self.smallest, call, step).cloned() else {
            return Ok(false);
        };
        let time = self.deadline.saturating_duration_since(Instant::now());
        let budget = Budget { time, ..Budget::for_bytes(start.total_bytes()) };
        let mut error = None;
        let first_failing = |inputs: &[Input]| {
            let with = |smaller: &Input| {
                let mut candidate = self.smallest.clone();
                input(&mut candidate, call, step)?.clone_from(smaller);
                Some(candidate)
            };
            let candidates: Vec<_> = inputs.iter().map(with).collect::<Option<_>>()?;
            self.adopt_first(&candidates).map_err(|it| error = Some(it)).ok()?
        };
        generate::shrink(InputTree::new(start), first_failing, budget);
        error.map_or(Ok(true), Err)
    }

    /// Where the placement does not matter it becomes the default one, which needs no saving.
    fn try_other_placements(&mut self) -> Result<Option<&'static str>> {
        let (found, kind) = (self.smallest.clone(), self.kind);
        let own @ Placement { stage, code, vector_bits, .. } = found.call.placement;
        self.tester.session.forget();
        let extended = placed(&found, Placement { extends_arguments: true, ..own });
        if !found.has_history() && extended.run_on(&mut self.tester)?.is_none() {
            return Ok(Some(UPPER_BITS));
        } else if kind == Kind::Memory || found.has_history() {
            return Ok(None);
        }
        let alignment = self.tester.alignment(&found.call.steps[0].symbol)?;
        let data = (0..16)
            .map(|it| (Placement { stage, code, vector_bits, ..Placement::of_input(0, it) }, DATA));
        let moved = (1..=4).map(|it| {
            let stage = stage.wrapping_add(it);
            (Placement { stage, ..own.shifted(u64::from(it) * alignment) }, CODE)
        });
        let mut messages = vec![];
        // Each hang costs an emulator.
        for (placement, remark) in data.chain(moved).filter(|_| kind != Kind::Timeout) {
            self.tester.session.forget();
            let elsewhere = placed(&found, placement);
            match elsewhere.run_on(&mut self.tester)? {
                Some(finding) => messages.push(finding.fault.message),
                None if self.passes(&elsewhere)? => return Ok(Some(remark)),
                None => {}
            }
        }
        self.tester.session.forget();
        self.adopt_first(&[placed(&found, Placement { vector_bits, ..Placement::default() })])?;
        Ok((kind == Kind::Value && !messages.iter().all_equal()).then_some(GARBAGE))
    }

    /// Whether it has no fault of any kind. One of another kind may hide that which is looked for.
    fn passes(&mut self, scenario: &Scenario) -> Result<bool> {
        let looks_for = std::mem::replace(&mut self.tester.looks_for, Box::new(|_| true));
        self.tester.session.forget();
        let finding = scenario.run_on(&mut self.tester);
        self.tester.looks_for = looks_for;
        Ok(finding?.is_none())
    }

    /// Takes the first candidate that fails in the same way, and returns its index.
    fn adopt_first(&mut self, candidates: &[Scenario]) -> Result<Option<usize>> {
        let mut next = 0;
        while next < candidates.len() && Instant::now() < self.deadline {
            // Code with variables must be loaded anew for each candidate.
            let finding = if self.tester.session.is_stateful() || candidates[next].has_history() {
                self.tester.session.restart();
                candidates[next].run_on(&mut self.tester)?
            } else {
                let calls = candidates[next..].iter().map(|it| it.call.clone());
                let Some(broken) = self.tester.run(&calls.collect_vec())? else { break };
                next += broken.index;
                Some(candidates[next].cut_at(0, broken))
            };
            if let Some(finding) = finding {
                self.smallest = finding.scenario;
                return Ok(Some(next));
            }
            next += 1;
        }
        Ok(None)
    }
}

fn placed(scenario: &Scenario, placement: Placement) -> Scenario {
    let mut scenario = scenario.clone();
    scenario.call.placement = placement;
    scenario
}
