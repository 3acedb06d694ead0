use std::collections::BTreeMap;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::strategy::ValueTree;

use super::{Budget, Class, InputTree, Inputs, Options, shrink};
use crate::case::{self, Case};
use crate::input::Input;

const CASES: &str = r#"
format: 1
cases:
  - name: dot_${T}
    each: {T: [i8, u8, i16, u16, i32, u32, i64, u64, f32, f64]}
    sizes: {n: 0..300}
    work: n
    inputs: {a: "${T}[n]", b: "${T}[n]"}
    routine: f(a, b, n)
  - name: matmul
    sizes: {m: 1..300, k: 1..300, n: 1..300}
    work: m * k * n
    inputs: {a: "f32[m, k]", b: "f32[k, n]", p: "int = [m, k, n]"}
    scratch: {out: "f32[m, n]"}
    routine: f(a, b, out, p)
  - name: conv
    sizes: {ci: 1..300, co: 1..300, h: 1..300, w: 1..300}
    parameters: {kh: 1..5, kw: 1..5, sh: 1..3, sw: 1..3, ph: 0..2, pw: 0..2}
    derived: {oh: (h + 2*ph - kh) / sh + 1, ow: (w + 2*pw - kw) / sw + 1}
    require: [oh >= 1, ow >= 1]
    work: co * oh * ow * ci * kh * kw
    inputs:
      x: f32[ci, h, w]
      weights: {type: "f32[co, ci, kh, kw]", classes: [ordinary, exact]}
    scratch: {out: "f32[co, oh, ow]"}
    routine: f(x, weights, out)
  - name: blocks
    sizes: {n: 1..300}
    require: [n % 16 == 0]
    inputs: {a: "u8[n]", count: u8 = n}
    routine: f(a, count)
  - name: ranged
    classes: [exact, ordinary, wide, cancelling, subnormal, special, extremes, ties, sorted, edges]
    sizes: {n: 0..40}
    inputs:
      shift: {type: int, range: 0..31}
      big: {type: u64, range: 5..18446744073709551615}
      share: {type: "f32[n]", range: 0.25..0.75}
      positive: {type: "f64[n]", range: 1e-3..inf}
    routine: f(shift, big, share, positive)
  - name: compare
    inputs: {a: int, b: float}
    routine: f(a, b)
"#;

fn cases() -> Vec<std::sync::Arc<Case>> {
    case::parse("tests", CASES).unwrap()
}

fn try_inputs(name: &str, options: Options) -> anyhow::Result<Option<Inputs>> {
    Inputs::new(cases().into_iter().find(|case| case.name == name).unwrap(), None, &options)
}

fn draw(name: &str, options: Options) -> Vec<Input> {
    try_inputs(name, options).unwrap().unwrap().range(0..1000).collect()
}

fn of_class(class: Class) -> Options {
    Options { classes: vec![class], ..Options::default() }
}

fn of_size(size: std::ops::RangeInclusive<usize>) -> Options {
    Options { size: Some(size), ..Options::default() }
}

fn numbers(input: &Input, name: &str) -> Vec<f64> {
    (0..input.len(name)).map(|index| input.number(name, index)).collect()
}

fn products(input: &Input) -> impl Iterator<Item = f64> {
    numbers(input, "a").into_iter().zip(numbers(input, "b")).map(|(a, b)| a * b)
}

struct Shrunk {
    input: Input,
    batches: usize,
}

fn shrunk(input: Input, fails: impl Fn(&Input) -> bool) -> Shrunk {
    assert!(fails(&input));
    let mut batches = 0;
    let budget =
        Budget { time: std::time::Duration::MAX, ..Budget::for_bytes(input.total_bytes()) };
    let first_failing = |batch: &[Input]| {
        batches += 1;
        batch.iter().position(&fails)
    };
    let input = shrink(InputTree::new(input), first_failing, budget);
    Shrunk { input, batches }
}

/// Reading a saved input back checks the sizes, the requirements and the ranges.
fn assert_valid(inputs: &Inputs, input: &Input) {
    assert_eq!(&Input::from_saved(input.case(), &input.to_saved()).unwrap(), input);
    for index in 0..input.case().operands.len() {
        assert!(input.len(index) * input.element(index).size() <= inputs.max_bytes(index));
    }
}

