//! Single inputs at the edges of the contract, and what the judge says of them.

use super::{REGISTRY, case};
use crate::case::parse;
use crate::input::{Input, Output};
use crate::judge::{Allowed, Expect};

const MAX: f64 = f32::MAX as f64;
const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const SUBNORMAL: f64 = 1e-40;

struct Example {
    input: Input,
    expect: Expect,
}

/// The operands are given in the case's order.
fn example(name: &str, sizes: &[(&str, usize)], operands: &[&[f64]]) -> Example {
    let mut input = Input::zeroed(case(name), sizes).unwrap();
    for (operand, values) in operands.iter().enumerate() {
        values.iter().enumerate().for_each(|(index, &it)| input.set_number(operand, index, it));
    }
    Example { expect: Expect::new(&input, false), input }.with_policy(false)
}

fn dot(a: &[f64], b: &[f64]) -> Example {
    example("dot_float_float", &[("n", a.len())], &[a, b])
}

impl Example {
    fn with_policy(mut self, flushes: bool) -> Self {
        self.expect.reset(&self.input, flushes);
        REGISTRY.reference(self.input.case()).unwrap().state(&self.input, &mut self.expect);
        self
    }

    /// How many outputs were unjudged, or the fault's message.
    fn judge(&self, results: &[f64]) -> Result<u32, String> {
        let mut output = Output::new(&self.input);
        results.iter().enumerate().for_each(|(index, &it)| output.set_number("out", index, it));
        let judgement = self.expect.judge(&self.input, &output);
        judgement.map(|judgement| judgement.unjudged).map_err(|fault| fault.message)
    }

    #[track_caller]
    fn assert_only(&self, right: &[f64], wrong: &[f64]) {
        right.iter().for_each(|&result| assert_eq!(self.judge(&[result]), Ok(0), "{result}"));
        wrong.iter().for_each(|&result| assert!(self.judge(&[result]).is_err(), "{result} passes"));
    }
}

#[test]
fn exactness_follows_from_the_values() {
    let beside = |x: f32| [x.next_down(), x.next_up()].map(f64::from);
    dot(&[3.0, -0.5, 1024.0], &[7.0, 0.25, 2.0]).assert_only(&[2068.875], &beside(2068.875));
    dot(&[16777216.0, 1.0, -16777216.0], &[1.0; 3]).assert_only(&[0.0, 1.0], &[8.0]);
    dot(&[], &[]).assert_only(&[0.0, -0.0], &[SUBNORMAL, NAN]);
    let lerp = example("lerp_float", &[("n", 2)], &[&[3.0, 11.0], &[0.25]]);
    lerp.assert_only(&[5.0], &beside(5.0));
}

#[test]
fn what_every_order_gives_is_required() {
    dot(&[INF, 1.0], &[-2.0, 1.0]).assert_only(&[-INF], &[INF, NAN, -MAX]);
    dot(&[INF, INF], &[1.0, -1.0]).assert_only(&[NAN], &[INF, 0.0]);
    dot(&[0.0, 1.0], &[INF, 1.0]).assert_only(&[NAN], &[1.0]);
    dot(&[MAX, MAX], &[1.0, 1.0]).assert_only(&[INF], &[MAX, NAN]);
    dot(&[MAX * 0.75, -MAX * 0.75], &[1.0, 1.0]).assert_only(&[0.0], &[INF, NAN]);
}

#[test]
fn what_only_some_orders_overflow_is_unjudged() {
    assert_eq!(dot(&[MAX, MAX, -MAX], &[1.0; 3]).judge(&[NAN]), Ok(1));
    assert_eq!(dot(&[INF, -MAX, -MAX], &[1.0; 3]).judge(&[NAN]), Ok(1));
    assert_eq!(example("lerp_float", &[("n", 2)], &[&[-MAX, MAX], &[0.0]]).judge(&[NAN]), Ok(1));
}

#[test]
fn flushing_needs_the_policy() {
    let product = || dot(&[SUBNORMAL, 1.0], &[1e38, 1.0]);
    product().assert_only(&[], &[1.0]);
    product().with_policy(true).assert_only(&[1.0, 1.01], &[1.1]);
    let least = || example("min_float", &[("n", 3)], &[&[2e-40, 1.0, SUBNORMAL]]);
    least().assert_only(&[SUBNORMAL], &[2e-40, 0.0]);
    least().with_policy(true).assert_only(&[SUBNORMAL, 2e-40, 0.0], &[3e-40, 1.0]);
}

#[test]
fn a_nan_frees_the_order_but_not_the_elements() {
    example("max_float", &[("n", 3)], &[&[1.0, NAN, 2.0]])
        .assert_only(&[1.0, 2.0, NAN], &[-INF, 0.0]);
    let sort = example("sort_float", &[("n", 3)], &[&[1.0, NAN, 2.0]]);
    assert_eq!(sort.judge(&[2.0, 1.0, NAN]), Ok(0));
    assert!(sort.judge(&[1.0, 2.0, 2.0]).unwrap_err().contains("no permutation"));
}

#[test]
fn scalars_round_each_operation() {
    example("mod_int_int", &[], &[&[-7.0], &[2.0]]).assert_only(&[1.0], &[-1.0]);
    example("floordiv_float_float", &[], &[&[1.0], &[0.1]]).assert_only(&[10.0], &[9.0]);
    example("eq_int_float", &[], &[&[16777217.0], &[16777216.0]]).assert_only(&[1.0], &[0.0]);
    example("min_float_float", &[], &[&[0.0], &[-0.0]]).assert_only(&[0.0, -0.0], &[SUBNORMAL]);
    example("exp_float", &[], &[&[-INF]]).assert_only(&[0.0], &[-0.0, 1e-45]);
    example("pow_float_float", &[], &[&[1.0], &[NAN]]).assert_only(&[1.0], &[NAN, 1.0000001]);
    example("exp_float", &[], &[&[89.0]]).assert_only(&[INF], &[MAX]);
}

