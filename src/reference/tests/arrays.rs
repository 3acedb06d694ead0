//! Products, reductions, sorts, windows and interpolation.

use std::cmp::Ordering;

use itertools::{Itertools, iproduct};

use super::machine::Machine;
use super::{Trial, assert_caught, case, family};
use crate::case::parse;
use crate::generate::Options;
use crate::input::{Input, Output};

pub fn run(input: &Input, output: &mut Output, machine: &mut Machine) {
    let dim = |name| input.dim(name);
    let results = match input.case().reference.as_deref().unwrap() {
        "dot" => return product(input, output, machine, [1, dim("n"), 1]),
        "matvec" => return product(input, output, machine, [dim("m"), dim("n"), 1]),
        "matmul" => return product(input, output, machine, ["m", "k", "n"].map(dim)),
        "sum" => return product(input, output, machine, [1, dim("n"), 1]),
        "sumaxis" => return product(input, output, machine, ["m", "k", "n"].map(dim)),
        name @ ("min" | "max" | "sort" | "argsort") => return order(input, output, machine, name),
        name @ ("conv2d" | "maxpool2d" | "avgpool2d") => windows(input, machine, name),
        "lerp" => each_position(input, machine, ["table", "t"], lerp),
        "bsearch" => each_position(input, machine, ["grid", "x"], bsearch),
        "axpy" => {
            let [alpha, x, y] = ["alpha", "x", "y"].map(|name| machine.load(input, name));
            x.iter().zip(y).map(|(&x, y)| machine.mul_add(alpha[0], x, y)).collect()
        }
        other => panic!("no implementation of {other}"),
    };
    results.into_iter().enumerate().for_each(|(index, it)| output.set_number("out", index, it));
}

/// A matrix product, or without `b` the sums along the middle axis.
fn product(input: &Input, output: &mut Output, machine: &mut Machine, [m, k, n]: [usize; 3]) {
    let has_b = input.case().operand("b").is_some();
    let (a, b) = (machine.load(input, "a"), has_b.then(|| machine.load(input, "b")));
    for (i, j) in iproduct!(0..m, 0..n) {
        let at = |l| if has_b { i * k + l } else { (i * k + l) * n + j };
        if output.element("out").is_float() {
            let sum =
                machine.dot((0..k).map(|l| [a[at(l)], b.as_ref().map_or(1.0, |b| b[l * n + j])]));
            output.set_number("out", i * n + j, sum);
            continue;
        }
        let factor = |l| if has_b { input.integer("b", l * n + j) } else { 1 };
        let terms = (0..k).map(|l| input.integer("a", at(l)).wrapping_mul(factor(l)));
        let sum = terms.fold(0, i128::wrapping_add);
        match machine.has("saturates") {
            true => output.set_number("out", i * n + j, sum as f64),
            false => output.set_bits("out", i * n + j, sum as u64),
        }
    }
}

fn order(input: &Input, output: &mut Output, machine: &mut Machine, name: &str) {
    let less = |machine: &mut Machine, i, j| match input.element("a").is_float() {
        true if machine.has("orders zeros") => {
            input.number("a", i).total_cmp(&input.number("a", j)) == Ordering::Less
        }
        true if machine.has("compares bits") => {
            (input.bits("a", i) as i32) < input.bits("a", j) as i32
        }
        true => machine.less(input.number("a", i), input.number("a", j)),
        false if machine.has("subtracts") => {
            ((input.integer("a", i) - input.integer("a", j)) as i32) < 0
        }
        false => input.integer("a", i) < input.integer("a", j),
    };
    let mut indices: Vec<usize> = Vec::new();
    for index in 0..input.len("a") {
        let place = indices.partition_point(|&other| match machine.has("unstable") {
            true => less(machine, other, index),
            false => !less(machine, index, other),
        });
        indices.insert(place, index);
    }
    if machine.has("swallows NaN") {
        let nan = indices.iter().position(|&index| input.number("a", index).is_nan());
        nan.into_iter().for_each(|place| indices[place] = 0);
    }
    if machine.has("starts finite") {
        let best = input.number("a", indices[if name == "min" { 0 } else { indices.len() - 1 }]);
        let limit =
            if input.element("a").is_float() { f32::MAX.into() } else { f64::from(i32::MAX) };
        return output.set_number(
            "out",
            0,
            if name == "min" { best.min(limit) } else { best.max(-limit) },
        );
    }
    let chosen = match name {
        "min" => &indices[..1],
        "max" => &indices[indices.len() - 1..],
        _ => &indices[..],
    };
    for (place, &index) in chosen.iter().enumerate() {
        match name {
            "argsort" => output.set_number("out", place, index as f64),
            _ if input.element("a").is_float() => {
                output.set_number("out", place, machine.flush(input.number("a", index)));
            }
            _ => output.set_bits("out", place, input.bits("a", index)),
        }
    }
}