fn any_inputs() -> impl Strategy<Value = Inputs> {
    let sizes = prop::option::of((0..8usize, 16..100usize).prop_map(|(low, high)| low..=high));
    (prop::sample::select(cases()), any::<u64>(), sizes).prop_map(|(case, seed, size)| {
        Inputs::new(case, None, &Options { seed, size, ..Options::default() }).unwrap().unwrap()
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(100))]

    #[test]
    fn inputs_are_valid_and_survive_saving(inputs in any_inputs(), first in 0..1u64 << 40) {
        inputs.range(first..first + 30).for_each(|input| assert_valid(&inputs, &input));
    }

    #[test]
    fn an_input_depends_on_its_number_alone(inputs in any_inputs(), skip in 0..20u64) {
        let whole = inputs.range(1015..1035).skip(skip as usize);
        prop_assert!(whole.eq(inputs.range(1015 + skip..1035)));
    }

    #[test]
    fn runs_hold_the_same_inputs_however_they_are_cut(inputs in any_inputs(), first in 1000..3000u64) {
        let (mut each, mut run) = (inputs.range(first - 9..first + 50).skip(9), inputs.blank());
        for numbers in inputs.runs(first..first + 40) {
            inputs.fill(numbers.clone(), &mut run);
            prop_assert_eq!(run.calls(), numbers.count());
            prop_assert!((0..run.calls()).all(|call| Some(run.call(call)) == each.next()));
        }
        prop_assert_eq!(each.count(), 10);
    }

    #[test]
    fn candidates_are_valid_whatever_the_verdicts(
        inputs in any_inputs(),
        number in 0..1000u64,
        verdicts in prop::collection::vec(prop::bool::weighted(0.1), 60),
    ) {
        let mut smallest = inputs.range(number..number + 1).next().unwrap();
        let mut tree = InputTree::new(smallest.clone());
        let mut has_candidate = tree.simplify();
        for fails in verdicts {
            if !has_candidate {
                prop_assert_eq!(tree.current(), smallest);
                break;
            }
            assert_valid(&inputs, &tree.current());
            prop_assert_ne!(&tree.current(), &smallest);
            if fails {
                smallest = tree.current();
            }
            has_candidate = if fails { tree.simplify() } else { tree.complicate() };
        }
    }
}

#[test]
fn one_input_in_eight_repeats_the_shape_before_it() {
    let inputs = draw("matmul", Options::default());
    let repeats = (0..1000).filter(|&number| super::repeats_shape(number as u64)).collect_vec();
    assert_eq!(repeats.len(), 125);
    assert!(repeats.iter().all(|&it| inputs[it].dims() == inputs[it - 1].dims()));
    assert!(repeats.iter().filter(|&&it| inputs[it] != inputs[it - 1]).count() > 120);
}

#[test]
fn an_exhaustive_list_has_each_input_once() {
    let listed = |operands: &str| {
        let text = format!("format: 1\ncases:\n- {{name: f, {operands}, routine: 'f(a, b)'}}");
        let options = Options { exhaustive: true, ..Options::default() };
        Inputs::new(case::parse("tests", &text).unwrap().remove(0), None, &options)
            .unwrap()
            .unwrap()
    };
    let inputs = listed("sizes: {n: 0..3}, inputs: {a: {type: 'int[n]', range: -1..1}, b: u8}");
    assert_eq!(inputs.exhaustive_count(), Some(40 * 256));
    let all = inputs.range(0..40 * 256).inspect(|input| assert_valid(&inputs, input));
    assert_eq!(all.map(|input| input.digest()).unique().count(), 40 * 256);

    let floats = listed("inputs: {a: f32, b: int = 1}");
    assert_eq!(floats.exhaustive_count(), Some(1 << 32));
    assert_eq!(floats.range(0xff80_0001..1 << 32).next().unwrap().bits("a", 0), 0xff80_0001);
    assert_eq!(listed("inputs: {a: f32, b: u8}").exhaustive_count(), None);
}

#[test]
fn each_value_of_a_list_is_drawn_or_refused() {
    let inputs = |keys: &str| {
        let text = format!("format: 1\ncases:\n- {{name: f, {keys}, routine: 'f(a, b)'}}");
        let options = Options { max_bytes: 1000, ..Options::default() };
        Inputs::new(case::parse("tests", &text).unwrap().remove(0), None, &options)
    };
    let operands = "inputs: {a: 'u8[n]', b: 'u8[m]'}";
    // This is more than an equal share of the memory.
    let uneven = inputs(&format!("sizes: {{n: [1, 900], m: 1..300}}, {operands}"));
    assert!(uneven.unwrap().unwrap().range(0..1000).any(|input| input.dim("n") == 900));
    for (keys, cause, fix) in [
        ("sizes: {n: [1, 1000], m: 1}", "1001 bytes", "take 1000 out of the list of `n`"),
        ("sizes: {n: [1, 900], m: 1}, work: n * n * n", "operations", "take 900 out"),
        ("sizes: {n: [1, 600], m: [1, 500]}", "together", "take 500 out of the list of `m`"),
    ] {
        let error = format!("{:#}", inputs(&format!("{keys}, {operands}")).err().unwrap());
        assert!(["case `f` in tests", cause, fix].iter().all(|it| error.contains(it)), "{error}");
    }
}