#[test]
fn inputs_outside_the_contract_are_refused() {
    for refused in [
        example("mod_int_int", &[], &[&[1.0], &[0.0]]),
        example("floordiv_int_int", &[], &[&[-2147483648.0], &[-1.0]]),
        example("lshift_int_int", &[], &[&[1.0], &[32.0]]),
        example("lerp_float", &[("n", 2)], &[&[0.0, INF]]),
        example("bsearch_float", &[("n", 2)], &[&[1.0, 1.0]]),
        example("bsearch_float", &[("n", 2)], &[&[0.0, SUBNORMAL]]),
        example("solve_float", &[("n", 2), ("r", 1)], &[&[1.0, 1.0, 1.0, 1.0000001]]),
        example("solve_float", &[("n", 1), ("r", 1)], &[&[1.0], &[NAN]]),
        example("det_float", &[("n", 2)], &[&[1e30, 0.0, 0.0, 1e30]]),
        example("det_float", &[("n", 2)], &[&[1.0, NAN, 0.0, 1.0]]),
    ] {
        assert!(refused.expect.is_outside_contract(), "{:?}", refused.input);
    }
}

#[test]
fn a_zero_column_gives_a_zero_determinant() {
    example("det_float", &[("n", 2)], &[&[0.0, 1.0, 0.0, 2.0]]).assert_only(&[0.0], &[NAN, 1e-45]);
}

#[test]
fn a_fault_gives_the_element_the_expectation_the_bound_and_the_result() {
    let sizes = [("m", 2), ("k", 1), ("n", 1)];
    let product = example("matmul_float_float", &sizes, &[&[0.0, 0.1], &[0.3]]);
    assert_eq!(
        product.judge(&[0.0, 0.5]).unwrap_err(),
        "out[1, 0] is 0.5 (0x3f000000), expected 0.030000001 (0x3cf5c290) ± 1.79e-9; the error is 4.70e-1"
    );
    let system = example("solve_float", &[("n", 1), ("r", 1)], &[&[2.0], &[1.0]]);
    let message = system.judge(&[1.0]).unwrap_err();
    assert!(message.starts_with("out[0, 0] is 1.0 (0x3f800000), expected about 0.5"), "{message}");
    assert!(system.judge(&[INF]).is_err());
}

#[test]
fn nothing_passes_by_default() {
    let mut unstated = dot(&[1.0], &[1.0]);
    unstated.expect.reset(&unstated.input, false);
    let error = unstated.expect.check_complete().unwrap_err().to_string();
    assert!(error.contains("says nothing of element 0 of `out`"), "{error}");
    unstated.assert_only(&[], &[0.0, 1.0]);

    unstated.expect.within("out", 0, 1.0, NAN);
    unstated.assert_only(&[], &[1.0, NAN]);
    unstated.expect.within("out", 0, 1.0, INF);
    assert_eq!(unstated.judge(&[5.0]), Ok(1));
    unstated.expect.any_of("out", 0, [] as [Allowed; 0]);
    unstated.assert_only(&[], &[0.0]);

    unstated.expect.reset(&unstated.input, false);
    unstated.expect.satisfies("out", |_, output| Ok(output.number("out", 0)));
    unstated.assert_only(&[0.5], &[1.5, NAN]);
}

#[test]
fn a_case_that_does_not_fit_its_reference_is_refused() {
    let refusal = |keys: &str| {
        let text = format!(
            "format: 1\ncases:\n- {{name: f, sizes: {{m: 1..4, n: 1..4}}, routine: 'r = f(a, b)', {keys}}}"
        );
        let error = REGISTRY.reference(&parse("own", &text).unwrap()[0]).err();
        error.map(|error| format!("{error:#}")).unwrap_or_default()
    };
    let fitting = "inputs: {a: 'f32[n]', b: 'f32[n]'}, outputs: {r: f32}";
    assert_eq!(refusal(&format!("reference: dot, {fitting}")), "");
    for (keys, cause) in [
        (format!("reference: dit, {fitting}"), "unknown reference `dit`"),
        (format!("reference: dot, ulps: 3, {fitting}"), "no use for `ulps`"),
        (format!("reference: lerp, {fitting}"), "no input `table`"),
        (
            format!("reference: dot, {}", fitting.replace("b: 'f32[n]", "b: 'f32[m]")),
            "another shape",
        ),
        (format!("reference: dot, {}", fitting.replace("r: f32", "r: int")), "other types"),
    ] {
        assert!(refusal(&keys).contains(cause), "{keys}: {}", refusal(&keys));
    }
}

#[test]
fn half_an_ulp_admits_the_nearest_value() {
    let text = "format: 1
cases: [{name: half, reference: half, inputs: {x: f32}, outputs: {r: f32}, routine: r = half(x)}]";
    let mut input = Input::zeroed(&parse("halves", text).unwrap()[0], &[]).unwrap();
    input.set_number("x", 0, 3.0);
    let mut expect = Expect::new(&input, false);
    expect.ulps("r", 0, input.number("x", 0) / 2.0, 0.5);

    let mut output = Output::new(&input);
    assert!(expect.judge(&input, &output).is_err());
    output.set_number("r", 0, 1.5);
    assert!(expect.judge(&input, &output).is_ok());
}
