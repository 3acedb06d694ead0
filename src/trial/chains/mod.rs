//! Runs chains of stencils, joined end to end.

mod maker;
mod typing;

use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

pub(super) use typing::is_well_typed;

use super::program::{Broken, Runner};
use super::{Caught, Lab, Oracle, Span, Tally};
use crate::build::Rig;
use crate::case::{Case, Symbol};
use crate::generate::{self, Inputs};
use maker::Maker;
use typing::{follow, is_chainable};

/// Chains per script. It starts small after each failure, which wastes the rest of its batch.
const BATCH: Range<usize> = 4..256;

/// The stencils of one rig that can be chained.
pub struct Chains<'a> {
    lab: &'a Lab,
    rig: &'a Rig,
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
    /// How many chains make one piece of work.
    pub const SPAN: u64 = 2048;

    /// Whether some two of these stencils, or one with itself, can be joined.
    pub fn are_possible(stencils: &[(&Case, &Symbol)]) -> bool {
        let chainable = || stencils.iter().filter(|(case, symbol)| is_chainable(case, symbol));
        let mut passed = chainable().filter_map(|(case, symbol)| follow(None, case, symbol));
        passed.any(|it| chainable().any(|(case, symbol)| follow(Some(&it), case, symbol).is_some()))
    }

    /// Those of `symbols` that do not link are left to fail their own trials.
    pub fn new(lab: &'a Lab, rig: &'a Rig, symbols: &[String]) -> Result<Self> {
        let options = generate::Options { size: None, ..lab.options.clone() };
        let mut members = vec![];
        for name in symbols {
            let (oracle, Ok(subject)) = (lab.oracle(name)?, rig.subject(name)?) else { continue };
            let symbol = &subject.symbol;
            if let Some(inputs) =
                oracle.inputs(&options)?.filter(|_| is_chainable(&oracle.case, symbol))
            {
                members.push(Member { oracle, symbol, inputs, fails_alone: OnceLock::new() });
            }
        }
        Ok(Self { lab, rig, members })
    }

    /// Runs the chains with these numbers until one fails. A stencil that fails its own trial is
    /// left out from then on, so that it neither fails twice nor hides a fault of another.
    pub fn run(&self, numbers: Range<u64>) -> Result<Tally> {
        let started = Instant::now();
        let mut members = self.members.iter().collect_vec();
        let mut runner =
            Runner::new(self.lab, self.rig, members.iter().map(|it| &it.symbol.name))??;
        let (mut next, mut batch) = (numbers.start, BATCH.end);
        let mut caught = None;
        let mut maker = Maker::new(self.lab.options.seed, &members, numbers.start)?;
        while next < numbers.end && caught.is_none() && !members.is_empty() {
            let programs = (next..numbers.end).take(batch).map(|it| maker.chain(it)).collect_vec();
            let Some(Broken { index, fault, program }) = runner.run(&programs)? else {
                next += programs.len() as u64;
                batch = BATCH.end.min(2 * batch);
                continue;
            };
            (next, batch) = (next + index as u64, BATCH.start);
            let mut culprits = vec![];
            for member in &members {
                let is_in_it = program.steps.iter().any(|step| step.symbol == member.symbol.name);
                if is_in_it && self.fails_alone(member)? {
                    culprits.push(&member.symbol.name);
                }
            }
            if culprits.is_empty() {
                runner.tally.inputs += 1;
                let earlier = programs[..index].to_vec();
                caught = Some(Caught { number: Some(next), file: None, fault, program, earlier });
            } else {
                members.retain(|member| !culprits.contains(&&member.symbol.name));
                maker.leave_out(&culprits);
                runner.session.restart();
            }
        }
        let peak_stack = runner.session.peak_stack();
        Ok(Tally { caught, peak_stack, time: started.elapsed(), ..runner.tally })
    }

    fn fails_alone(&self, member: &Member) -> Result<bool> {
        if let Some(&known) = member.fails_alone.get() {
            return Ok(known);
        }
        let (lab, oracle) = (self.lab, member.oracle);
        let subject = self.rig.subject(&member.symbol.name)??;
        let inputs = oracle.inputs(&lab.options)?.expect("a member has one of the classes");
        let mut fails = false;
        for numbers in super::stretches(lab.cases, Span::length(oracle, &inputs, lab.cases)?) {
            let mut span = Span::new(lab, oracle, &inputs, numbers, false);
            if span.run(self.rig, subject)?.caught.is_some() {
                fails = true;
                break;
            }
        }
        Ok(*member.fails_alone.get_or_init(|| fails))
    }
}
