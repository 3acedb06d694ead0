//! References for linear systems and determinants.

use std::ops::RangeInclusive;

use super::elimination::perturbation;
use super::matrix::{Inversion, Matrix, largest, unrolled};
use super::{of_call, operand, output, shape};
use crate::input::{Input, Output};
use crate::judge::{Allowed, Expect, Format};

const F32: &Format = Format::F32;
/// The largest κ·n·u of a system in the contract.
const MAX_CONDITION: f64 = 1.0 / 64.0;
/// The norms of A, b and x within which nothing that matters overflows or underflows.
const SYSTEM_SCALES: RangeInclusive<f64> = 1e-24..=1e24;
/// The same for products of pivots. The margin is for implementations that find other pivots.
const PRODUCT_SCALES: RangeInclusive<f64> = 1e-33..=1e33;
/// A pivot below this share of its column may be nothing but rounding errors, as small as `NOISE`.
const CANCELLED: f64 = 1e-6;
const NOISE: f64 = 1e-13;

/// The matrix `a` of one call.
fn matrix(input: &Input, call: usize) -> Matrix {
    let a = operand(input, "a");
    let [n, _] = shape(input, a);
    Matrix::new(n, of_call(input.array(a), call, n * n))
}

/// The entries of one column of a matrix of this shape.
#[inline(always)]
fn column(entries: &[f32], column: usize, [rows, width]: [usize; 2]) -> impl Iterator<Item = f64> {
    (0..rows).map(move |row| entries[row * width + column].into())
}

/// Whether A is finite, well scaled and far from singular.
pub fn is_solvable(a: &Matrix) -> bool {
    let norm = a.norm();
    let conditioned =
        |inverse_norm: f64| norm * inverse_norm * a.n as f64 * F32.unit_roundoff <= MAX_CONDITION;
    a.entries.iter().all(|entry| entry.is_finite())
        && SYSTEM_SCALES.contains(&norm)
        && a.inverse_norm().is_some_and(conditioned)
}

pub fn solve(input: &Input, expect: &mut Expect) {
    let (b, out) = (input.array::<f32>("b"), output(input));
    let [n, r] = shape(input, out);
    expect.each_call(|call, expect| {
        solve_one(&matrix(input, call), of_call(b, call, n * r), r, out, expect)
    });
}

/// `b` has `r` columns.
fn solve_one(a: &Matrix, b: &[f32], r: usize, out: usize, expect: &mut Expect) {
    let (n, norm) = (a.n, a.norm());
    let scaled = |b: f64| b == 0.0 || [b, b / norm].iter().all(|it| SYSTEM_SCALES.contains(it));
    let valid = b.iter().all(|entry| entry.is_finite())
        && (0..r).all(|j| scaled(largest(column(b, j, [n, r]))))
        && is_solvable(a);
    if !valid {
        return expect.outside_contract();
    }
    let tolerance = perturbation(a, 3 * n + 4).norm() / norm;
    if tolerance >= 1.0 {
        return expect.allow_each(out, |_| Allowed::Unjudged);
    }
    expect.satisfies(out, move |input, output| {
        let system = [input.array("a"), input.array("b"), output.array(out)];
        (0..r).try_fold(0.0, |worst: f64, j| {
            let error = unrolled(
                n,
                #[inline(always)]
                |n| backward_error(system, norm, j, [n, r]),
            );
            if error <= tolerance {
                return Ok(worst.max(error / tolerance));
            }
            Err(describe(&matrix(input, 0), input, output, j, error, tolerance))
        })
    });
}

/// The least ‖ΔA‖/‖A‖ for which column j of the output solves (A + ΔA)·x = b.
#[inline(always)]
fn backward_error([a, b, x]: [&[f32]; 3], norm: f64, j: usize, shape @ [n, _]: [usize; 2]) -> f64 {
    if !column(x, j, shape).all(f64::is_finite) {
        return f64::INFINITY;
    }
    let mut residual = 0.0;
    for (row, wanted) in column(b, j, shape).enumerate() {
        let mut product = 0.0;
        for (&a, x) in a[row * n..][..n].iter().zip(column(x, j, shape)) {
            product += f64::from(a) * x;
        }
        residual = largest([residual, wanted - product]);
    }
    if residual == 0.0 { 0.0 } else { residual / (norm * largest(column(x, j, shape))) }
}

