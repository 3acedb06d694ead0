//! Decides whether an output is one that a correct implementation could give.
//!
//! A reference states in an [`Expect`] what each output element may be. That is done once for an
//! input, and then judges the output of every target with the same subnormal policy.

mod allowed;
mod errors;
mod expected;
mod format;
mod leeway;
mod reference;
mod sequence;
mod sink;
mod twin;
mod verdict;

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::Itertools;
use smallvec::SmallVec;

pub use allowed::Allowed;
pub use errors::{Errors, Histogram};
pub use expected::Expected;
pub use format::Format;
pub use reference::Reference;
pub use sink::AllowedSink;
pub use twin::first_difference;
pub use verdict::Judgement;

use crate::case::{Case, Element};
use crate::input::{Input, OperandKey, Output};

type Check = Arc<dyn Fn(&Input, &Output) -> Result<f64, String> + Send + Sync>;

/// What one input must give. Every element of every output has to be stated.
///
/// The [crate's example](crate#example) has a reference that fills one in.
///
/// # Panics
///
/// Stating an element that no output has is a mistake in the reference, and panics.
#[derive(Clone)]
pub struct Expect {
    case: Arc<Case>,
    flushes_subnormals: bool,
    /// Inside the crate, it can be for a whole run.
    calls: usize,
    /// The call that is being stated.
    call: usize,
    /// The calls that were refused, in order.
    outside_contract: Vec<usize>,
    outputs: SmallVec<[Stated; 1]>,
    /// One for each element of each output.
    rules: Vec<Rule>,
    /// What the rules of the kind `AnyOf` choose from.
    choices: Vec<Allowed>,
    /// Each with its call, in order.
    checks: Vec<(usize, Check)>,
}

/// Where the rules of one output are.
#[derive(Clone)]
struct Stated {
    operand: usize,
    first: usize,
    /// The elements in one call.
    len: usize,
}

impl Stated {
    #[inline]
    fn rules(&self, call: usize) -> Range<usize> {
        self.first + call * self.len..self.first + (call + 1) * self.len
    }
}

#[derive(Clone, Copy)]
enum Rule {
    Unstated,
    /// One of the `checks` judges the element.
    Checked,
    One(Allowed),
    AnyOf {
        start: usize,
        end: usize,
    },
}

impl Expect {
    /// Nothing stated yet, for a target that may or may not flush subnormals.
    pub(crate) fn new(input: &Input, flushes_subnormals: bool) -> Self {
        let mut expect = Self {
            case: input.case().clone(),
            flushes_subnormals,
            calls: 0,
            call: 0,
            outside_contract: Vec::new(),
            outputs: SmallVec::new(),
            rules: Vec::new(),
            choices: Vec::new(),
            checks: Vec::new(),
        };
        expect.reset(input, flushes_subnormals);
        expect
    }

    /// Becomes `Expect::new(input, flushes_subnormals)`, reusing its memory.
    #[inline]
    pub(crate) fn reset(&mut self, input: &Input, flushes_subnormals: bool) {
        if !Arc::ptr_eq(&self.case, input.case()) {
            self.case = input.case().clone();
        }
        self.flushes_subnormals = flushes_subnormals;
        (self.calls, self.call) = (input.calls(), 0);
        self.outside_contract.clear();
        self.outputs.clear();
        self.rules.clear();
        self.choices.clear();
        self.checks.clear();
        for (operand, declared) in self.case.operands.iter().enumerate() {
            if declared.role.is_output() {
                let (first, len) = (self.rules.len(), input.len(operand));
                self.rules.resize(first + self.calls * len, Rule::Unstated);
                self.outputs.push(Stated { operand, first, len });
            }
        }
    }

    /// Turns to each call of a run, so that `state` speaks of that call alone.
    #[inline(always)]
    pub(crate) fn each_call(&mut self, mut state: impl FnMut(usize, &mut Self)) {
        for call in 0..self.calls {
            self.call = call;
            state(call, self);
        }
    }

    /// Whether the target may take any subnormal input or intermediate for zero.
    #[inline]
    pub fn flushes_subnormals(&self) -> bool {
        self.flushes_subnormals
    }

    /// The element equals `value`, where −0 equals +0 and any NaN equals any other. An integer
    /// wraps to the element's width.
    #[inline]
    pub fn exactly<T: Element>(&mut self, output: impl OperandKey, index: usize, value: T) {
        self.allow(
            output,
            index,
            Allowed::equal(T::TYPE, T::TYPE.read(bytemuck::bytes_of(&value))),
        );
    }

