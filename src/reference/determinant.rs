//! The reference for determinants.

use std::array::from_fn;
use std::ops::RangeInclusive;

use super::elimination::perturbation;
use super::inversion::Inversion;
use super::matrix::{LANES, Lanes, Matrices, Matrix, greatest, of_each_call};
use super::output;
use crate::input::Input;
use crate::judge::{Allowed, Expect, Format};

const F32: &Format = Format::F32;
/// Where products of pivots may lie. The margin is for implementations that find other pivots.
const PRODUCT_SCALES: RangeInclusive<f64> = 1e-33..=1e33;
/// A pivot below this share of its column may be nothing but rounding errors, as small as `NOISE`.
const CANCELLED: f64 = 1e-6;
const NOISE: f64 = 1e-13;

/// Whether each A is finite, and every product of some of its pivots stays well inside the normal range.
pub fn have_scaled_pivots(a: &Matrices, inversion: &Inversion) -> [bool; LANES] {
    let (mut least, mut most) = (Lanes::ONE, Lanes::ONE);
    for (j, pivot) in inversion.pivots.iter().map(|pivot| pivot.abs()).enumerate() {
        let scale = greatest(a.column(j).map(Lanes::abs));
        let noise = pivot.simd_eq(Lanes::ZERO).select(NOISE * scale, pivot.min(NOISE * scale));
        let smallest = pivot.simd_lt(CANCELLED * scale).select(noise, pivot);
        least *= scale.simd_eq(Lanes::ZERO).select(Lanes::ONE, smallest.min(Lanes::ONE));
        most *= pivot.max(scale).max(Lanes::ONE);
    }
    let [norm, least, most] = [a.norm(), least, most].map(Lanes::to_array);
    let is_scaled = |product| PRODUCT_SCALES.contains(&product);
    from_fn(|lane| norm[lane].is_finite() && is_scaled(least[lane]) && is_scaled(most[lane]))
}

pub fn det(input: &Input, expect: &mut Expect) {
    let (mut determinants, out) = (of_each_call(input, determinants), output(input));
    expect.each_call(|_, expect| match determinants.next().flatten() {
        Some(allowed) => expect.allow(out, 0, allowed),
        None => expect.outside_contract(),
    });
}

/// `None` for a matrix that is outside the contract.
fn determinants(a: &Matrices) -> [Option<Allowed>; LANES] {
    let (inversion, errors) = (Inversion::new(a), perturbation(a, a.n + 2));
    let length =
        |matrices: &Matrices, j| matrices.column(j).map(|it| it * it).sum::<Lanes>().sqrt();
    let hadamard: Lanes = (0..a.n).map(|j| length(a, j)).product();
    let widened: Lanes = (0..a.n).map(|j| length(a, j) + length(&errors, j)).product();
    let (is_valid, value) = (have_scaled_pivots(a, &inversion), inversion.determinant());
    let allowed = |lane: usize| {
        let [value, hadamard, widened] = [value, hadamard, widened].map(|it| it.as_array()[lane]);
        if hadamard == 0.0 {
            return Allowed::exact(0.0);
        }
        let relative =
            inversion.inverse(lane).and_then(|it| relative_change(&it, &errors.lane(lane)));
        let change =
            (widened - hadamard).min(relative.map_or(f64::INFINITY, |it| it * value.abs()));
        let bound = change + F32.gamma(a.n) * (value.abs() + change);
        // No matrix with these columns has a determinant beyond Hadamard's bound.
        if bound < hadamard { Allowed::near(value, bound) } else { Allowed::Unjudged }
    };
    from_fn(|lane| is_valid[lane].then(|| allowed(lane)))
}

/// A bound on |det(I + A⁻¹·ΔA) − 1|, unless ΔA may come close to making A singular.
fn relative_change(inverse: &Matrix, errors: &Matrix) -> Option<f64> {
    let weighted = |row: &[f64], weights: &mut dyn Iterator<Item = f64>| -> f64 {
        row.iter().zip(weights).map(|(entry, weight)| entry.abs() * weight).sum()
    };
    // Weighing each column by its size gives a norm that the scaling of columns leaves alone.
    let sizes: Vec<f64> = (0..errors.n).map(|j| errors.column(j).fold(0.0, f64::max)).collect();
    let row_sums: Vec<f64> = errors
        .rows()
        .map(|row| weighted(row, &mut sizes.iter().map(|size| size.recip())))
        .collect();
    let rows = || inverse.rows().enumerate();
    let sums = rows().map(|(i, row)| sizes[i] * weighted(row, &mut row_sums.iter().copied()));
    let norm = sums.fold(0.0, f64::max);
    let trace: f64 = rows().map(|(i, row)| weighted(row, &mut errors.column(i))).sum();
    (norm < 0.5).then(|| (trace + errors.n as f64 * norm * norm).exp_m1())
}
