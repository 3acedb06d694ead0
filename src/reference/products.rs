//! References whose every output is a sum of elements or of products.

use super::summation::{Factor, Factors, Summation, with_factor};
use super::{operand, output, shape};
use crate::input::Input;
use crate::judge::Statements;

pub fn dot(input: &Input, to: &mut impl Statements) {
    with_factor!(product(input, to, [input.len("a"), 1]));
}

pub fn matvec(input: &Input, to: &mut impl Statements) {
    with_factor!(product(input, to, [input.len("b"), 1]));
}

pub fn matmul(input: &Input, to: &mut impl Statements) {
    with_factor!(product(input, to, shape(input, operand(input, "b"))));
}

pub fn sum(input: &Input, to: &mut impl Statements) {
    with_factor!(sums(input, to, [input.len("a"), 1]));
}

pub fn sumaxis(input: &Input, to: &mut impl Statements) {
    let [_, k, n] = shape(input, operand(input, "a"));
    with_factor!(sums(input, to, [k, n]));
}

pub fn scale(input: &Input, to: &mut impl Statements) {
    with_factor!(scaled(input, to, None));
}

pub fn axpy(input: &Input, to: &mut impl Statements) {
    with_factor!(scaled(input, to, Some(operand(input, "y"))));
}

/// Rows of length k times a k×n matrix.
#[inline]
fn product<F: Factor>(input: &Input, to: &mut impl Statements, [k, n]: [usize; 2]) {
    let (summation, out) = (Summation::of_products(input, to), output(input));
    let operands = ["a", "b"].map(|name| Factors::<F>::new(input, operand(input, name)));
    let (rows, mut spare) = (input.len(out) / n.max(1), Vec::new());
    let mut allow = to.in_order(out);
    for call in 0..input.calls() {
        let mut summation = summation;
        let (a, b) = (summation.factors(&operands[0], call), summation.factors(&operands[1], call));
        let columns = transposed(b, k, n, &mut spare);
        for i in 0..rows {
            for j in 0..n {
                allow(summation.dot(&a[i * k..][..k], &columns[j * k..][..k]));
            }
        }
    }
}

/// The column sums of a stack of k×n matrices.
fn sums<F: Factor>(input: &Input, to: &mut impl Statements, [k, n]: [usize; 2]) {
    let (summation, out) = (Summation::of_elements(input, to), output(input));
    let a = Factors::<F>::new(input, operand(input, "a"));
    let (ones, len, mut spare) = (vec![F::ONE; k], input.len(out), Vec::new());
    let mut allow = to.in_order(out);
    for call in 0..input.calls() {
        let mut summation = summation;
        let columns = transposed(summation.factors(&a, call), k, n, &mut spare);
        for index in 0..len {
            allow(summation.dot(&columns[index * k..][..k], &ones));
        }
    }
}

/// alpha·x, plus the addend if there is one.
fn scaled<F: Factor>(input: &Input, to: &mut impl Statements, addend: Option<usize>) {
    let (summation, out) = (Summation::of_products(input, to), output(input));
    let [alpha, x] = ["alpha", "x"].map(|name| Factors::<F>::new(input, operand(input, name)));
    let y = addend.map(|addend| Factors::<F>::new(input, addend));
    let mut allow = to.in_order(out);
    for call in 0..input.calls() {
        let mut summation = summation;
        let (alpha, x) = (summation.factors(&alpha, call)[0], summation.factors(&x, call));
        let y = y.as_ref().map(|y| summation.factors(y, call));
        for i in 0..input.len(out) {
            allow(match y {
                Some(y) => summation.dot(&[x[i], y[i]], &[alpha, F::ONE]),
                None => summation.dot(&[x[i]], &[alpha]),
            });
        }
    }
}

/// Transposes each matrix of a stack, into `spare` if that changes anything.
#[inline]
fn transposed<'a, F: Copy>(
    stack: &'a [F],
    rows: usize,
    columns: usize,
    spare: &'a mut Vec<F>,
) -> &'a [F] {
    if rows <= 1 || columns <= 1 {
        return stack;
    }
    spare.clear();
    for matrix in stack.chunks_exact(rows * columns) {
        for column in 0..columns {
            spare.extend((0..rows).map(|row| matrix[row * columns + column]));
        }
    }
    spare
}