#[test]
fn seeds_give_different_inputs() {
    assert_ne!(
        draw("compare", Options::default()),
        draw("compare", Options { seed: 2, ..Options::default() })
    );
}

#[test]
fn a_default_run_covers_every_short_length_and_some_long_ones_cheaply() {
    for (name, dims, budget) in
        [("dot_f32", "n", 80), ("matmul", "m k n", 4000), ("conv", "ci co h w", 8000)]
    {
        let (inputs, visits) = (draw(name, Options::default()), if name == "conv" { 1 } else { 2 });
        for dim in dims.split(' ') {
            let counts = inputs.iter().map(|input| input.dim(dim)).counts();
            assert!((1..=64).all(|length| counts.get(&length) >= Some(&visits)), "{name} {dim}");
            assert!(counts.contains_key(&300), "{name} {dim}");
            assert_eq!(counts.contains_key(&0), name == "dot_f32");
        }
        let mean_work = inputs.iter().map(|input| input.work()).sum::<usize>() / inputs.len();
        assert!(mean_work < budget, "{name}: {mean_work}");
    }
    let small = draw("matmul", Options::default())
        .into_iter()
        .filter(|it| it.dims().iter().all(|&dim| dim <= 3));
    assert!(small.map(|input| input.dims().to_vec()).unique().count() >= 27);
}

#[test]
fn many_inputs_are_above_one_in_every_dimension_at_once() {
    let is_full =
        |input: &Input| ["ci", "co", "kh", "kw", "oh", "ow"].iter().all(|dim| input.dim(dim) > 1);
    let count = draw("conv", Options::default()).into_iter().filter(is_full).count();
    assert!(count >= 50, "{count}");
}

#[test]
fn one_size_is_raised_to_the_minimum_and_parameters_adapt() {
    assert!(draw("matmul", of_size(0..=0)).iter().all(|input| input.dims() == [1, 1, 1]));
    let inputs = draw("conv", of_size(2..=2));
    assert!(inputs.iter().all(|input| input.dims()[..4] == [2; 4] && input.dim("oh") >= 1));
    assert_eq!(inputs.iter().map(|input| input.dim("kh")).unique().count(), 5);
}

#[test]
fn a_wide_range_reaches_its_top_within_the_byte_limit() {
    for (max_bytes, reaches_top) in [(4 << 20, true), (100_000, false)] {
        let options = Options { max_bytes, classes: vec![Class::Ordinary], ..of_size(0..=100_000) };
        let inputs = try_inputs("matmul", options).unwrap().unwrap();
        assert!((0..4).map(|operand| inputs.max_bytes(operand)).sum::<usize>() <= max_bytes);
        let shapes = inputs.range(0..1000).map(|input| input.dims().to_vec()).collect_vec();
        for dim in 0..3 {
            let longest = shapes.iter().map(|dims| dims[dim]).max().unwrap();
            assert!(longest > 8000 && (longest == 100_000) == reaches_top, "{longest}");
        }
    }
}

