//! Looks for what generated inputs miss, by mutating those that came nearest to an unreached branch.
//!
//! Many directions are for inputs that the contract rules out. So the budget is small, unless the
//! code has *telling* constants, which chance would not hit. With those it is spent even where all
//! directions are reached, as a compiler can turn the last test of a condition into a select.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::attempt::{Attempt, Feed};
use super::portion::Judgeable;
use super::{Oracle, Tally, Testbed, Workload};
use crate::call::Plan;
use crate::generate::{Inputs, Mutator, Palette, Rng, SINGLE_INPUTS};
use crate::input::Input;
use crate::judge::Expected;
use crate::kind::Kind;
use crate::trace::{Constants, Coverage, Direction};

/// The budget in small candidates, by how much the constants tell. A new direction adds the first.
const BUDGETS: [usize; 5] = [32, 160, 800, 4000, 6000];
/// Those are for so many generated inputs. A traced call is dear, so beyond that they grow only
/// with the square root.
const USUAL_CASES: f64 = 1000.0;
/// So many operations cost as much as a candidate by itself.
const WORK_PER_CANDIDATE: usize = 1024;
/// The candidates that run before the search learns from them.
const ROUND: usize = 64;
/// A lead that is new, or that a telling constant stands in the way of, gets so many more turns.
const FAVOUR: usize = 16;
const NEW_TURNS: usize = 400;
/// A lead is swept with so many of its nearest constants.
const SWEPT_CONSTANTS: usize = 8;

pub struct Search<'a> {
    pub workload: &'a Workload,
    pub oracle: &'a Oracle,
    pub inputs: &'a Inputs,
    pub testbed: &'a Testbed,
    pub plan: &'a Plan,
    pub known: &'a [Kind],
}

/// The least input that took a direction.
struct Lead {
    input: Parent,
    work: usize,
    /// For how many more turns it counts as new.
    novelty: usize,
    /// How far its sweep has got.
    swept: usize,
    constants: Option<Constants>,
}

enum Parent {
    /// It is made again only when it is needed.
    Generated(u64),
    Made(Input),
}

impl Lead {
    fn new(input: Parent, work: usize, novelty: usize) -> Self {
        Self { input, work, novelty, swept: 0, constants: None }
    }
}

struct Progress<'a> {
    inputs: &'a Inputs,
    mutator: Mutator<'a>,
    rng: Rng,
    coverage: Coverage,
    /// The one without a direction stands for code that has no branch.
    leads: BTreeMap<Option<Direction>, Lead>,
    /// The dear shapes that have been tried.
    shapes: FxHashSet<Vec<usize>>,
    budget: usize,
}

impl Search<'_> {
    /// Takes the tally of all generated inputs, and returns what to add to it.
    pub fn run(&self, generated: &Tally) -> Result<Tally> {
        self.testbed.at_each_length(|vector_bits| self.run_at(vector_bits, generated))
    }

    fn run_at(&self, vector_bits: Option<u32>, generated: &Tally) -> Result<Tally> {
        let Self { workload, oracle, inputs, testbed, plan, known } = *self;
        let is_open = generated.caught.is_none() && inputs.exhaustive_count().is_none();
        let Some(coverage) = generated.coverage.as_ref().filter(|_| is_open) else {
            return Ok(Tally::default());
        };
        let (started, telling) = (Instant::now(), coverage.constants(None).weight());
        if telling < 2 && coverage.unreached().next().is_none() {
            return Ok(Tally::default());
        }
        let share = workload.cases as f64 / USUAL_CASES;
        let scaled = |budget: usize| (budget as f64 * share.min(share.sqrt())) as usize;
        let budget = scaled(BUDGETS[telling.min(BUDGETS.len() - 1)]);
        let mutator = Mutator::new(inputs, oracle.has_built_in_reference());
        let mut progress = Progress::new(inputs, mutator, coverage.clone(), generated, budget);

        let (mut all, mut is_over) = (Tally::default(), false);
        while progress.budget > 0 && !is_over {
            // An attempt keeps its inputs, since a failure may depend on them.
            let start = all.inputs;
            let mut attempt = Attempt::new(workload, (oracle, inputs), testbed, plan, known, start);
            (attempt.feed, attempt.vector_bits) = (Feed::Searched(vec![]), vector_bits);
            while progress.budget > 0 && !is_over && attempt.tally.inputs < 8 * SINGLE_INPUTS {
                let first = start + attempt.tally.inputs;
                let round = self.within_contract(oracle.guarded(|| progress.round())?)?;
                let runs = (first..).zip(&round);
                attempt
                    .run(&runs.map(|(at, it)| Judgeable::alone(at, &it.0, &it.1)).collect_vec())?;
                let input = |number| round[(number - first) as usize].0.clone();
                progress.budget += progress.learn(&mut attempt.tally, input) * scaled(BUDGETS[0]);
                is_over = attempt.is_over();
            }
            all.merge(attempt.end());
        }
        // Reports hold digests, errors and instructions against those of other builds.
        let Tally { inputs, peak_stack, coverage, caught, known, .. } = all;
        let (time, searched, blank) = (started.elapsed(), inputs, Tally::default());
        Ok(Tally { inputs, searched, peak_stack, time, coverage, caught, known, ..blank })
    }

    fn within_contract(&self, candidates: Vec<Input>) -> Result<Vec<(Input, Expected)>> {
        let mut all = candidates.into_iter().map(|it| (it, Expected::default())).collect_vec();
        let unstated = (0..).zip(&mut all).map(|(number, (input, it))| (number, &*input, it));
        self.oracle.state(unstated, self.testbed.flushes())?;
        all.retain(|(_, expected)| expected.outside_contract().is_empty());
        Ok(all)
    }
}

