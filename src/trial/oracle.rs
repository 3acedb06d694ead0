//! A case joined to the code that makes its inputs and states its results.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use itertools::Itertools;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Twin;
use super::portion::Judgeable;
use crate::case::Case;
use crate::generate::{self, Generator, Inputs, SINGLE_INPUTS};
use crate::input::{Input, Output};
use crate::judge::{Errors, Expect, Expected, Reference};
use crate::kind::Fault;
use crate::reference::Registry;

/// A range of sizes keeps to what fits every built-in board, unless its lower end does not. Inputs
/// must not depend on which targets are selected.
const BOARD_BYTES: usize = 8 << 20;

/// Of very large inputs, the first few stand for all.
const HASHED_BYTES: usize = 32 << 20;

pub struct Oracle {
    pub case: Arc<Case>,
    reference: Reference,
    generator: Option<Generator>,
    /// It is built once a trial needs it.
    twin: OnceLock<Twin>,
    hash: OnceLock<String>,
}

/// A run whose results are yet to be stated, with the number of its first input.
pub(super) type Unstated<'a> = (u64, &'a Input, &'a mut Expected);

/// A short hash of some text.
pub fn short_hash(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

impl Oracle {
    pub(super) fn new(case: &Arc<Case>, registry: &Registry) -> Result<Self> {
        Ok(Self {
            reference: registry.reference(case)?,
            generator: registry.generator(case)?,
            case: case.clone(),
            twin: OnceLock::new(),
            hash: OnceLock::new(),
        })
    }

    pub fn set_twin(&self, twin: Twin) {
        self.twin.get_or_init(|| twin);
    }

    #[inline]
    pub fn twin(&self) -> Option<&Twin> {
        self.case.twin.as_ref().map(|_| self.twin.get().expect("twins are built before trials run"))
    }

    /// `None` if the case has none of the classes that were asked for.
    pub fn inputs(&self, options: &generate::Options) -> Result<Option<Inputs>> {
        let within = |max_bytes| {
            let options = generate::Options { max_bytes, ..options.clone() };
            Inputs::new(self.case.clone(), self.generator.clone(), &options)
        };
        within(BOARD_BYTES).or_else(|_| within(options.max_bytes))
    }

    /// A hash of the inputs themselves, so that it changes exactly when they would: with the case,
    /// its generator or our own generators, and with nothing else. The run's seed and options are
    /// in the report beside it, and are left out.
    pub fn hash(&self) -> Result<&str> {
        if let Some(hash) = self.hash.get() {
            return Ok(hash);
        }
        let inputs = self.inputs(&generate::Options::default())?.expect("a case has classes");
        let (mut hash, mut input, mut bytes) = (Xxh3::new(), inputs.blank(), 0);
        for run in inputs.runs(0..SINGLE_INPUTS + inputs.run_length()) {
            self.guarded(|| inputs.fill(run, &mut input))?;
            hash.update(&input.digest().to_le_bytes());
            bytes += input.total_bytes();
            if bytes > HASHED_BYTES {
                break;
            }
        }
        Ok(self.hash.get_or_init(|| format!("{:016x}", hash.digest())))
    }

    /// Has the reference say what each call of these runs must give.
    #[inline]
    pub(super) fn state<'a>(
        &self,
        runs: impl IntoIterator<Item = Unstated<'a>>,
        flushes: bool,
    ) -> Result<()> {
        let Some(twin) = self.twin() else {
            let state = |(_, input, it): Unstated| it.state(&self.reference, input, flushes);
            return self.guarded(|| runs.into_iter().try_for_each(state))?;
        };
        let mut runs = runs.into_iter().collect_vec();
        let inputs = runs.iter().map(|&(first, input, _)| (first, input)).collect_vec();
        twin.results(&inputs, |index, output| runs[index].2.state_as(inputs[index].1, output))
    }

    /// The first call of a run whose result is wrong. Those before it are added to `errors`.
    #[inline]
    pub(super) fn judge(
        &self,
        run: Judgeable,
        output: &Output,
        flushes: bool,
        errors: &mut Errors,
    ) -> Result<Option<(usize, Fault)>> {
        let mut start = 0;
        loop {
            let judge = || run.expected.judge(&self.reference, run.input, output, start, errors);
            let wrong = self.guarded(judge)?;
            let (Some(&(call, _)), Some(_)) = (wrong.as_ref(), self.twin()) else {
                return Ok(wrong);
            };
            // A twin's one result is not all that is allowed, and the twin itself may be at fault.
            let input = run.input.call(call);
            match self.expect(&input, flushes)?.judge(&input, &output.call(call)) {
                Ok(judgement) => errors.add(judgement),
                Err(fault) => return Ok(Some((call, fault))),
            }
            start = call + 1;
        }
    }

    /// Whether an input is within the contract. A twin takes every input.
    pub(super) fn accepts(&self, input: &Input, flushes: bool) -> Result<bool> {
        Ok(self.case.twin.is_some() || !self.expect(input, flushes)?.is_outside_contract())
    }

    pub(super) fn has_built_in_reference(&self) -> bool {
        matches!(self.reference, Reference::Run(_) | Reference::Exact { .. })
    }

    /// What one call must give.
    #[inline]
    pub(super) fn expect(&self, input: &Input, flushes: bool) -> Result<Expect> {
        let mut expect = Expect::new(input, flushes);
        match self.twin() {
            Some(twin) => twin.expect(input, &mut expect)?,
            None => self.guarded(|| self.reference.state(input, &mut expect))?,
        }
        expect.check_complete()?;
        Ok(expect)
    }

    /// Runs a suite's own Rust code. Its panic is a mistake in the suite, not in the code under test.
    #[inline]
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            anyhow!("the reference or generator of case `{}` panicked: {message}", self.case.name)
        })
    }
}