fn windows(input: &Input, machine: &mut Machine, name: &str) -> Vec<f64> {
    let dim = |name: &str| input.case().dim(name).map_or(1, |index| input.dims()[index]);
    let [h, w, kh, kw, ci] = ["h", "w", "kh", "kw", "ci"].map(dim);
    let [sh, sw, ph, pw, dh, dw] = ["sh", "sw", "ph", "pw", "dh", "dw"].map(dim);
    let x = machine.load(input, "x");
    let filters = (name == "conv2d").then(|| ["weights", "bias"].map(|it| machine.load(input, it)));
    let places =
        iproduct!(0..dim("batch") * dim("planes"), 0..dim("co"), 0..dim("oh"), 0..dim("ow"));
    let results = places.map(|(image, filter, row, column)| {
        let dw = if machine.has("mixes up dilations") { dh } else { dw };
        let window = iproduct!(0..ci, 0..kh, 0..kw).map(|(channel, i, j)| {
            let y = (row * sh + i * dh).wrapping_sub(ph);
            let z = (column * sw + j * dw).wrapping_sub(pw);
            (y < h && z < w).then(|| x[((image * ci + channel) * h + y) * w + z])
        });
        let padded = window.clone().map(|value| value.unwrap_or(0.0));
        if let Some([weights, bias]) = &filters {
            let terms =
                padded.zip(&weights[filter * ci * kh * kw..]).map(|(x, &weight)| [x, weight]);
            return machine.dot(terms.chain([[bias[filter], 1.0]]));
        }
        if name == "avgpool2d" {
            let count =
                if machine.has("ignores padding") { window.flatten().count() } else { kh * kw };
            if machine.rng.one_in(2) {
                let share = machine.div(1.0, count as f64);
                return machine.dot(padded.map(|value| [value, share]));
            }
            let sum = machine.dot(padded.map(|value| [value, 1.0]));
            return machine.div(sum, count as f64);
        }
        let start = if machine.has("starts finite") { f32::MIN.into() } else { f64::NEG_INFINITY };
        let padding = machine.has("pads with zeros").then_some(0.0);
        let values = window.filter_map(|value| value.or(padding));
        values.fold(start, |best, value| if machine.less(best, value) { value } else { best })
    });
    results.collect()
}

fn each_position(
    input: &Input,
    machine: &mut Machine,
    operands: [&str; 2],
    function: fn(&[f64], f64, &mut Machine) -> f64,
) -> Vec<f64> {
    let [knots, positions] = operands.map(|name| machine.load(input, name));
    let results = positions.into_iter().map(|position| match position.is_nan() {
        true if machine.has("swallows NaN") => function(&knots, f64::NEG_INFINITY, machine),
        true => position,
        false => function(&knots, position, machine),
    });
    results.collect()
}

fn blend(a: f64, b: f64, fraction: f64, machine: &mut Machine) -> f64 {
    if machine.rng.one_in(2) {
        let step = machine.add(b, -a);
        return machine.mul_add(fraction, step, a);
    }
    let rest = machine.add(1.0, -fraction);
    machine.dot([[rest, a], [fraction, b]])
}

fn lerp(table: &[f64], t: f64, machine: &mut Machine) -> f64 {
    let last = table.len() - 1;
    let t = match t {
        _ if machine.has("converts first") && t >= 2147483648.0 => 0.0,
        _ if machine.has("extrapolates") && t > -1.0 && t < 0.0 => t,
        _ if machine.has("clamps early") => t.clamp(0.0, (last - 1) as f64),
        _ => t.clamp(0.0, last as f64),
    };
    let below = (t as usize).min(last - 1);
    blend(table[below], table[below + 1], t - below as f64, machine)
}

fn bsearch(grid: &[f64], x: f64, machine: &mut Machine) -> f64 {
    let last = grid.len() - 1;
    if machine.less(x, grid[0]) && !machine.has("extrapolates") {
        return 0.0;
    }
    if machine.less(grid[last], x) {
        return (last - usize::from(machine.has("clamps early"))) as f64;
    }
    let knot_ends_gap = machine.rng.one_in(2);
    let below = grid[1..last].partition_point(|&knot| match knot_ends_gap {
        true => machine.less(knot, x),
        false => !machine.less(x, knot),
    });
    let (offset, gap) = (machine.add(x, -grid[below]), machine.add(grid[below + 1], -grid[below]));
    let gap = if machine.has("pads the gap") { gap + 1e-12 } else { gap };
    let fraction = machine.div(offset, gap);
    blend(below as f64, below as f64 + 1.0, fraction, machine)
}