fn describe(
    a: &Matrix,
    input: &Input,
    output: &Output,
    j: usize,
    error: f64,
    bound: f64,
) -> String {
    let out = super::output(input);
    let [_, r] = shape(input, out);
    let inverse = a.invert().inverse.expect("the system is solvable");
    let solution = |i: usize| -> f64 {
        inverse[i].iter().zip(column(input.array("b"), j, [a.n, r])).map(|(x, y)| x * y).sum()
    };
    let distance = |i: &usize| (output.number(out, i * r + j) - solution(*i)).abs();
    let i = (0..a.n).max_by(|x, y| distance(x).total_cmp(&distance(y))).unwrap_or(0);
    let show = |value: f32| crate::input::show(F32.element, &value.to_ne_bytes());
    format!(
        "{}[{i}, {j}] is {}, expected about {}; \
         its column has a backward error of {error:.2e}, past the bound of {bound:.2e}",
        input.case().operands[out].name,
        show(output.array(out)[i * r + j]),
        show(solution(i) as f32),
    )
}

/// Whether every product of some of the pivots stays well inside the normal range.
pub fn has_scaled_pivots(a: &Matrix, inversion: &Inversion) -> bool {
    let (mut least, mut greatest) = (1.0, 1.0);
    for (j, pivot) in inversion.pivots.iter().map(|pivot| pivot.abs()).enumerate() {
        let scale = largest(a.column(j));
        let smallest = match pivot {
            _ if scale == 0.0 => 1.0,
            0.0 => NOISE * scale,
            _ if pivot < CANCELLED * scale => pivot.min(NOISE * scale),
            _ => pivot,
        };
        least *= smallest.min(1.0);
        greatest *= pivot.max(scale).max(1.0);
    }
    a.entries.iter().all(|entry| entry.is_finite())
        && [least, greatest].iter().all(|product| PRODUCT_SCALES.contains(product))
}

pub fn det(input: &Input, expect: &mut Expect) {
    expect.each_call(|call, expect| det_one(matrix(input, call), output(input), expect));
}

fn det_one(a: Matrix, out: usize, expect: &mut Expect) {
    let inversion = a.invert();
    if !has_scaled_pivots(&a, &inversion) {
        return expect.outside_contract();
    }
    let length = |matrix: &Matrix, j| matrix.column(j).map(|it| it * it).sum::<f64>().sqrt();
    let hadamard: f64 = (0..a.n).map(|j| length(&a, j)).product();
    if hadamard == 0.0 {
        return expect.exactly(out, 0, 0.0);
    }
    let (errors, value) = (perturbation(&a, a.n + 2), inversion.determinant);
    let widened: f64 = (0..a.n).map(|j| length(&a, j) + length(&errors, j)).product();
    let relative = inversion.inverse.and_then(|inverse| relative_change(&inverse, &errors));
    let change = (widened - hadamard).min(relative.map_or(f64::INFINITY, |it| it * value.abs()));
    let bound = change + F32.gamma(a.n) * (value.abs() + change);
    // No matrix with these columns has a determinant beyond Hadamard's bound.
    if bound < hadamard { expect.within(out, 0, value, bound) } else { expect.unjudged(out, 0) }
}

/// A bound on |det(I + A⁻¹·ΔA) − 1|, unless ΔA may come close to making A singular.
fn relative_change(inverse: &Matrix, errors: &Matrix) -> Option<f64> {
    let weighted = |row: &[f64], weights: &mut dyn Iterator<Item = f64>| -> f64 {
        row.iter().zip(weights).map(|(entry, weight)| entry.abs() * weight).sum()
    };
    // Weighing each column by its size gives a norm that the scaling of columns leaves alone.
    let sizes: Vec<f64> = (0..errors.n).map(|j| largest(errors.column(j))).collect();
    let row_sums: Vec<f64> = errors
        .rows()
        .map(|row| weighted(row, &mut sizes.iter().map(|size| size.recip())))
        .collect();
    let rows = || inverse.rows().enumerate();
    let norm =
        largest(rows().map(|(i, row)| sizes[i] * weighted(row, &mut row_sums.iter().copied())));
    let trace: f64 = rows().map(|(i, row)| weighted(row, &mut errors.column(i))).sum();
    (norm < 0.5).then(|| (trace + errors.n as f64 * norm * norm).exp_m1())
}
