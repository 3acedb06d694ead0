//! References whose every output is a sum of elements or of products.

use std::borrow::Cow;

use super::summation::{Factor, Summation, with_factor};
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
    let mut summation = Summation::of_products(input, expect);
    let a = summation.factors::<F>(input, operand(input, "a"));
    let b = summation.factors::<F>(input, operand(input, "b"));
    let columns = transposed(&b, k, n);
    let (mut i, mut j) = (0, 0);
    expect.allow_each(output(input), |_| {
        let allowed = summation.dot(&a[i * k..][..k], &columns[j * k..][..k]);
        (i, j) = if j + 1 < n { (i, j + 1) } else { (i + 1, 0) };
        allowed
    });
}

/// The column sums of a stack of k×n matrices.
fn sums<F: Factor>(input: &Input, expect: &mut Expect, [k, n]: [usize; 2]) {
    let mut summation = Summation::of_elements(input, expect);
    let a = summation.factors::<F>(input, operand(input, "a"));
    let (ones, columns) = (vec![F::ONE; k], transposed(&a, k, n));
    expect.allow_each(output(input), |index| summation.dot(&columns[index * k..][..k], &ones));
}

/// alpha·x, plus the addend if there is one.
fn scaled<F: Factor>(input: &Input, expect: &mut Expect, addend: Option<usize>) {
    let mut summation = Summation::of_products(input, expect);
    let alpha = summation.factors::<F>(input, operand(input, "alpha"))[0];
    let x = summation.factors::<F>(input, operand(input, "x"));
    let y = addend.map(|addend| summation.factors::<F>(input, addend));
    expect.allow_each(output(input), |i| match &y {
        Some(y) => summation.dot(&[x[i], y[i]], &[alpha, F::ONE]),
        None => summation.dot(&[x[i]], &[alpha]),
    });
}

/// Transposes each matrix of a stack.
#[inline]
fn transposed<F: Copy>(stack: &[F], rows: usize, columns: usize) -> Cow<'_, [F]> {
    if rows <= 1 || columns <= 1 {
        return Cow::Borrowed(stack);
    }
    let mut transposed = Vec::with_capacity(stack.len());
    for matrix in stack.chunks_exact(rows * columns) {
        for column in 0..columns {
            transposed.extend((0..rows).map(|row| matrix[row * columns + column]));
        }
    }
    Cow::Owned(transposed)
}
