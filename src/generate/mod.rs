//! Makes the inputs of a case, and shrinks one that fails.

mod domain;
mod edges;
mod elements;
mod exhaustive;
mod fill;
mod mutate;
#[cfg(test)]
mod reach;
mod related;
mod rng;
mod roles;
mod rounds;
mod secrets;
mod shapes;
mod shrink;
mod steps;
#[cfg(test)]
mod tests;
mod tree;
mod uniform;

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use anyhow::{Context, Result};
use xxhash_rust::xxh3;

pub use elements::sort;
pub use mutate::{Mutator, Palette};
pub use rng::Rng;
pub use shrink::{Budget, shrink};
pub use tree::InputTree;

pub use crate::case::Class;
use crate::case::{Case, MAX_BYTES, Operand, Type};
use crate::input::Input;
use exhaustive::Exhaustive;
use fill::Contents;
use shapes::{Dims, Shape, Shapes};

/// The inputs below this number are runs of one call. Later ones share their shape with others.
pub const SINGLE_INPUTS: u64 = 1024;
/// The most that the operands of a run of several calls take.
const RUN_BYTES: usize = 512 << 10;
/// The most calls in a *part*: the calls of a run that share a class, and are filled together.
const PART: usize = 32;
/// A run has at least so many parts, if it has so many calls.
const PARTS: usize = 4;
/// One in so many single inputs has the shape of the one before.
const REPEAT_PERIOD: u64 = 8;

/// Refines inputs after the generic fill, to give them the structure that a case needs.
#[derive(Clone)]
pub enum Generator {
    /// A function that is given one call at a time.
    EachCall(Arc<RefineCall>),
    /// A function that is given a run, and those of its calls that have the class.
    Part(fn(&mut Input, Range<usize>, Class, &mut Rng)),
}

type RefineCall = dyn Fn(&mut Input, Class, &mut Rng) + Send + Sync;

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
    /// A case with at most 2³² inputs begins with every one of them.
    pub exhaustive: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 1, size: None, classes: Vec::new(), max_bytes: MAX_BYTES, exhaustive: false }
    }
}