#[test]
fn correct_products_pass() {
    family("product").for_each(|case| Trial::new(case, run).assert_passes());
}

#[test]
fn correct_reductions_and_sorts_pass() {
    family("reduce").chain(family("sort")).for_each(|case| Trial::new(case, run).assert_passes());
}

#[test]
fn correct_windows_pass() {
    family("conv").for_each(|case| Trial::new(case, run).assert_passes());
}

#[test]
fn correct_interpolations_pass() {
    family("interp").for_each(|case| Trial::new(case, run).assert_passes());
}

#[test]
fn long_arrays_pass() {
    for name in ["dot_int_float", "sum_float", "lerp_float", "bsearch_float"] {
        let options = Options { size: Some(100_000..=100_000), ..Options::default() };
        Trial { options, inputs: 100, ..Trial::new(case(name), run) }.assert_passes();
    }
}

#[test]
fn other_element_types_pass() {
    let text = r#"
format: 1
cases:
  - name: dot_${A}_${B}_${R}
    variants:
      - {A: f64, B: f64, R: f64}
      - {A: i64, B: f64, R: f64}
      - {A: f32, B: f32, R: f32}
      - {A: i8, B: u8, R: i32}
      - {A: i16, B: i16, R: i8}
      - {A: u64, B: i64, R: u64}
    reference: dot
    sizes: {n: 0..70}
    inputs: {a: "${A}[n]", b: "${B}[n]"}
    outputs: {out: "${R}"}
    routine: out = dot_${A}_${B}_${R}(a, b, n)
  - name: axpy_${T}
    each: {T: [f32, f64]}
    reference: axpy
    sizes: {n: 0..20}
    inputs: {alpha: "${T}", x: "${T}[n]", y: "${T}[n]"}
    outputs: {out: "${T}[n]"}
    routine: axpy_${T}(alpha, x, y, out, n)
  - name: ${OP}_${T}
    each: {OP: [sort, argsort], T: [i8, u8, u16, u32, i64, u64]}
    reference: ${OP}
    sizes: {n: 0..20}
    inputs: {a: "${T}[n]"}
    outputs: {out: "${T}[n]"}
    routine: ${OP}_${T}(a, out, n)
  - name: ${OP}_${T}
    each: {OP: [min, max], T: [i16, u64, f64]}
    reference: ${OP}
    sizes: {n: 1..20}
    inputs: {a: "${T}[n]"}
    outputs: {out: "${T}"}
    routine: out = ${OP}_${T}(a, n)
"#;
    let cases = parse("own", text).unwrap();
    cases.iter().for_each(|case| Trial::new(case, run).assert_passes());
    for bug in ["loses 8 bits", "drops a term", "swallows NaN"] {
        Trial { bug, ..Trial::new(&cases[0], run) }.assert_fails();
    }
}

#[test]
fn wrong_sums_fail() {
    let products = ["dot_float_float", "matvec_int_float", "matmul_float_int", "conv2d"];
    let sums = ["sum_float", "sumaxis_float", "avgpool2d"];
    let cases = products.into_iter().chain(sums).collect_vec();
    assert_caught(&cases, run, &["loses 8 bits", "drops a term", "swallows NaN", "saturates"]);
    assert_caught(&["dot_int_float", "matmul_float_float"], run, &["skips zeros"]);
    assert_caught(&["dot_int_int", "matmul_int_int", "sum_int"], run, &["saturates"]);
}

#[test]
fn wrong_orders_fail() {
    assert_caught(&["argsort_int", "argsort_float"], run, &["unstable"]);
    assert_caught(&["argsort_float"], run, &["orders zeros", "swallows NaN"]);
    assert_caught(&["sort_float"], run, &["swallows NaN"]);
    assert_caught(&["min_float", "max_float", "sort_float"], run, &["compares bits"]);
    assert_caught(&["min_float", "max_float", "max_int"], run, &["starts finite"]);
    assert_caught(&["min_int", "max_int", "sort_int"], run, &["subtracts"]);
}

#[test]
fn wrong_windows_fail() {
    assert_caught(&["conv2d"], run, &["mixes up dilations"]);
    assert_caught(&["avgpool2d"], run, &["ignores padding"]);
    assert_caught(&["maxpool2d"], run, &["pads with zeros", "starts finite"]);
}

#[test]
fn wrong_interpolations_fail() {
    let cases = ["lerp_float", "lerp_floatarr", "bsearch_float", "bsearch_floatarr"];
    assert_caught(&cases, run, &["loses 8 bits", "swallows NaN", "clamps early", "extrapolates"]);
    assert_caught(&cases[..2], run, &["converts first"]);
    assert_caught(&cases[2..], run, &["pads the gap"]);
}