    /// The element is at most `bound` from `value`. An infinite or NaN `value` is required as it is.
    #[inline]
    pub fn within(&mut self, output: impl OperandKey, index: usize, value: f64, bound: f64) {
        self.allow(output, index, Allowed::near(value, bound));
    }

    /// The element is at most `ulps` units in its last place from `value`. Where the target
    /// flushes, zero stands for a subnormal.
    pub fn ulps(&mut self, output: impl OperandKey, index: usize, value: f64, ulps: f64) {
        let element = self.case.operands[self.stated(output).operand].element;
        if element.is_float() {
            let choices = Allowed::ulps(Format::of(element), value, ulps, self.flushes_subnormals);
            self.any_of(output, index, choices);
        } else {
            self.within(output, index, value, ulps);
        }
    }

    /// Correct implementations disagree on the element without bound. Such elements are counted.
    pub fn unjudged(&mut self, output: impl OperandKey, index: usize) {
        self.allow(output, index, Allowed::Unjudged);
    }

    /// The element is as `allowed` says.
    #[inline]
    pub fn allow(&mut self, output: impl OperandKey, index: usize, allowed: Allowed) {
        *self.rule(output, index) = Rule::One(allowed);
    }

    /// Each element of the output is as `allowed` says of its index.
    #[inline(always)]
    pub(crate) fn allow_each(
        &mut self,
        output: impl OperandKey,
        mut allowed: impl FnMut(usize) -> Allowed,
    ) {
        let rules = self.stated(output).rules(self.call);
        for (index, rule) in self.rules[rules].iter_mut().enumerate() {
            *rule = Rule::One(allowed(index));
        }
    }

    /// The element is as one of the `choices` says.
    pub fn any_of(
        &mut self,
        output: impl OperandKey,
        index: usize,
        choices: impl IntoIterator<Item = Allowed>,
    ) {
        let start = self.choices.len();
        self.choices.extend(choices);
        *self.rule(output, index) = Rule::AnyOf { start, end: self.choices.len() };
    }

    /// `check` judges the elements of the output that are not stated otherwise. It gives the error
    /// as a share of its bound, from 0 to 1, or says what is wrong.
    pub fn satisfies(
        &mut self,
        output: impl OperandKey,
        check: impl Fn(&Input, &Output) -> Result<f64, String> + Send + Sync + 'static,
    ) {
        let rules = self.stated(output).rules(self.call);
        let unstated = self.rules[rules].iter_mut().filter(|rule| matches!(rule, Rule::Unstated));
        unstated.for_each(|rule| *rule = Rule::Checked);
        self.checks.push((self.call, Arc::new(check)));
    }

    /// The code need not handle this input, so it is not run. Shrinking and chains make such inputs.
    pub fn outside_contract(&mut self) {
        if self.outside_contract.last() != Some(&self.call) {
            self.outside_contract.push(self.call);
        }
    }

    /// Whether the reference refused the input.
    #[inline]
    pub(crate) fn is_outside_contract(&self) -> bool {
        !self.outside_contract.is_empty()
    }

    /// Refuses a reference that accepted the input but left an element unstated.
    #[inline]
    pub(crate) fn check_complete(&self) -> Result<()> {
        for &Stated { operand, first, len } in &self.outputs {
            let rules = self.rules[first..][..self.calls * len].iter();
            let mut unstated = rules.positions(|rule| matches!(rule, Rule::Unstated));
            if let Some(at) =
                unstated.find(|at| self.outside_contract.binary_search(&(at / len)).is_err())
            {
                let index = at % len;
                bail!(
                    "the reference of case `{}` says nothing of element {index} of `{}`; \
                     state every element, or mark it as unjudged",
                    self.case.name,
                    self.case.operands[operand].name
                );
            }
        }
        Ok(())
    }

    #[inline]
    fn stated(&self, output: impl OperandKey) -> &Stated {
        let operand = output.index(&self.case);
        let stated = self.outputs.iter().find(|stated| Some(stated.operand) == operand);
        stated.unwrap_or_else(|| panic!("case `{}` has no output `{output}`", self.case.name))
    }

    #[inline]
    fn rule(&mut self, output: impl OperandKey, index: usize) -> &mut Rule {
        let rules = self.stated(output).rules(self.call);
        let name = &self.case.name;
        let rule = self.rules[rules].get_mut(index);
        rule.unwrap_or_else(|| panic!("case `{name}` has no element {index} in `{output}`"))
    }
}
