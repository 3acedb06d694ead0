//! Makes the inputs of a case, and shrinks one that fails.

mod edges;
mod elements;
mod fill;
mod rng;
mod shapes;
mod shrink;
mod steps;
#[cfg(test)]
mod tests;
mod tree;

use std::cell::RefCell;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use anyhow::{Context, Result};
use proptest::prelude::Rng as _;
use proptest::strategy::{NewTree, Strategy};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use xxhash_rust::xxh3;

pub use rng::Rng;
pub use shrink::{Budget, shrink};
pub use tree::InputTree;

pub use crate::case::Class;
use crate::case::{Case, MAX_BYTES};
use crate::input::Input;
use shapes::Shapes;

/// How many inputs in a row share one seeded runner. It bounds the cost of starting anywhere.
const BLOCK: u64 = 1024;

/// Refines an input after the generic fill, to give it the structure that a case needs.
pub type Generator = Arc<dyn Fn(&mut Input, Class, &mut Rng) + Send + Sync>;

/// The settings of a run that inputs depend on.
#[derive(Clone, Debug)]
pub struct Options {
    /// Another seed gives other inputs.
    pub seed: u64,
    /// Overrides the range of every size.
    pub size: Option<RangeInclusive<usize>>,
    /// Only these classes; all of the case's when empty.
    pub classes: Vec<Class>,
    /// A limit on the sum of [`Inputs::max_bytes`] over the operands.
    pub max_bytes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 1, size: None, classes: Vec::new(), max_bytes: MAX_BYTES }
    }
}

/// The endless, numbered inputs of a case. As a proptest strategy it gives any one of them.
#[derive(Clone)]
pub struct Inputs {
    case: Arc<Case>,
    refine: Option<Generator>,
    classes: Vec<Class>,
    shapes: Shapes,
    /// The run's seed mixed with the case's name.
    seed: u64,
}

impl Inputs {
    /// `None` if the case has none of the classes; an error if its sizes cannot be met.
    pub fn new(
        case: Arc<Case>,
        refine: Option<Generator>,
        options: &Options,
    ) -> Result<Option<Self>> {
        let mut classes = case.classes.clone();
        classes.retain(|class| options.classes.is_empty() || options.classes.contains(class));
        if classes.is_empty() {
            return Ok(None);
        }
        let shapes = Shapes::new(&case, options)
            .with_context(|| format!("cannot make inputs for case `{}`", case.name))?;
        let seed = xxh3::xxh3_64_with_seed(case.name.as_bytes(), options.seed);
        Ok(Some(Self { case, refine, classes, shapes, seed }))
    }

    /// No input, shrunk or not, has more bytes in this operand.
    pub fn max_bytes(&self, operand: usize) -> usize {
        self.shapes.max_bytes(operand)
    }

    /// The inputs with these numbers. Each depends only on the options, the case and its number.
    pub fn range(&self, numbers: Range<u64>) -> impl Iterator<Item = Input> {
        let mut runner = self.runner(numbers.start);
        numbers.map(move |number| self.draw(number, &mut runner, None))
    }

    /// Replaces some inputs of this case by those of [`Self::range`], in the same memory.
    pub fn refill(&self, numbers: Range<u64>, inputs: &mut Vec<Input>) {
        let mut runner = self.runner(numbers.start);
        let mut spares = std::mem::replace(inputs, Vec::with_capacity(inputs.len())).into_iter();
        inputs.extend(numbers.map(|number| self.draw(number, &mut runner, spares.next())));
    }

    #[inline]
    fn draw(&self, number: u64, runner: &mut TestRunner, spare: Option<Input>) -> Input {
        if number.is_multiple_of(BLOCK) {
            *runner.rng() = self.rng(number);
        }
        let tree = Numbered { inputs: self, number, spare: spare.into() }.new_tree(runner);
        tree.expect("drawing an input cannot fail").into_input()
    }

    fn runner(&self, number: u64) -> TestRunner {
        let config = Config { failure_persistence: None, ..Config::default() };
        TestRunner::new_with_rng(config, self.rng(number))
    }

    /// proptest's generator as it stands before this input, each of which takes one draw.
    fn rng(&self, number: u64) -> TestRng {
        let seed = xxh3::xxh3_128_with_seed(&(number / BLOCK).to_le_bytes(), self.seed);
        let mut rng = TestRng::from_seed(RngAlgorithm::XorShift, &seed.to_le_bytes());
        for _ in 0..number % BLOCK {
            rng.next_u64();
        }
        rng
    }
}

impl fmt::Debug for Inputs {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "inputs of {}", self.case.name)
    }
}

impl Strategy for Inputs {
    type Tree = InputTree;
    type Value = Input;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Numbered { inputs: self, number: runner.rng().next_u64(), spare: None.into() }
            .new_tree(runner)
    }
}

/// The strategy for one place in the schedule of shapes. Everything else is left to chance.
#[derive(Debug)]
struct Numbered<'a> {
    inputs: &'a Inputs,
    number: u64,
    /// An earlier input whose memory the new one takes over.
    spare: RefCell<Option<Input>>,
}

impl Strategy for Numbered<'_> {
    type Tree = InputTree;
    type Value = Input;

    #[inline]
    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let Inputs { case, refine, classes, shapes, seed } = self.inputs;
        let mut rng = Rng::new(runner.rng().next_u64());
        // The offset lets even a short run see other shapes under another seed.
        let mut input =
            shapes.draw(self.number.wrapping_add(seed >> 32), &mut rng, self.spare.take());
        let class = rng.pick(classes);
        fill::fill(case, &mut input, class, &mut rng);
        if let Some(refine) = refine {
            refine(&mut input, class, &mut rng);
        }
        Ok(InputTree::new(input))
    }
}
