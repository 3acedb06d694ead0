//! References whose every output is a sum of elements or of products.

use super::summation::{Factor, Factors, Summation, with_factor};
use super::{operand, output, shape};
use crate::input::Input;
use crate::judge::Expect;

pub fn dot(input: &Input, expect: &mut Expect) {
    with_factor!(product(input, expect, [input.len("a"), 1]));
}

pub fn matvec(input: &Input, expect: &mut Expect) {
    with_factor!(product(input, expect, [input.len("b"), 1]));
}

pub fn matmul(input: &Input, expect: &mut Expect) {
    with_factor!(product(input, expect, shape(input, operand(input, "b"))));
}

pub fn sum(input: &Input, expect: &mut Expect) {
    with_factor!(sums(input, expect, [input.len("a"), 1]));
}

pub fn sumaxis(input: &Input, expect: &mut Expect) {
    let [_, k, n] = shape(input, operand(input, "a"));
    with_factor!(sums(input, expect, [k, n]));
}

pub fn scale(input: &Input, expect: &mut Expect) {
    with_factor!(scaled(input, expect, None));
}

pub fn axpy(input: &Input, expect: &mut Expect) {
    with_factor!(scaled(input, expect, Some(operand(input, "y"))));
}

/// Rows of length k times a k×n matrix.
#[inline]
fn product<F: Factor>(input: &Input, expect: &mut Expect, [k, n]: [usize; 2]) {
    let (summation, out) = (Summation::of_products(input, expect), output(input));
    let operands = ["a", "b"].map(|name| Factors::<F>::new(input, operand(input, name)));
    let mut spare = Vec::new();
    expect.each_call(|call, expect| {
        let mut summation = summation;
        let (a, b) = (summation.factors(&operands[0], call), summation.factors(&operands[1], call));
        let columns = transposed(b, k, n, &mut spare);
        let (mut i, mut j) = (0, 0);
        expect.allow_each(out, |_| {
            let allowed = summation.dot(&a[i * k..][..k], &columns[j * k..][..k]);
            (i, j) = if j + 1 < n { (i, j + 1) } else { (i + 1, 0) };
            allowed
        });
    });
}

/// The column sums of a stack of k×n matrices.
fn sums<F: Factor>(input: &Input, expect: &mut Expect, [k, n]: [usize; 2]) {
    let (summation, out) = (Summation::of_elements(input, expect), output(input));
    let a = Factors::<F>::new(input, operand(input, "a"));
    let (ones, mut spare) = (vec![F::ONE; k], Vec::new());
    expect.each_call(|call, expect| {
        let mut summation = summation;
        let columns = transposed(summation.factors(&a, call), k, n, &mut spare);
        expect.allow_each(out, |index| summation.dot(&columns[index * k..][..k], &ones));
    });
}

/// alpha·x, plus the addend if there is one.
fn scaled<F: Factor>(input: &Input, expect: &mut Expect, addend: Option<usize>) {
    let (summation, out) = (Summation::of_products(input, expect), output(input));
    let [alpha, x] = ["alpha", "x"].map(|name| Factors::<F>::new(input, operand(input, name)));
    let y = addend.map(|addend| Factors::<F>::new(input, addend));
    expect.each_call(|call, expect| {
        let mut summation = summation;
        let (alpha, x) = (summation.factors(&alpha, call)[0], summation.factors(&x, call));
        let y = y.as_ref().map(|y| summation.factors(y, call));
        expect.allow_each(out, |i| match y {
            Some(y) => summation.dot(&[x[i], y[i]], &[alpha, F::ONE]),
            None => summation.dot(&[x[i]], &[alpha]),
        });
    });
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
