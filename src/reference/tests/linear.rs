//! Linear systems and determinants.

use std::array::from_fn;

use super::machine::Machine;
use super::{Trial, assert_caught, case, family};
use crate::generate::{Options, Rng};
use crate::input::{Input, Output};
use crate::reference::elimination::perturbation;
use crate::reference::inversion::Inversion;
use crate::reference::matrix::{Matrices, side_by_side};

/// Computes each entry of L and U as one sum, so that the machine chooses the order of the updates.
pub fn run(input: &Input, output: &mut Output, machine: &mut Machine) {
    let n = input.dim("n");
    let mut lu: Vec<Vec<f64>> = machine.load(input, "a").chunks(n).map(<[f64]>::to_vec).collect();
    let (mut rows, mut sign) = ((0..n).collect::<Vec<_>>(), 1.0);
    let reduced = |machine: &mut Machine, lu: &[Vec<f64>], i: usize, j: usize, steps: usize| {
        machine.dot((0..steps).map(|k| [-lu[i][k], lu[k][j]]).chain([[lu[i][j], 1.0]]))
    };
    for k in 0..n {
        (k..n).for_each(|i| lu[i][k] = reduced(machine, &lu, i, k, k));
        let pivot = pivot(&lu, k, machine);
        lu.swap(k, pivot);
        rows.swap(k, pivot);
        if pivot != k && !machine.has("loses the sign") {
            sign = -sign;
        }
        if lu[k][k] == 0.0 && !machine.has("divides by zero") {
            return output.set_number("out", 0, 0.0);
        }
        for other in k + 1..n {
            lu[other][k] = machine.div(lu[other][k], lu[k][k]);
            lu[k][other] = reduced(machine, &lu, k, other, k);
        }
    }
    if input.case().operand("b").is_none() {
        let mut pivots: Vec<f64> = (0..n).map(|k| lu[k][k]).collect();
        machine.rng.shuffle(&mut pivots);
        let product = pivots.into_iter().fold(sign, |product, pivot| machine.mul(product, pivot));
        return output.set_number("out", 0, product);
    }
    let (b, r) = (machine.load(input, "b"), input.dim("r"));
    for j in 0..r {
        let mut x: Vec<f64> = rows.iter().map(|row| b[row * r + j]).collect();
        for i in 0..n {
            x[i] = machine.dot((0..i).map(|k| [-lu[i][k], x[k]]).chain([[x[i], 1.0]]));
        }
        for i in (0..n).rev() {
            let rest = machine.dot((i + 1..n).map(|k| [-lu[i][k], x[k]]).chain([[x[i], 1.0]]));
            x[i] = machine.div(rest, lu[i][i]);
            output.set_number("out", i * r + j, x[i]);
        }
    }
}

fn pivot(lu: &[Vec<f64>], k: usize, machine: &mut Machine) -> usize {
    let signed = machine.has("ignores magnitudes");
    let size = |row: &usize| if signed { lu[*row][k] } else { lu[*row][k].abs() };
    let keeps_diagonal = machine.has("never pivots")
        || machine.has("pivots only on zero") && lu[k][k] != 0.0
        || machine.has("pivots only once") && k > 0;
    let end = if machine.has("skips the last row") { lu.len() - 1 } else { lu.len() };
    let mut rows: Vec<usize> = (k..if keeps_diagonal { k } else { end }).collect();
    // Any row may win a tie.
    machine.rng.shuffle(&mut rows);
    rows.into_iter().max_by(|x, y| size(x).total_cmp(&size(y))).unwrap_or(k)
}

const PIVOTING_BUGS: [&str; 5] = [
    "never pivots",
    "pivots only on zero",
    "pivots only once",
    "skips the last row",
    "ignores magnitudes",
];

#[test]
fn correct_eliminations_pass() {
    family("solve").for_each(|case| Trial::new(case, run).assert_passes());
}

#[test]
fn wrong_eliminations_fail() {
    assert_caught(&["solve_float", "det_float"], run, &PIVOTING_BUGS);
    assert_caught(&["solve_float", "det_float"], run, &["loses 8 bits"]);
    assert_caught(&["det_float"], run, &["loses the sign", "divides by zero"]);
}

#[test]
fn large_matrices_are_still_judged() {
    let large = |name, bug| {
        let options = Options { size: Some(40..=40), ..Options::default() };
        Trial { options, inputs: 25, bug, ..Trial::new(case(name), run) }
    };
    for name in ["solve_float", "det_float"] {
        large(name, "").assert_passes();
        large(name, "pivots only on zero").assert_fails();
        large(name, "drops a term").assert_fails();
    }
    large("det_float", "loses the sign").assert_fails();
}

#[test]
fn each_matrix_of_a_group_gets_its_own_inverse_and_bound() {
    let mut rng = Rng::new(1);
    for n in (1..=7).cycle().take(140) {
        let mut entry =
            |ties| if ties { rng.integer(-1..=1) as f32 } else { rng.uniform(-2.0, 2.0) as f32 };
        let all: Vec<Vec<f32>> =
            (0..6).map(|it| (0..n * n).map(|_| entry(it % 2 == 0)).collect()).collect();
        let work = |a: &Matrices| {
            let (inversion, errors) = (Inversion::new(a), perturbation(a, 1));
            let determinants = inversion.determinant().to_array();
            from_fn(|lane| (determinants[lane], errors.lane(lane).entries, inversion.inverse(lane)))
        };
        let together = side_by_side(n, all.len(), |it| &all[it], work);
        for (a, (determinant, errors, inverse)) in all.iter().zip(together) {
            let alone = side_by_side(n, 1, |_| a, work).next().unwrap();
            assert_eq!((determinant, errors), (alone.0, alone.1));
            let Some(inverse) = inverse.filter(|_| determinant.abs() > 1e-3) else { continue };
            for (i, j) in itertools::iproduct!(0..n, 0..n) {
                let product: f64 = (0..n).map(|k| f64::from(a[i * n + k]) * inverse[k][j]).sum();
                assert!((product - f64::from(i == j)).abs() < 1e-9, "{a:?}");
            }
        }
    }
}