/// The endless, numbered inputs of a case.
#[derive(Clone)]
pub struct Inputs {
    case: Arc<Case>,
    refine: Option<Generator>,
    classes: Vec<Class>,
    shapes: Shapes,
    exhaustive: Option<Exhaustive>,
    run_length: u64,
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
            .with_context(|| format!("cannot make inputs for {case}"))?;
        let seed = xxh3::xxh3_64_with_seed(case.name.as_bytes(), options.seed);
        let exhaustive = options.exhaustive.then(|| Exhaustive::new(&case, &shapes)).flatten();
        let is_small = |it: &Operand| it.is_scalar() || it.element == Type::Pointer;
        let run_length = match case.operands.iter().all(is_small) {
            // Its calls already share a script, and each is checked by itself.
            _ if case.sequence.is_some() => 1,
            _ if !shapes.is_fixed() && exhaustive.is_none() => 8,
            true => 1024,
            false => 256,
        };
        let run_length = fitted(run_length, &case, shapes.least());
        Ok(Some(Self { case, refine, classes, shapes, exhaustive, run_length, seed }))
    }

    /// No input, shrunk or not, has more bytes in this operand.
    pub fn max_bytes(&self, operand: usize) -> usize {
        self.shapes.max_bytes(operand)
    }

    /// How many inputs there are in all, if they were asked for and are few enough. Random ones
    /// follow them.
    pub fn exhaustive_count(&self) -> Option<u64> {
        self.exhaustive.as_ref().map(Exhaustive::count)
    }

    /// The length of the longest runs.
    pub fn run_length(&self) -> u64 {
        self.run_length
    }

    /// Cuts the numbers into runs. Each is an aligned power of two, unless the numbers cut it short.
    pub fn runs(&self, numbers: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let Range { mut start, end } = numbers;
        std::iter::from_fn(move || {
            // Drawing a shape is dear.
            let whole_end =
                || if start < SINGLE_INPUTS { start + 1 } else { self.run_around(start).0.end };
            let run = (start < end).then(|| start..whole_end().min(end))?;
            start = run.end;
            Some(run)
        })
    }

    /// Something for [`Self::fill`] to fill.
    pub fn blank(&self) -> Input {
        Input::shaped(&self.case, self.shapes.least())
    }

    /// Makes one of [`Self::runs`], in the memory of another input of this case.
    pub fn fill(&self, run: Range<u64>, into: &mut Input) {
        let (whole, Shape { dims, contents, .. }) = self.run_around(run.start);
        assert!(run.end <= whole.end, "the inputs {run:?} are not of one run");
        let calls = (whole.end - whole.start) as usize;
        // Only a user's generator changes anything but the random operands, which are all set anew.
        let is_intact = !matches!(self.refine, Some(Generator::EachCall(_)));
        if !(is_intact && into.calls() == calls && into.dims() == &dims[..]) {
            into.reshape(&dims, calls);
        }
        match self.listed(run.start) {
            Some((numbers, _)) => exhaustive::fill(&self.case, into, whole.start - numbers.start),
            None => {
                self.fill_at_random(into, contents, &mut self.rng(Purpose::Values, whole.start))
            }
        }
        if run != whole {
            *into = into.part((run.start - whole.start) as usize..(run.end - whole.start) as usize);
        }
    }

    /// The inputs with these numbers. Each depends only on the options, the case and its number.
    pub fn range(&self, numbers: Range<u64>) -> impl Iterator<Item = Input> {
        self.runs(numbers).flat_map(|run| {
            let mut input = self.blank();
            self.fill(run, &mut input);
            (0..input.calls()).map(move |call| input.call(call))
        })
    }

    fn fill_at_random(&self, run: &mut Input, contents: Contents, rng: &mut Rng) {
        let length = (run.calls() / PARTS).clamp(1, PART);
        for start in (0..run.calls()).step_by(length) {
            let (calls, class) = (start..start + length, contents.class(&self.classes, rng));
            fill::fill(&self.case, run, calls.clone(), class, contents, rng);
            self.refine(run, calls, class, rng);
        }
        self.vary_sizes(run, rng);
    }

    /// Half of the sequences keep to one shape. In the others, some calls are smaller.
    #[inline]
    fn vary_sizes(&self, input: &mut Input, rng: &mut Rng) {
        let Some(sequence) = &self.case.sequence else { return };
        let varies = rng.one_in(2);
        for &(each, dim) in &sequence.sizes {
            let (declared, largest) = (&self.case.dims[dim], input.dims()[dim]);
            let low = declared.range().map_or(0, |range| *range.start());
            for size in input.array_mut::<u32>(each) {
                let any = match declared.listed.binary_search(&largest) {
                    Ok(position) => declared.listed[rng.below(position + 1)],
                    Err(_) => low + rng.below(largest - low + 1),
                };
                *size = if varies { rng.pick(&[largest, any, any]) } else { largest } as u32;
            }
        }
    }

    /// Gives some calls to the case's generator.
    #[inline]
    fn refine(&self, run: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
        match &self.refine {
            None => {}
            Some(Generator::Part(refine)) => refine(run, calls, class, rng),
            Some(Generator::EachCall(refine)) => {
                let mut single = run.call(0);
                for call in calls {
                    single.copy_call(0, run, call);
                    refine(&mut single, class, rng);
                    run.copy_call(call, &single, 0);
                }
            }
        }
    }

    /// The whole run that an input belongs to, and its shape.
    fn run_around(&self, number: u64) -> (Range<u64>, Shape) {
        let (room, shape) = match self.listed(number).cloned() {
            Some((room, dims)) => (room, Shape { dims, contents: Contents::Any, is_dear: false }),
            None => self.random_shape(number),
        };
        let longest = if number < SINGLE_INPUTS { 1 } else { self.run_length };
        let mut length = fitted(longest, &self.case, &shape.dims);
        loop {
            let start = number & !(length - 1);
            if room.start <= start && length <= room.end - start {
                return (start..start + length, shape);
            }
            length /= 2;
        }
    }

    fn listed(&self, number: u64) -> Option<&(Range<u64>, Dims)> {
        self.exhaustive.as_ref()?.shape(number)
    }

    /// The shape of an input, and the numbers that a run of it may have.
    fn random_shape(&self, number: u64) -> (Range<u64>, Shape) {
        let draw = |turn| self.shapes.draw(turn, &mut self.rng(Purpose::Shape, turn));
        let Some(later) = number.checked_sub(SINGLE_INPUTS) else {
            let repeats = number / REPEAT_PERIOD + u64::from(number >= repeater_near(number));
            return (number..number + 1, draw(number - repeats));
        };
        let turn = SINGLE_INPUTS - SINGLE_INPUTS / REPEAT_PERIOD + later / self.run_length;
        let (shape, first) = (draw(turn), number & !(self.run_length - 1));
        let start = self.exhaustive_count().unwrap_or(0);
        match shape.is_dear {
            false => (start..u64::MAX, shape),
            true if number == first => (first..first + 1, shape),
            true => {
                let others = self.shapes.draw_small(&mut self.rng(Purpose::Filler, turn));
                (start.max(first + 1)..u64::MAX, others)
            }
        }
    }

    fn rng(&self, purpose: Purpose, number: u64) -> Rng {
        Rng::new(xxh3::xxh3_64_with_seed(&number.to_le_bytes(), self.seed ^ purpose as u64))
    }
}

/// Keeps the random numbers for one purpose apart from those for another.
#[derive(Clone, Copy)]
enum Purpose {
    Shape = 0,
    /// The shape for the rest of the inputs of a dear shape's turn.
    Filler = 0x7111_0000,
    Values = 0x5eed_0000,
    Search = 0x5ea2_0000,
    Secrets = 0x5ec2_0000,
}

/// Whether a single input has the shape of the one before, with new contents. Only where an
/// exhaustive list moves on to its next shape can the two differ all the same.
pub fn repeats_shape(number: u64) -> bool {
    number < SINGLE_INPUTS && number == repeater_near(number)
}

/// The input that repeats a shape in this one's period. It is never the period's first.
fn repeater_near(number: u64) -> u64 {
    let period = number / REPEAT_PERIOD;
    period * REPEAT_PERIOD + 1 + Rng::new(period).below(REPEAT_PERIOD as usize - 1) as u64
}

/// The length of a run, cut to what the memory of calls with this shape allows.
fn fitted(length: u64, case: &Case, dims: &[usize]) -> u64 {
    let padding = case.operands.iter().map(|it| it.align.unwrap_or(0) + it.read_after);
    let bytes = case.bytes(dims) + padding.sum::<usize>();
    length.min(1 << (RUN_BYTES / bytes.max(1)).max(1).ilog2())
}

impl fmt::Debug for Inputs {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "inputs of {}", self.case.name)
    }
}
