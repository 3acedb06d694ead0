//! The inputs of about one script, with what they must give. They are made once for all targets.

use std::iter::Peekable;
use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;

use super::Oracle;
use crate::generate::Inputs;
use crate::input::Input;
use crate::judge::Expected;

/// Enough to hide the switch between processes, and little enough to stay in cache.
const PORTION_BYTES: usize = 1 << 20;
/// About what each call takes besides its operands: a row, and what is expected of it.
const CALL_BYTES: usize = 64;
/// The same for each run: its borders and its records.
const RUN_BYTES: usize = 2048;

/// It keeps its memory when it is filled anew.
#[derive(Default)]
pub struct Portion {
    runs: Vec<Generated>,
    count: usize,
    /// Whether each of a run's `stated` is for the inputs that it has now.
    is_stated: [bool; 2],
}

/// The inputs of one run.
struct Generated {
    first: u64,
    input: Input,
    /// For targets that keep subnormals, and for those that may flush them.
    stated: [Stated; 2],
}

#[derive(Default)]
struct Stated {
    expected: Expected,
    /// The calls that are outside the contract, and the input without them if there are any.
    left_out: Vec<usize>,
    rest: Option<Input>,
}

/// The calls of a run that are within the contract.
#[derive(Clone, Copy)]
pub struct Judgeable<'a> {
    /// The number of the run's first input, whether or not that is among them.
    pub first: u64,
    pub input: &'a Input,
    pub expected: &'a Expected,
    left_out: &'a [usize],
    /// How many of them come before those in `input`.
    skipped: usize,
}

impl<'a> Judgeable<'a> {
    /// One call that is within the contract.
    pub fn alone(number: u64, input: &'a Input, expected: &'a Expected) -> Self {
        Self { first: number, input, expected, left_out: &[], skipped: 0 }
    }

    /// One of its calls, with that call's own input and expected results.
    pub fn only(self, call: usize, input: &'a Input, expected: &'a Expected) -> Self {
        Self { input, expected, skipped: self.skipped + call, ..self }
    }

    /// The number of the input that a call has.
    pub fn number(&self, call: usize) -> u64 {
        let gaps = self.left_out.iter();
        let original = gaps.fold(self.skipped + call, |at, &gap| at + usize::from(gap <= at));
        self.first + original as u64
    }
}

/// About the memory that a call's input and its expected results take.
pub fn footprint(input: &Input) -> usize {
    let outputs = input.case().operands.iter().positions(|it| it.role.is_output());
    let elements = outputs.map(|operand| input.len(operand)).filter(|&len| len > 1).sum::<usize>();
    input.total_bytes() + input.calls() * (CALL_BYTES + 32 * elements)
}

impl Portion {
    /// Takes the next runs.
    pub fn fill(
        &mut self,
        oracle: &Oracle,
        inputs: &Inputs,
        runs: &mut Peekable<impl Iterator<Item = Range<u64>>>,
    ) -> Result<()> {
        let mut bytes = 0;
        (self.count, self.is_stated) = (0, [false; 2]);
        while let Some(numbers) = runs.next_if(|_| bytes < PORTION_BYTES) {
            if self.runs.len() == self.count {
                self.runs.push(Generated {
                    first: 0,
                    input: inputs.blank(),
                    stated: Default::default(),
                });
            }
            let run = &mut self.runs[self.count];
            run.first = numbers.start;
            oracle.guarded(|| inputs.fill(numbers, &mut run.input))?;
            bytes += RUN_BYTES + footprint(&run.input);
            self.count += 1;
        }
        Ok(())
    }

    /// Has the reference say what its runs must give on a target with this policy, unless it has.
    pub fn state(&mut self, oracle: &Oracle, flushes: bool) -> Result<()> {
        let (runs, policy) = (&mut self.runs[..self.count], policy(oracle, flushes));
        if std::mem::replace(&mut self.is_stated[policy], true) {
            return Ok(());
        }
        let unstated =
            runs.iter_mut().map(|it| (it.first, &it.input, &mut it.stated[policy].expected));
        oracle.state(unstated, flushes)?;
        runs.iter_mut().try_for_each(|Generated { first, input, stated }| {
            stated[policy].leave_out(oracle, (*first, input), flushes)
        })
    }

    /// Its runs for a policy that has been stated.
    pub fn judgeable(&self, oracle: &Oracle, flushes: bool) -> Vec<Judgeable<'_>> {
        let policy = policy(oracle, flushes);
        assert!(self.is_stated[policy]);
        let mut all = Vec::with_capacity(self.count);
        for Generated { first, input, stated } in &self.runs[..self.count] {
            let Stated { expected, left_out, rest } = &stated[policy];
            if left_out.len() < input.calls() {
                let input = rest.as_ref().unwrap_or(input);
                all.push(Judgeable { first: *first, input, expected, left_out, skipped: 0 });
            }
        }
        all
    }
}

/// Which of a run's `stated` holds. A twin runs once for both.
fn policy(oracle: &Oracle, flushes: bool) -> usize {
    usize::from(flushes && oracle.case.twin.is_none())
}

impl Stated {
    /// States the run again without the calls that the reference refused.
    fn leave_out(
        &mut self,
        oracle: &Oracle,
        (first, input): (u64, &Input),
        flushes: bool,
    ) -> Result<()> {
        self.expected.outside_contract().clone_into(&mut self.left_out);
        let has_rest = (1..input.calls()).contains(&self.left_out.len());
        self.rest = has_rest.then(|| input.without(&self.left_out));
        let Some(rest) = &self.rest else { return Ok(()) };
        oracle.state([(first, rest, &mut self.expected)], flushes)
    }
}
