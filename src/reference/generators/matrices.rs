//! Matrices for linear systems and determinants.
//!
//! A bound that holds however pivots tie grows quickly with the size. So ties are for small
//! matrices, and large ones are dominant with shuffled rows: each of their pivots is a clear winner.

use std::ops::Range;

use super::{floats_of, power_of_two};
use crate::generate::{Class, Rng};
use crate::input::Input;
use crate::reference::determinant::have_scaled_pivots;
use crate::reference::inversion::Inversion;
use crate::reference::matrix::{Few, LANES, Matrices, Matrix, side_by_side};
use crate::reference::solve::are_solvable;
use crate::reference::{of_call, operand, shape};

const MAX_TIED: usize = 10;
const MAX_DENSE: usize = 16;
/// Draws that miss the contract before a plain dominant matrix takes their place.
const ATTEMPTS: usize = 8;
/// The share of a dominant entry that the rest of its column adds up to, at most.
const OFF_DIAGONAL: f64 = 0.7;

pub fn solve(input: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
    let [n, r] = shape(input, operand(input, "b"));
    let [a, b] = floats_of(input, ["a", "b"], calls.clone());
    let scale = |rng: &mut Rng| if class == Class::Wide { power_of_two(30, rng) } else { 1.0 };
    let scales: Vec<_> = calls.clone().map(|_| [scale(rng), 1.0]).collect();
    fill(a, n, class, &scales, rng, are_solvable);
    for call in 0..calls.len() {
        for j in 0..r {
            let scale = scale(rng);
            for i in 0..n {
                b[(call * n + i) * r + j] = (scale * draw(class, rng)) as f32;
            }
        }
    }
}

pub fn det(input: &mut Input, calls: Range<usize>, class: Class, rng: &mut Rng) {
    let [n, _] = shape(input, operand(input, "a"));
    let [a] = floats_of(input, ["a"], calls.clone());
    let scales = calls.map(|_| match class {
        // One tiny column gives a tiny pivot that is no rounding error.
        Class::Wide if rng.one_in(2) => [1.0, 1e-10 * power_of_two(10, rng)],
        Class::Wide => [power_of_two(60 / n.max(1), rng), 1.0],
        _ => [1.0; 2],
    });
    fill(a, n, class, &scales.collect::<Vec<_>>(), rng, |a| {
        have_scaled_pivots(a, &Inversion::new(a))
    });
}

/// Each call's first scale is for its whole matrix, and its second for one of the columns.
fn fill(
    entries: &mut [f32],
    n: usize,
    class: Class,
    scales: &[[f64; 2]],
    rng: &mut Rng,
    valid: fn(&Matrices) -> [bool; LANES],
) {
    let store = |entries: &mut [f32], call: usize, a: &Matrix, scale: f64| {
        let entries = entries[call * n * n..].iter_mut().zip(&a.entries);
        entries.for_each(|(to, from)| *to = (from * scale) as f32);
    };
    let mut wanted: Vec<usize> = (0..scales.len()).collect();
    for _ in 0..ATTEMPTS {
        for &call in &wanted {
            let (mut a, [scale, column_scale]) = (matrix(n, class, rng), scales[call]);
            let column = rng.below(n);
            (0..n).for_each(|row| a[row][column] *= column_scale);
            store(entries, call, &a, scale);
        }
        if n > MAX_DENSE {
            return;
        }
        let valid = side_by_side(n, wanted.len(), |it| of_call(entries, wanted[it], n * n), valid);
        wanted =
            valid.zip(&wanted).filter(|(is_valid, _)| !is_valid).map(|(_, &call)| call).collect();
    }
    for call in wanted {
        store(entries, call, &dominant(&pivot_rows(n, rng), rng), 1.0);
    }
}

#[inline(always)]
fn draw(class: Class, rng: &mut Rng) -> f64 {
    match class {
        Class::Exact | Class::Singular => rng.integer(-5..=5) as f64,
        Class::Ties => rng.pick(&[-1.0, -1.0, 0.0, 0.5, 1.0, 1.0]),
        Class::SameSign => -rng.uniform(0.1, 2.0),
        _ => rng.uniform(-2.0, 2.0),
    }
}

#[inline(always)]
fn matrix(n: usize, class: Class, rng: &mut Rng) -> Matrix {
    let rows = pivot_rows(n, rng);
    let ties = matches!(class, Class::Exact | Class::Ties | Class::Singular);
    let mut a = match n <= if ties { MAX_TIED } else { MAX_DENSE } {
        true => Matrix::from_fn(n, |_| draw(class, rng)),
        false => dominant(&rows, rng),
    };
    match class {
        Class::ZeroPivot | Class::TinyPivot => {
            let tiny = if class == Class::ZeroPivot { 0.0 } else { 1e-6 * power_of_two(12, rng) };
            for i in 0..n {
                for (j, entry) in a[i].iter_mut().enumerate() {
                    let shrinks = (i != rows[j]) & ((i + j == 0) | rng.one_in(2));
                    *entry *= [1.0, tiny][usize::from(shrinks)];
                }
            }
        }
        Class::Permutation => {
            a.entries.fill(0.0);
            (0..n).for_each(|j| a[rows[j]][j] = if rng.one_in(4) { -1.0 } else { 1.0 });
        }
        Class::Wide => {
            let scales: Few<f64> = (0..n).map(|_| power_of_two(24 / (n + 4), rng)).collect();
            a.entries.iter_mut().zip(scales.iter().cycle()).for_each(|(entry, by)| *entry *= by);
        }
        Class::Singular if n > 0 => make_singular(&mut a, rng),
        _ => {}
    }
    a
}

/// For each column, a row of its own. The first column's is not the first row, if there is another.
fn pivot_rows(n: usize, rng: &mut Rng) -> Few<usize> {
    let mut rows: Few<usize> = (0..n).collect();
    rng.shuffle(&mut rows);
    if n > 1 && rows[0] == 0 {
        rows.swap(0, 1 + rng.below(n - 1));
    }
    rows
}

/// Each column has one entry near ±1, in the given row, that outweighs all its others together.
fn dominant(rows: &[usize], rng: &mut Rng) -> Matrix {
    let n = rows.len();
    // Half of the weight is spread thinly, and half is in one entry so that each update counts.
    let thin = OFF_DIAGONAL / 2.0 / n as f64;
    let mut a = Matrix::from_fn(n, |_| rng.uniform(-thin, thin));
    let spread = (8.0 / n as f64).min(0.2);
    for (j, &row) in rows.iter().enumerate() {
        a[rng.below(n)][j] = rng.uniform(-OFF_DIAGONAL, OFF_DIAGONAL) / 2.0;
        a[row][j] = rng.sign() * rng.uniform(1.0 - spread, 1.0 + spread);
    }
    a
}

/// Makes a column or a row zero, or a multiple of another.
fn make_singular(a: &mut Matrix, rng: &mut Rng) {
    let n = a.n;
    let factor = if n == 1 { 0.0 } else { rng.pick(&[0.0, 1.0, -1.0, 2.0]) };
    // In a large matrix, only the last pivot may be left to rounding errors.
    let small = n <= MAX_TIED;
    let to = if small || factor == 0.0 { rng.below(n) } else { n - 1 };
    let from = (to + 1 + rng.below(n - 1)) % n;
    if small && rng.one_in(2) {
        (0..n).for_each(|j| a[to][j] = factor * a[from][j]);
    } else {
        (0..n).for_each(|i| a[i][to] = factor * a[i][from]);
    }
}
