//! References whose every output is a sum of elements or of products.

use std::borrow::Cow;

use super::summation::{Factor, Summation, with_factor};
use super::{operand, output, shape};
use crate::input::Input;
use crate::judge::Expect;

pub fn dot(input: &Input, expect: &mut Expect) {
    with_factor!(product(input, expect, [1, input.len("a"), 1]));
}

pub fn matvec(input: &Input, expect: &mut Expect) {
    let [m, n] = shape(input, operand(input, "a"));
    with_factor!(product(input, expect, [m, n, 1]));
}

pub fn matmul(input: &Input, expect: &mut Expect) {
    let ([m, k], [_, n]) = (shape(input, operand(input, "a")), shape(input, operand(input, "b")));
    with_factor!(product(input, expect, [m, k, n]));
}

pub fn sum(input: &Input, expect: &mut Expect) {
    with_factor!(sums(input, expect, [1, input.len("a"), 1]));
}

pub fn sumaxis(input: &Input, expect: &mut Expect) {
    with_factor!(sums(input, expect, shape(input, operand(input, "a"))));
}

pub fn scale(input: &Input, expect: &mut Expect) {
    with_factor!(scaled(input, expect, None));
}

pub fn axpy(input: &Input, expect: &mut Expect) {
    with_factor!(scaled(input, expect, Some(operand(input, "y"))));
}

/// An m×k matrix times a k×n one.
#[inline]
fn product<F: Factor>(input: &Input, expect: &mut Expect, [m, k, n]: [usize; 3]) {
    let mut summation = Summation::of_products(input, expect);
    let a = summation.factors::<F>(input, operand(input, "a"));
    let b = summation.factors::<F>(input, operand(input, "b"));
    let (columns, out) = (transposed(&b, k, n), output(input));
    for i in 0..m {
        for j in 0..n {
            expect.allow(out, i * n + j, summation.dot(&a[i * k..][..k], &columns[j * k..][..k]));
        }
    }
}

/// The column sums of m matrices of k×n.
fn sums<F: Factor>(input: &Input, expect: &mut Expect, [m, k, n]: [usize; 3]) {
    let mut summation = Summation::of_elements(input, expect);
    let a = summation.factors::<F>(input, operand(input, "a"));
    let (ones, out) = (vec![F::ONE; k], output(input));
    for i in 0..m {
        let columns = transposed(&a[i * k * n..][..k * n], k, n);
        for j in 0..n {
            expect.allow(out, i * n + j, summation.dot(&columns[j * k..][..k], &ones));
        }
    }
}

/// alpha·x, plus the addend if there is one.
fn scaled<F: Factor>(input: &Input, expect: &mut Expect, addend: Option<usize>) {
    let mut summation = Summation::of_products(input, expect);
    let alpha = summation.factors::<F>(input, operand(input, "alpha"))[0];
    let x = summation.factors::<F>(input, operand(input, "x"));
    let y = addend.map(|addend| summation.factors::<F>(input, addend));
    let out = output(input);
    for (i, &x) in x.iter().enumerate() {
        let allowed = match &y {
            Some(y) => summation.dot(&[x, y[i]], &[alpha, F::ONE]),
            None => summation.dot(&[x], &[alpha]),
        };
        expect.allow(out, i, allowed);
    }
}

#[inline]
fn transposed<F: Copy>(matrix: &[F], rows: usize, columns: usize) -> Cow<'_, [F]> {
    if rows <= 1 || columns <= 1 {
        return Cow::Borrowed(matrix);
    }
    let mut transposed = Vec::with_capacity(matrix.len());
    (0..columns).for_each(|column| transposed.extend(matrix[column..].iter().step_by(columns)));
    Cow::Owned(transposed)
}
