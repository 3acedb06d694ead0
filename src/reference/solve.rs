//! The reference for linear systems.

use std::array::from_fn;
use std::ops::RangeInclusive;

use super::elimination::perturbation;
use super::inversion::Inversion;
use super::matrix::{INFINITY, LANES, Lanes, Matrices, Room, of_each_call, unrolled, vector_norm};
use super::{of_call, operand, output, shape};
use crate::input::{Input, Output};
use crate::judge::{Allowed, Expect, Format};

const F32: &Format = Format::F32;
/// The largest κ·n·u of a system in the contract.
const MAX_CONDITION: f64 = 1.0 / 64.0;
/// The norms of A, b and x within which nothing that matters overflows or underflows.
const SYSTEM_SCALES: RangeInclusive<f64> = 1e-24..=1e24;

/// Whether each A is finite, well scaled and far from singular.
pub fn are_solvable(a: &Matrices) -> [bool; LANES] {
    let norm = a.norm();
    let condition = norm * Inversion::new(a).norm() * a.n as f64 * F32.unit_roundoff;
    let [norm, condition] = [norm, condition].map(Lanes::to_array);
    from_fn(|lane| SYSTEM_SCALES.contains(&norm[lane]) & (condition[lane] <= MAX_CONDITION))
}

pub fn solve(input: &Input, expect: &mut Expect) {
    let operands @ [_, b, out] = [operand(input, "a"), operand(input, "b"), output(input)];
    let (b, shape @ [n, r]) = (input.array::<f32>(b), shape(input, out));
    let mut systems = of_each_call(input, |a| {
        let (solvable, norm) = (are_solvable(a), a.norm());
        let tolerance = perturbation(a, 3 * n + 4).norm() / norm;
        from_fn(|lane| {
            let [norm, tolerance] = [norm.as_array()[lane], tolerance.as_array()[lane]];
            solvable[lane].then_some(System { operands, shape, norm, tolerance })
        })
    });
    expect.each_call(|call, expect| {
        match systems.next().flatten().filter(|it| it.takes(of_call(b, call, n * r))) {
            Some(system) if system.tolerance < 1.0 => {
                expect.satisfies(out, move |input, output| system.judge(input, output))
            }
            Some(_) => expect.allow_each(out, |_| Allowed::Unjudged),
            None => expect.outside_contract(),
        }
    });
}

/// A·x = b, with a solvable A.
struct System {
    /// A, b and x.
    operands: [usize; 3],
    /// Of b and x.
    shape: [usize; 2],
    /// Of A.
    norm: f64,
    /// The bound on the backward error.
    tolerance: f64,
}

impl System {
    /// One row of b or x, in the columns from `first` on. The last column fills the lanes.
    #[inline(always)]
    fn row(&self, entries: &[f32], row: usize, first: usize) -> Lanes {
        let [_, r] = self.shape;
        Lanes::new(from_fn(|lane| entries[row * r + (first + lane).min(r - 1)].into()))
    }

    /// Whether b is finite and well scaled.
    fn takes(&self, b: &[f32]) -> bool {
        let [n, r] = self.shape;
        let is_scaled = |size: f64| SYSTEM_SCALES.contains(&size);
        (0..r).step_by(LANES).all(|first| {
            let sizes = vector_norm((0..n).map(|i| self.row(b, i, first))).to_array();
            sizes.iter().all(|&size| size == 0.0 || is_scaled(size) && is_scaled(size / self.norm))
        })
    }

    fn judge(&self, input: &Input, output: &Output) -> Result<f64, String> {
        let Self { operands: [a, b, x], shape: [n, r], tolerance, .. } = *self;
        let (system, mut worst) = ([input.array(a), input.array(b), output.array(x)], 0.0);
        for first in (0..r).step_by(LANES) {
            let errors = unrolled(
                n,
                #[inline(always)]
                |n| self.backward_errors(n, system, first),
            );
            for (column, error) in (first..).zip(errors.to_array()) {
                if error > tolerance {
                    return Err(describe(input, output, column, error, tolerance));
                }
                worst = error.max(worst);
            }
        }
        Ok(worst / tolerance)
    }

    /// For some columns of x, the least ‖ΔA‖/‖A‖ for which each solves (A + ΔA)·x = b. Never NaN.
    #[inline(always)]
    fn backward_errors(&self, n: usize, [a, b, x]: [&[f32]; 3], first: usize) -> Lanes {
        let mut room = Room::<_, 4>::new();
        let solution = room.take(n);
        solution.iter_mut().enumerate().for_each(|(i, to)| *to = self.row(x, i, first));
        let residual = vector_norm((0..n).map(|i| {
            let terms = a[i * n..][..n].iter().zip(&*solution);
            self.row(b, i, first) - terms.fold(Lanes::ZERO, |sum, (&a, &x)| sum + f64::from(a) * x)
        }));
        let size = vector_norm(solution.iter().copied());
        let error = (residual / (self.norm * size)) & residual.simd_gt(Lanes::ZERO);
        size.is_finite().select(error, INFINITY)
    }
}

fn describe(input: &Input, output: &Output, j: usize, error: f64, bound: f64) -> String {
    let out = super::output(input);
    let [n, r] = shape(input, out);
    let mut inverses = of_each_call(input, |a| from_fn(|lane| Inversion::new(a).inverse(lane)));
    let inverse = inverses.next().flatten().expect("the system is solvable");
    let solution =
        |i: usize| -> f64 { (0..n).map(|k| inverse[i][k] * input.number("b", k * r + j)).sum() };
    let distance = |i: &usize| (output.number(out, i * r + j) - solution(*i)).abs();
    let i = (0..n).max_by(|x, y| distance(x).total_cmp(&distance(y))).unwrap_or(0);
    let show = |value: f32| crate::input::show(F32.element, &value.to_ne_bytes());
    format!(
        "{}[{i}, {j}] is {}, expected about {}; \
         its column has a backward error of {error:.2e}, past the bound of {bound:.2e}",
        input.case().operands[out].name,
        show(output.array(out)[i * r + j]),
        show(solution(i) as f32),
    )
}
