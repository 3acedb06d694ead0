//! Holds the built-in references against implementations on the host: every correct one must pass,
//! and subtly wrong ones must fail within a default run.

mod arrays;
mod linear;
mod machine;
mod rules;
mod runs;
mod scalars;

use std::sync::{Arc, LazyLock};

use crate::case::{Case, Suite};
use crate::generate::{Class, Inputs, Options, Rng};
use crate::input::{Input, Output};
use crate::judge::Expect;
use crate::paths;
use crate::reference::Registry;
use machine::Machine;

/// As many as a default run has.
const INPUTS: u64 = 1000;

static SUITE: LazyLock<Suite> = LazyLock::new(|| Suite::load(&paths::data().unwrap()).unwrap());
static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::built_in);

/// Computes the outputs of an input with the machine's arithmetic.
type Implementation = fn(&Input, &mut Output, &mut Machine);

fn case(name: &str) -> &'static Arc<Case> {
    SUITE.cases.iter().find(|case| case.name == name).expect(name)
}

fn family(name: &str) -> impl Iterator<Item = &'static Arc<Case>> {
    SUITE.cases.iter().filter(move |case| case.family == name && case.reference.is_some())
}

struct Trial<'a> {
    case: &'a Arc<Case>,
    implementation: Implementation,
    options: Options,
    inputs: u64,
    /// Whether the machine flushes subnormals, and whether the judge allows that.
    flushes: bool,
    may_flush: bool,
    /// Whether inputs may leave the contract.
    may_stray: bool,
    bug: &'static str,
}

impl<'a> Trial<'a> {
    fn new(case: &'a Arc<Case>, implementation: Implementation) -> Self {
        let (options, inputs) = (Options::default(), INPUTS);
        Self {
            case,
            implementation,
            options,
            inputs,
            flushes: false,
            may_flush: false,
            may_stray: false,
            bug: "",
        }
    }

    /// The share of the outputs that went unjudged, or the first failure.
    fn run(&self) -> Result<f64, String> {
        let generator = REGISTRY.generator(self.case).unwrap();
        let inputs = Inputs::new(self.case.clone(), generator, &self.options).unwrap().unwrap();
        let reference = REGISTRY.reference(self.case).unwrap();
        let mut rng = Rng::new(self.options.seed);
        let (mut judged, mut unjudged) = (0.0, 0.0);
        for input in inputs.range(0..self.inputs) {
            let mut expect = Expect::new(&input, self.may_flush);
            reference.state(&input, &mut expect);
            if expect.is_outside_contract() {
                assert!(self.may_stray, "outside the contract: {input:?}");
                continue;
            }
            expect.check_complete().unwrap();
            let mut output = Output::new(&input);
            let mut machine = Machine::new(&input, self.flushes, self.bug, rng.bits());
            (self.implementation)(&input, &mut output, &mut machine);
            let judgement = expect.judge(&input, &output);
            let judgement =
                judgement.map_err(|fault| format!("{fault}\n{input:?}\n{machine:?}"))?;
            judged += f64::from(judgement.judged);
            unjudged += f64::from(judgement.unjudged);
        }
        Ok(unjudged / (judged + unjudged))
    }

    /// Passes under either subnormal policy, with few outputs unjudged.
    fn assert_passes(mut self) {
        for flushes in [false, true] {
            (self.flushes, self.may_flush) = (flushes, flushes);
            let unjudged = self.run().unwrap_or_else(|failure| panic!("{failure}"));
            assert!(unjudged < 0.05, "{}: {unjudged} of the outputs are unjudged", self.case.name);
        }
    }

    /// Fails under several seeds.
    fn assert_fails(mut self) {
        for seed in 1..=5 {
            self.options.seed = seed;
            assert!(self.run().is_err(), "{}: seed {seed} misses `{}`", self.case.name, self.bug);
        }
    }
}

/// Each bug is caught in each of the cases, whether or not the target may flush.
fn assert_caught(cases: &[&str], implementation: Implementation, bugs: &[&'static str]) {
    for (name, &bug, may_flush) in itertools::iproduct!(cases, bugs, [false, true]) {
        Trial { bug, may_flush, ..Trial::new(case(name), implementation) }.assert_fails();
    }
}

#[test]
fn the_suite_has_every_symbol_of_the_contract() {
    let symbols = |families: &[&str]| -> usize {
        let cases = SUITE.cases.iter().filter(|case| families.contains(&case.family.as_str()));
        cases.map(|case| case.symbols.len()).sum()
    };
    assert_eq!(symbols(&["product", "solve", "interp", "conv", "reduce", "sort"]), 2 * 33);
    assert_eq!(symbols(&["scalar", "move", "libm"]), 102);
}

#[test]
fn flushing_fails_where_the_target_may_not() {
    for (name, implementation) in [
        ("dot_float_float", arrays::run as Implementation),
        ("sum_float", arrays::run),
        ("conv2d", arrays::run),
        ("avgpool2d", arrays::run),
        ("max_float", arrays::run),
        ("argsort_float", arrays::run),
        ("lerp_floatarr", arrays::run),
        ("mul_float_float", scalars::run),
        ("gt_float_float", scalars::run),
    ] {
        Trial { flushes: true, ..Trial::new(case(name), implementation) }.assert_fails();
    }
}

/// Shrinking and chains make inputs that no generator would: here they overflow, underflow and tie.
#[test]
fn correct_code_passes_on_any_values_in_the_contract() {
    let others = ["product", "reduce", "sort", "conv", "interp"].into_iter().flat_map(family);
    let linear = family("solve").map(|case| (case, linear::run as Implementation));
    for (case, implementation) in others.map(|case| (case, arrays::run as _)).chain(linear) {
        let classes = vec![Class::Edges, Class::Edges, Class::Wide, Class::Subnormal, Class::Ties];
        let case = Arc::new(Case { classes, generator: None, ..Case::clone(case) });
        for flushes in [false, true] {
            let mut trial =
                Trial { flushes, may_flush: flushes, ..Trial::new(&case, implementation) };
            (trial.may_stray, trial.options.size) = (true, Some(1..=4));
            let unjudged = trial.run().unwrap_or_else(|failure| panic!("{failure}"));
            assert!(unjudged < 0.5, "{}: {unjudged} of the outputs are unjudged", case.name);
        }
    }
}