impl<'a> Progress<'a> {
    fn new(
        inputs: &'a Inputs,
        mutator: Mutator<'a>,
        coverage: Coverage,
        generated: &Tally,
        budget: usize,
    ) -> Self {
        let leads = generated.leads.in_order().map(|(it, work, number)| (Some(it), work, number));
        let leads = leads.chain([(None, 0, 0)]).map(|(direction, work, number)| {
            (direction, Lead::new(Parent::Generated(number), work, 0))
        });
        let (rng, shapes) = (mutator.rng(), FxHashSet::default());
        Self { inputs, mutator, rng, coverage, leads: leads.collect(), shapes, budget }
    }

    /// Takes over the leads that are new or smaller, and returns how many are new.
    fn learn(&mut self, tally: &mut Tally, input: impl Fn(u64) -> Input) -> usize {
        let before = self.leads.len();
        tally.coverage.iter().for_each(|it| self.coverage.merge(it));
        for (direction, work, number) in std::mem::take(&mut tally.leads).in_order() {
            let made = || Parent::Made(input(number));
            let new = || Lead::new(made(), work, NEW_TURNS);
            let lead = self.leads.entry(Some(direction)).or_insert_with(new);
            if work < lead.work {
                (lead.input, lead.work) = (made(), work);
            }
        }
        self.leads.len() - before
    }

    fn round(&mut self) -> Vec<Input> {
        let turns = self.leads.iter().flat_map(|(&direction, lead)| {
            let missed = direction.and_then(|it| self.coverage.missed_by(it));
            let is_guarded = missed.is_some_and(|it| self.coverage.is_guarded(it));
            let turns = match lead.novelty > 0 || is_guarded {
                true => FAVOUR,
                false => usize::from(missed.is_some()),
            };
            std::iter::repeat_n(direction, turns)
        });
        let (near, all) = (turns.collect_vec(), self.leads.keys().copied().collect_vec());
        let mut round = vec![];
        while round.len() < ROUND && self.budget > 0 {
            self.budget -= 1;
            let among = if near.is_empty() || self.rng.one_in(4) { &all } else { &near };
            let direction = self.rng.pick(among);
            round.extend(self.candidate(direction));
        }
        round
    }

    fn candidate(&mut self, direction: Option<Direction>) -> Option<Input> {
        let Self { inputs, mutator, rng, coverage, .. } = self;
        let Lead { input, constants, novelty, swept, .. } = self.leads.get_mut(&direction)?;
        *novelty = novelty.saturating_sub(1);
        if let Parent::Generated(number) = *input {
            *input = Parent::Made(inputs.range(number..number + 1).next()?);
        }
        let Parent::Made(parent) = &*input else { unreachable!("it has just been made") };
        let constants = constants.get_or_insert_with(|| coverage.constants(direction));
        let nearest = constants.telling.iter().take(SWEPT_CONSTANTS).chain(constants.all.first());
        let nearest: Palette = nearest.copied().unique().collect();
        if parent.work() < WORK_PER_CANDIDATE
            && rng.one_in(2)
            && let Some(mutant) = mutator.swept(parent, &nearest, *swept, rng)
        {
            *swept += 1;
            return Some(mutant);
        }
        let mut palette = palette(constants, rng);
        let mut dims = parent.dims().to_vec();
        if !dims.is_empty() && rng.one_in(2) {
            dims = mutator.reshaped(parent, &palette, rng).to_vec();
        }
        let cost = mutator.work(&dims) / WORK_PER_CANDIDATE;
        let is_reshaped = dims != parent.dims();
        // A dear shape has one turn, and no one candidate may use up the search.
        if is_reshaped && cost > 0 && !self.shapes.insert(dims.clone()) || 4 * cost > self.budget {
            return None;
        }
        self.budget -= cost;
        // Without constants the values are ordinary, and hide no fault of the shape.
        if is_reshaped && (cost > 0 || rng.one_in(2)) {
            palette.clear();
        }
        Some(mutator.mutant(parent, &dims, &palette, rng))
    }
}

/// A few constants that follow each other in the code, mostly the nearest and the telling ones.
fn palette(Constants { telling, all }: &Constants, rng: &mut Rng) -> Palette {
    let list = if telling.is_empty() || rng.one_in(4) { all } else { telling };
    let length = rng.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 6]).min(list.len());
    let starts = list.len() - length + 1;
    let reach = rng.pick(&[1, 1, 4, starts]).min(starts);
    list[rng.below(reach)..][..length].into()
}
