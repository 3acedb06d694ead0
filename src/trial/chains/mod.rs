//! Runs chains of stencils, joined end to end.

mod maker;
mod typing;

use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

pub(super) use typing::is_well_typed;

use super::tester::{Broken, Tester};
use super::{Caught, Oracle, Source, Stretch, Tally, Workload};
use crate::case::{Case, Symbol};
use crate::generate::{self, Inputs};
use crate::kind::Kind;
use crate::trial::Testbed;
use maker::Maker;
use typing::{follow, is_chainable};

/// Chains per script. It starts small after each failure, which wastes the rest of its batch.
const BATCH: Range<usize> = 4..256;

/// The stencils of one testbed that can be chained.
pub struct Chains<'a> {
    workload: &'a Workload,
    testbed: &'a Testbed,
    members: Vec<Member<'a>>,
}

struct Member<'a> {
    oracle: &'a Oracle,
    symbol: &'a Symbol,
    /// At their default sizes, whatever the run's.
    inputs: Inputs,
    fails_alone: OnceLock<bool>,
}

impl<'a> Chains<'a> {
    /// How many chains make one stretch.
    pub const STRETCH: u64 = 2048;

    /// Whether some two of these stencils, or one with itself, can be joined.
    pub fn are_possible(stencils: &[(&Case, &Symbol)]) -> bool {
        let chainable = || stencils.iter().filter(|(case, symbol)| is_chainable(case, symbol));
        let mut passed = chainable().filter_map(|(case, symbol)| follow(None, case, symbol));
        passed.any(|it| chainable().any(|(case, symbol)| follow(Some(&it), case, symbol).is_some()))
    }

    /// Those of `symbols` that do not link are left to fail their own trials.
    pub fn new(workload: &'a Workload, testbed: &'a Testbed, symbols: &[String]) -> Result<Self> {
        let options = generate::Options { size: None, ..workload.options.clone() };
        let mut members = vec![];
        for name in symbols {
            let (oracle, Ok(plan)) = (workload.oracle(name)?, testbed.plan(name)?) else {
                continue;
            };
            let symbol = &plan.symbol;
            if let Some(inputs) =
                oracle.inputs(&options)?.filter(|_| is_chainable(&oracle.case, symbol))
            {
                members.push(Member { oracle, symbol, inputs, fails_alone: OnceLock::new() });
            }
        }
        Ok(Self { workload, testbed, members })
    }

    /// Runs the chains with these numbers until one fails with a kind that is not `known`. A stencil
    /// that fails its own trial is left out from then on, so that it neither fails twice nor hides a
    /// fault of another.
    pub fn run(&self, numbers: Range<u64>, known: &[Kind]) -> Result<Tally> {
        self.testbed.at_each_length(|vector_bits| self.run_at(vector_bits, numbers.clone(), known))
    }

    fn run_at(
        &self,
        vector_bits: Option<u32>,
        numbers: Range<u64>,
        known: &[Kind],
    ) -> Result<Tally> {
        let started = Instant::now();
        let mut members = self.members.iter().collect_vec();
        let mut tester =
            Tester::new(self.workload, self.testbed, members.iter().map(|it| &it.symbol.name))??;
        let (mut next, mut batch) = (numbers.start, BATCH.end);
        let mut maker = Maker::new(self.workload.options.seed, &members, numbers.start)?;
        while next < numbers.end && tester.tally.caught.is_none() && !members.is_empty() {
            let mut calls = (next..numbers.end).take(batch).map(|it| maker.chain(it)).collect_vec();
            calls.iter_mut().for_each(|call| call.placement.vector_bits = vector_bits);
            let Some(Broken { index, fault, call }) = tester.run(&calls)? else {
                next += calls.len() as u64;
                batch = BATCH.end.min(2 * batch);
                continue;
            };
            (next, batch) = (next + index as u64, BATCH.start);
            let mut culprits = vec![];
            for member in &members {
                let is_in_it = call.steps.iter().any(|step| step.symbol == member.symbol.name);
                if is_in_it && self.fails_alone(member)? {
                    culprits.push(&member.symbol.name);
                }
            }
            if culprits.is_empty() {
                let (source, history) = (Source::Generated(next), calls[..index].to_vec().into());
                let kind = fault.kind;
                *tester.tally.first_of(kind, known) = Some(Caught { source, fault, call, history });
                // After a known failure, the same chain runs again to show what else it has.
                tester.looks_for = Box::new(|kind| !known.contains(&kind));
                tester.tally.inputs += u64::from(!known.contains(&kind));
            } else {
                members.retain(|member| !culprits.contains(&&member.symbol.name));
                maker.leave_out(&culprits);
                tester.session.restart();
            }
        }
        let peak_stack = tester.session.peak_stack();
        Ok(Tally { peak_stack, time: started.elapsed(), ..tester.tally })
    }

    fn fails_alone(&self, member: &Member) -> Result<bool> {
        if let Some(&known) = member.fails_alone.get() {
            return Ok(known);
        }
        let (workload, oracle) = (self.workload, member.oracle);
        let plan = self.testbed.plan(&member.symbol.name)??;
        let inputs = oracle.inputs(&workload.options)?.expect("a member has one of the classes");
        let mut fails = false;
        let length = Stretch::length(oracle, &inputs, plan.unit.has_writable_data())?;
        for numbers in super::stretches(0..workload.cases, length) {
            let stretch = Stretch::new(workload, oracle, &inputs, numbers);
            if stretch.run(self.testbed, plan, &[])?.caught.is_some() {
                fails = true;
                break;
            }
        }
        Ok(*member.fails_alone.get_or_init(|| fails))
    }
}