#[test]
fn impossible_sizes_are_refused_with_the_cause() {
    for (name, size, cause) in [
        ("matmul", 5000, "bytes, past the limit of 67108864"),
        ("matmul", 1000, "operations, past the limit"),
        ("dot_f32", 2_000_000, "past the limit of 1048576"),
        ("blocks", 7, "`n % 16 == 0` does not hold"),
        ("blocks", 256, "`n` does not fit the type u8"),
    ] {
        let error = format!("{:#}", try_inputs(name, of_size(size..=size)).unwrap_err());
        let parts = [name, &size.to_string(), cause, "--size"];
        assert!(parts.iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn a_sparse_requirement_still_gets_all_its_sizes() {
    let lengths = draw("blocks", Options::default()).iter().map(|input| input.dim("n")).counts();
    assert!(lengths.len() >= 12 && lengths[&16] < 600, "{:?}", BTreeMap::from_iter(lengths));
}

#[test]
fn a_case_without_the_class_has_no_inputs() {
    assert!(try_inputs("dot_i32", of_class(Class::Subnormal)).unwrap().is_none());
}

#[test]
fn exact_sums_never_round() {
    for size in [300, case::MAX_SIZE] {
        let options = Options { size: Some(size..=size), ..of_class(Class::Exact) };
        let input = try_inputs("dot_f32", options).unwrap().unwrap().range(0..1).next().unwrap();
        let values: &[f32] = input.array("a");
        let largest = values.iter().fold(0f32, |largest, value| largest.max(value.abs()));
        assert!(values.iter().all(|value| value.fract() == 0.0));
        assert!(largest >= 2.0 && largest * largest * size as f32 <= 16_777_216.0);
    }
}

#[test]
fn classes_have_their_property_in_every_type() {
    type Property = fn(&[f64]) -> bool;
    let properties: [(Class, Property); 5] = [
        (Class::Sorted, |a| a.is_sorted() && a[0] < a[39]),
        (Class::Reversed, |a| a.iter().rev().is_sorted() && a[0] > a[39]),
        (Class::SameSign, |a| a.iter().all(|&x| x > 0.0) || a.iter().all(|&x| x < 0.0)),
        (Class::Ties, |a| a.iter().map(|x| x.to_bits()).unique().count() <= 4),
        (Class::Ordinary, |a| a.iter().map(|x| x.to_bits()).unique().count() >= 30),
    ];
    for case in cases().into_iter().filter(|case| case.name.starts_with("dot")) {
        for (class, holds) in properties {
            let options = Options { size: Some(40..=40), ..of_class(class) };
            for input in Inputs::new(case.clone(), None, &options).unwrap().unwrap().range(0..10) {
                assert!(holds(&numbers(&input, "a")), "{class}: {input}");
            }
        }
    }
}

#[test]
fn float_classes_reach_what_they_are_named_for() {
    let count = |class, holds: fn(&Input) -> bool| {
        let options = Options { size: Some(20..=20), ..of_class(class) };
        draw("dot_f32", options).iter().filter(|input| holds(input)).count()
    };
    fn magnitude(input: &Input) -> f64 {
        products(input).map(f64::abs).sum()
    }
    assert_eq!(count(Class::Wide, |it| (1e3..1e30).contains(&magnitude(it))), 1000);
    assert_eq!(
        count(Class::Cancelling, |it| products(it).sum::<f64>().abs() < 1e-6 * magnitude(it)),
        1000
    );
    assert!(
        count(Class::Subnormal, |it| it.array::<f32>("a").iter().any(|a| a.is_subnormal())) > 400
    );
    assert!(count(Class::Special, |it| it.number("a", 19).is_nan()) > 50);
    assert!(count(Class::Special, |it| it.number("a", 7) == f64::NEG_INFINITY) > 2);
    fn has_many_specials(input: &Input) -> bool {
        numbers(input, "a").iter().filter(|a| !a.is_normal()).count() > 3
    }
    let is_mixed = |it: &Input| has_many_specials(it) && uniform_bits(it, "a").is_none();
    assert_eq!(count(Class::Special, is_mixed), 0);
}

fn uniform_bits(input: &Input, name: &str) -> Option<u64> {
    (0..input.len(name)).map(|index| input.bits(name, index)).all_equal_value().ok()
}

#[test]
fn a_default_run_has_whole_arrays_of_each_notable_value() {
    let wanted: [(&str, &[u64]); 2] = [
        ("dot_i16", &[0, 1, 0xffff, 0x8000, 0x7fff]),
        ("dot_f32", &[0, 0x8000_0000, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000]),
    ];
    for ((name, values), seed, size) in itertools::iproduct!(wanted, 1..4, [None, Some(20..=20)]) {
        let inputs = draw(name, Options { seed, size, ..Options::default() });
        let long = inputs.iter().filter(|it| it.len("a") >= 16);
        let found = long.map(|it| ["a", "b"].map(|name| uniform_bits(it, name))).collect_vec();
        for value in values.iter().copied().map(Some) {
            for arrays in [[value, value], [value, None], [None, value]] {
                assert!(found.contains(&arrays), "{name}, seed {seed}: {arrays:x?}");
            }
        }
    }
}

#[test]
fn an_operand_keeps_to_its_own_classes() {
    let inputs = draw("conv", of_class(Class::Special));
    assert!(inputs.iter().any(|input| numbers(input, "x").iter().any(|x| x.is_nan())));
    assert!(inputs.iter().all(|input| numbers(input, "weights").iter().all(|w| w.is_finite())));
}

#[test]
fn a_range_is_covered_to_its_ends() {
    let inputs = draw("ranged", Options::default());
    assert_eq!(inputs.iter().map(|input| input.scalar::<i32>("shift")).unique().count(), 32);
    for end in [0.25, 0.75] {
        assert!(inputs.iter().any(|input| input.array::<f32>("share").contains(&end)));
    }
}

#[test]
fn scalars_are_often_equal_only_after_conversion() {
    let rounds_to_equal = |input: &Input| {
        let (a, b) = (input.scalar::<i32>("a"), input.scalar::<f32>("b"));
        a as f32 == b && f64::from(a) != f64::from(b)
    };
    assert!(draw("compare", Options::default()).into_iter().filter(rounds_to_equal).count() >= 20);
}

#[test]
fn a_dropped_tail_shrinks_to_the_shortest_length_and_one_term() {
    let fails = |input: &Input| {
        let n = input.dim("n");
        n > 16 && n % 8 == 7 && input.number("a", n - 1) * input.number("b", n - 1) != 0.0
    };
    let long = try_inputs("dot_f32", of_size(100_007..=100_007)).unwrap().unwrap();
    let failing =
        draw("dot_f32", Options::default()).into_iter().chain(long.range(0..2)).filter(fails);
    let failing = failing.collect_vec();
    assert!(failing.len() > 50);
    for input in failing.into_iter().rev().take(20) {
        let Shrunk { input, batches } = shrunk(input, fails);
        let expected =
            "n = 23\na: f32[n] = [0.0 (22 times), 1.0]\nb: f32[n] = [0.0 (22 times), 1.0]";
        assert_eq!(input.to_string(), expected);
        assert!(batches <= 40, "{batches}");
    }
}

#[test]
fn elements_far_apart_in_a_long_array_are_brought_together() {
    let options = Options { size: Some(20_000..=20_000), ..of_class(Class::Ordinary) };
    let mut input = try_inputs("dot_f32", options).unwrap().unwrap().range(0..1).next().unwrap();
    input.set_number("a", 3_333, f64::NAN);
    input.set_number("a", 15_001, -1234.567);
    let fails = |input: &Input| {
        let a: &[f32] = input.array("a");
        a.iter().any(|a| a.is_nan()) && a.iter().any(|&a| a < -100.0)
    };
    assert_eq!(shrunk(input, fails).input.to_saved().operands["a"], "0x7fc00000 -128.0");
}

#[test]
fn a_matrix_keeps_its_rows_and_columns_apart_while_it_shrinks() {
    let options = Options { size: Some(9..=9), ..of_class(Class::Ordinary) };
    let mut input = try_inputs("matmul", options).unwrap().unwrap().range(0..1).next().unwrap();
    input.set_number("a", 4 * 9 + 6, 100.0);
    input.set_number("b", 6 * 9 + 2, 100.0);
    let fails = |input: &Input| {
        let [m, k, n] = ["m", "k", "n"].map(|name| input.dim(name));
        itertools::iproduct!(0..m, 0..k, 0..n)
            .any(|(i, l, j)| input.number("a", i * k + l) * input.number("b", l * n + j) == 1e4)
    };
    assert_eq!(shrunk(input, fails).input.array::<i32>("p"), [1, 1, 1]);
}

#[test]
fn an_integer_shrinks_to_its_threshold() {
    let fails = |input: &Input| input.scalar::<i32>("a") <= -16_777_217;
    let input = draw("compare", Options::default()).into_iter().find(fails).unwrap();
    assert_eq!(
        shrunk(input, fails).input.to_string(),
        "a: i32 = -16777217 (0xfeffffff)\nb: f32 = 0.0 (0x00000000)"
    );
}

#[test]
fn any_tree_shrinks_within_its_budget() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let tree = (0..u64::MAX).new_tree(&mut runner).unwrap();
    let budget = Budget::for_bytes(8);
    assert_eq!(shrink(tree, |batch| batch.iter().position(|&value| value >= 77), budget), 77);

    let mut sizes = Vec::new();
    let all_pass = |batch: &[u64]| {
        sizes.push(batch.len());
        None
    };
    assert_eq!(
        shrink(tree, all_pass, Budget { candidates: 10, batch: 4, ..budget }),
        tree.current()
    );
    assert_eq!(sizes, [4, 4, 2]);
}

#[test]
fn each_call_is_sorted_by_itself_whatever_its_length() {
    let mut rng = crate::Rng::new(1);
    for (len, calls) in itertools::iproduct!(1..40, [1, 7, 8, 9, 32]) {
        let mut values = (0..len * calls).map(|_| rng.bits() as i32 >> rng.below(32)).collect_vec();
        let mut wanted = values.clone();
        wanted.chunks_mut(len).for_each(<[i32]>::sort_unstable);
        let bytes = bytemuck::cast_slice_mut(&mut values);
        super::elements::Elements { element: crate::Type::I32, bytes }.sort(len, false);
        assert_eq!(values, wanted);
    }
}
