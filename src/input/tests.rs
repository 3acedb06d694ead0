use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Input, Output, SavedInput};
use crate::{case, yaml};

const CASE: &str = r#"
format: 1
cases:
  - name: blend
    reference: blend
    sizes: {n: 1..9}
    require: [n != 5]
    inputs: {a: "f32[n]", k: {type: i8, range: -3..3}, p: "u16 = [n, 2 * n]"}
    inouts: {total: f64}
    outputs: {out: "u8[n]"}
    routine: blend(a, k, p, &total, out)
"#;
const SAVED: &str = "sizes: {n: 3}\noperands: {a: 0.1 -inf 0xffc00001, k: -3, total: -0.0}";

fn restored(text: &str) -> anyhow::Result<Input> {
    Input::from_saved(&case::parse("tests", CASE)?[0], &yaml::parse::<SavedInput>(text)?)
}

#[test]
fn saved_text_keeps_every_bit() {
    let input = restored(SAVED).unwrap();
    assert_eq!([0, 1, 2].map(|at| input.bits("a", at)), [0x3dcc_cccd, 0xff80_0000, 0xffc0_0001]);
    assert_eq!(input.array::<u16>("p"), [3, 6]);
    assert_eq!(restored(&yaml::to_string(&input.to_saved()).unwrap()).unwrap(), input);
    assert_eq!(
        input.to_string(),
        "n = 3\na: f32[n] = [0.1, -inf, NaN]\nk: i8 = -3 (0xfd)\ntotal: f64 = -0.0 (0x8000000000000000)"
    );
}

#[test]
fn a_saved_input_that_breaks_the_case_is_refused() {
    for [right, wrong, message] in [
        ["n: 3", "n: 4", "3 elements where the sizes call for 4"],
        ["n: 3", "n: 0", "outside 1.."],
        ["n: 3", "n: 99999999999", "outside 1..1048576"],
        ["n: 3", "n: 5", "`n != 5` does not hold"],
        ["n: 3", "n: 40000", "`2 * n` does not fit the type u16"],
        ["n: 3", "m: 3", "unknown size `m`"],
        ["k: -3", "k: 4", "outside its `range`"],
        ["k: -3", "k: 0x100", "not the bits of one i8"],
        ["k: -3", "j: 1", "unknown operand `j`"],
        ["k: -3,", "", "`k: i8`: it is missing"],
        ["0.1", "one", "not a value of type f32"],
    ] {
        let error = format!("{:#}", restored(&SAVED.replace(right, wrong)).unwrap_err());
        assert!(error.contains("blend") && error.contains(message), "{wrong}: {error}");
    }
}

#[test]
fn a_reused_output_keeps_nothing_of_the_last() {
    let short = restored(SAVED).unwrap();
    let mut output = Output::new(&Input::zeroed(short.case(), &[("n", 9)]).unwrap());
    output.array_mut::<u8>("out").fill(7);
    output.reset(&short);
    assert_eq!(output, Output::new(&short));
    assert_eq!(output.array::<u8>("out"), [0; 3]);
}

#[test]
fn a_long_array_is_abbreviated() {
    let mut input = Input::zeroed(restored(SAVED).unwrap().case(), &[("n", 1000)]).unwrap();
    (0..900).for_each(|index| input.set_number("a", index, index as f64));
    let text = input.to_string();
    assert!(
        text.contains("15.0, … 877 more …, 893.0") && text.contains("0.0 (100 times)]"),
        "{text}"
    );
}

#[test]
fn a_mistaken_reference_is_told_what_the_case_has() {
    type Mistake = fn(&Input) -> f64;
    let input = restored(SAVED).unwrap();
    let mistakes: [(Mistake, &str); 6] = [
        (|input| input.scalar("x"), "no operand `x`"),
        (|input| input.array("a")[0], "`a: f32[n]`, not f64"),
        (|input| input.scalar::<f32>("a").into(), "not a scalar"),
        (|input| input.number("a", 3), "no element 3"),
        (|input| input.number("out", 0), "no `out` among its inputs"),
        (|input| input.dim("m") as f64, "no dimension `m`"),
    ];
    for (mistake, message) in mistakes {
        let panic = catch_unwind(AssertUnwindSafe(|| mistake(&input))).unwrap_err();
        let text = panic.downcast_ref::<String>().unwrap();
        assert!(["blend", "total: f64", message].iter().all(|part| text.contains(part)), "{text}");
    }
}
