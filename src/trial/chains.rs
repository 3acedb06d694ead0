//! Random, well-typed chains of stencils.

use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::program::{Broken, Program, Runner, Step};
use super::{Caught, Lab, Oracle, Span, Tally};
use crate::build::Rig;
use crate::call::Placement;
use crate::case::{Argument, Case, Symbol, Type};
use crate::generate::{self, Inputs, Rng};

const LENGTHS: Range<usize> = 2..9;
/// Each prefix is translated anew, so long chains are rare: one in this many is not short.
const SHORT_CHAINS: usize = 8;
const SHORT: usize = 4;
/// Chains per script. It starts small after each failure, which wastes the rest of its batch.
const BATCH: Range<usize> = 4..256;
/// Chains look for faults between stencils, which large arrays would only slow down.
const MAX_WORK: usize = 256;
const INPUTS_PER_STENCIL: u64 = 128;

/// The values that one stencil hands the next.
type Registers = Vec<Register>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Register {
    element: Type,
    /// A stencil passed it on without any stencil having set it.
    is_undefined: bool,
}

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

/// Whether a stencil takes and passes on nothing but random scalars, to its one continuation.
fn is_chainable(case: &Case, symbol: &Symbol) -> bool {
    let is_free = |argument: &Argument| match *argument {
        Argument::Value(operand) => case.operands[operand].is_random(),
        Argument::Address(_) => false,
    };
    matches!(&symbol.exits[..], [exit] if exit.passes.iter().all(|&it| case.operands[it].is_scalar()))
        && symbol.arguments.iter().all(is_free)
}

/// What a stencil passes on, if it can take these registers. The first of a chain takes any.
fn follow(registers: Option<&Registers>, case: &Case, symbol: &Symbol) -> Option<Registers> {
    let mut undefined = vec![];
    for (index, operand) in symbol.arguments.iter().map(|it| it.operand()).enumerate() {
        match registers.map(|registers| registers.get(index)) {
            Some(Some(register)) if register.element != case.operands[operand].element => {
                return None;
            }
            Some(None | Some(Register { is_undefined: true, .. })) => undefined.push(operand),
            _ => {}
        }
    }
    let register = |operand: &usize| Register {
        element: case.operands[*operand].element,
        is_undefined: undefined.contains(operand),
    };
    // A stencil without a reference computes nothing, so it can move garbage.
    (undefined.is_empty() || case.reference.is_none())
        .then(|| symbol.exits[0].passes.iter().map(register).collect())
}

/// Whether each step can follow the one before.
pub(super) fn is_well_typed(steps: &[Step]) -> bool {
    let next = |registers: Option<Registers>, step: &Step| {
        let case = step.input.case();
        let symbol = case.symbols.iter().find(|symbol| symbol.name == step.symbol)?;
        let symbol = Some(symbol).filter(|symbol| is_chainable(case, symbol))?;
        follow(registers.as_ref(), case, symbol).map(Some)
    };
    steps.len() == 1 || !steps.is_empty() && steps.iter().try_fold(None, next).is_some()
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
            fails = fails
                || Span::new(lab, oracle, &inputs, numbers, false)
                    .run(self.rig, subject)?
                    .caught
                    .is_some();
        }
        Ok(*member.fails_alone.get_or_init(|| fails))
    }
}

/// Draws chains from a stock of inputs for each stencil.
struct Maker<'a> {
    seed: u64,
    stock: Vec<(&'a Member<'a>, Vec<crate::input::Input>)>,
    /// For some registers, each stencil that can take them and what it passes on.
    successors: rustc_hash::FxHashMap<Option<Registers>, Vec<(usize, Registers)>>,
}

impl<'a> Maker<'a> {
    fn new(seed: u64, members: &[&'a Member], first: u64) -> Result<Self> {
        let mut stock = vec![];
        for &member in members {
            let inputs = member.inputs.range(first..first + INPUTS_PER_STENCIL);
            let mut inputs = member.oracle.guarded(|| inputs.collect_vec())?;
            let least = inputs.iter().map(|input| input.work()).min().unwrap_or(0);
            inputs.retain(|input| input.work() <= MAX_WORK.max(least));
            stock.push((member, inputs));
        }
        Ok(Self { seed, stock, successors: Default::default() })
    }

    fn leave_out(&mut self, names: &[&String]) {
        self.stock.retain(|(member, _)| !names.contains(&&member.symbol.name));
        self.successors.clear();
    }

    fn chain(&mut self, number: u64) -> Program {
        let mut rng = Rng::new(Rng::new(self.seed ^ number.rotate_left(32)).bits());
        let longest = if rng.one_in(SHORT_CHAINS) { LENGTHS.end } else { SHORT + 1 };
        let (mut steps, mut registers) = (vec![], None);
        for _ in 0..LENGTHS.start + rng.below(longest - LENGTHS.start) {
            let choices = self.successors.entry(registers).or_insert_with_key(|registers| {
                let takes = |(index, (member, _)): (usize, &(&Member, _))| {
                    Some((index, follow(registers.as_ref(), &member.oracle.case, member.symbol)?))
                };
                self.stock.iter().enumerate().filter_map(takes).collect()
            });
            let Some((index, passed)) = choices.get(rng.below(choices.len())) else { break };
            let (member, inputs) = &self.stock[*index];
            let input = inputs[rng.below(inputs.len())].clone();
            steps.push(Step { symbol: member.symbol.name.clone(), input });
            registers = Some(passed.clone());
        }
        // Moving all the routines is dear, so one stage serves a whole span.
        let stage = (number / Chains::SPAN) as u32;
        Program { steps, placement: Placement { stage, ..Placement::of_input(self.seed, number) } }
    }
}
