//! Scalar operators and math-library functions.

use super::machine::Machine;
use super::{Trial, assert_caught, family};
use crate::input::{Input, Output};

pub fn run(input: &Input, output: &mut Output, machine: &mut Machine) {
    let name = input.case().reference.as_deref().unwrap();
    let is_binary = input.case().operand("b").is_some() && name != "copy";
    let operands = ["a", if is_binary { "b" } else { "a" }];
    if !operands.into_iter().chain(["out"]).any(|it| input.element(it).is_float()) {
        let [a, b] = operands.map(|it| input.scalar::<i32>(it));
        return output.array_mut("out")[0] = on_integers(name, a, b, machine);
    }
    let [a, b] = operands.map(|it| match input.number(it, 0) {
        x if machine.has("keeps excess precision") => x,
        x => machine.flush(f64::from(x as f32)),
    });
    let result = on_floats(name, a, b, machine);
    output.set_number("out", 0, machine.flush(result));
}

fn on_integers(name: &str, a: i32, b: i32, machine: &Machine) -> i32 {
    let rounds_up = || match machine.has("adjusts exact quotients") {
        true => (a % b != 0 || a.unsigned_abs() > 1000) && (a < 0) != (b < 0),
        false => a % b != 0 && (a < 0) != (b < 0) && !machine.has("truncates"),
    };
    match name {
        "add" => a.wrapping_add(b),
        "sub" => a.wrapping_sub(b),
        "mul" => a.wrapping_mul(b),
        "floordiv" => a / b - i32::from(rounds_up()),
        "mod" => a % b + if rounds_up() { b } else { 0 },
        "minimum" => a.min(b),
        "maximum" => a.max(b),
        "gt" if machine.has("subtracts") => (a.wrapping_sub(b) > 0).into(),
        "eq" if machine.has("compares as floats") => (a as f32 == b as f32).into(),
        "gt" => (a > b).into(),
        "ge" => (a >= b).into(),
        "eq" => (a == b).into(),
        "ne" => (a != b).into(),
        "bwand" => a & b,
        "bwor" => a | b,
        "bwxor" => a ^ b,
        "lshift" => a << b,
        "rshift" if machine.has("shifts zeros in") => (a as u32 >> b) as i32,
        "rshift" => a >> b,
        "neg" => a.wrapping_neg(),
        "abs" if machine.has("saturates") => a.saturating_abs(),
        "abs" => a.wrapping_abs(),
        "sign" => a.signum(),
        "copy" => a,
        other => panic!("no implementation of {other}"),
    }
}

fn on_floats(name: &str, a: f64, b: f64, machine: &mut Machine) -> f64 {
    let (x, y) = (a as f32, b as f32);
    let result = match name {
        _ if machine.has("keeps excess precision") => return in_excess(name, a, b),
        "add" => x + y,
        "sub" => x - y,
        "mul" => x * y,
        "div" if machine.has("uses the reciprocal") => x * (1.0 / y),
        "div" => x / y,
        "floordiv" if machine.has("floors through int") => (x / y).floor() as i32 as f32,
        "floordiv" if machine.has("truncates") => (x / y).trunc(),
        "floordiv" => machine.flush((x / y).into()).floor() as f32,
        "minimum" | "maximum" if machine.less(a, b) == (name == "minimum") => x,
        "minimum" | "maximum" => y,
        "ge" if machine.has("negates less") => (!machine.less(a, b)).into(),
        "gt" => (x > y).into(),
        "ge" => (x >= y).into(),
        "eq" => (x == y).into(),
        "ne" => (x != y).into(),
        "neg" if machine.has("subtracts") => 0.0 - x,
        "neg" => -x,
        "abs" if machine.has("keeps minus zero") && x == 0.0 => x,
        "abs" => x.abs(),
        "sign" => f32::from(x > 0.0) - f32::from(x < 0.0),
        "copy" => x,
        "sqrt" => x.sqrt(),
        _ => library(name, x, y, machine),
    };
    result.into()
}

/// As x87 computes: nothing is rounded to `f32` before the result is stored.
fn in_excess(name: &str, a: f64, b: f64) -> f64 {
    match name {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "div" => a / b,
        "floordiv" => (a / b).floor(),
        "gt" => (a > b).into(),
        "ge" => (a >= b).into(),
        "eq" => (a == b).into(),
        "ne" => (a != b).into(),
        other => panic!("no implementation of {other}"),
    }
}

fn library(name: &str, x: f32, y: f32, machine: &Machine) -> f32 {
    let result = match name {
        "sin" if machine.has("reduces in f32") => libm::sinf(x % std::f32::consts::TAU),
        "pow" if machine.has("goes through log") && x > 0.0 => libm::expf(y * libm::logf(x)),
        "exp" => libm::expf(x),
        "log" => libm::logf(x),
        "sin" => libm::sinf(x),
        "cos" => libm::cosf(x),
        "tan" => libm::tanf(x),
        "asin" => libm::asinf(x),
        "acos" => libm::acosf(x),
        "atan" => libm::atanf(x),
        "pow" => x.powf(y),
        "atan2" => libm::atan2f(x, y),
        other => panic!("no implementation of {other}"),
    };
    match result {
        0.0 if machine.has("loses the sign of zero") => 0.0,
        _ if machine.has("is 2 ulps further") && result.is_normal() && result.abs() != 1.0 => {
            result.next_up().next_up()
        }
        _ => result,
    }
}

#[test]
fn correct_operators_pass() {
    let cases = family("scalar").chain(family("move")).chain(family("libm"));
    cases.for_each(|case| Trial::new(case, run).assert_passes());
}

#[test]
fn excess_precision_fails() {
    let names = ["add", "sub", "mul", "div", "floordiv", "gt", "ge", "eq", "ne"];
    let mixed = names.map(|name| [format!("{name}_int_float"), format!("{name}_float_int")]);
    let mut cases: Vec<&str> = mixed.iter().flatten().map(String::as_str).collect();
    cases.extend(["div_int_int", "floordiv_float_float"]);
    assert_caught(&cases, run, &["keeps excess precision"]);
}

#[test]
fn wrong_operators_fail() {
    assert_caught(
        &["mod_int_int", "floordiv_int_int"],
        run,
        &["truncates", "adjusts exact quotients"],
    );
    assert_caught(&["floordiv_float_float"], run, &["truncates", "floors through int"]);
    assert_caught(&["div_float_float", "div_int_int"], run, &["uses the reciprocal"]);
    assert_caught(&["gt_int_int", "neg_float"], run, &["subtracts"]);
    assert_caught(&["eq_int_int"], run, &["compares as floats"]);
    assert_caught(&["ge_float_float", "ge_int_float"], run, &["negates less"]);
    assert_caught(&["rshift_int_int"], run, &["shifts zeros in"]);
    assert_caught(&["abs_int"], run, &["saturates"]);
    assert_caught(&["abs_float"], run, &["keeps minus zero"]);
}

#[test]
fn wrong_library_functions_fail() {
    let cases = ["exp_float", "log_int", "asin_float", "pow_float_float", "atan2_int_float"];
    assert_caught(&cases, run, &["is 2 ulps further"]);
    assert_caught(&["sin_float", "atan2_float_float"], run, &["loses the sign of zero"]);
    assert_caught(&["sin_float"], run, &["reduces in f32"]);
    assert_caught(&["pow_float_float"], run, &["goes through log"]);
}
