//! References whose every output is a sum of elements or of products.

use super::summation::{Factor, Factors, Summation, with_factor};
use super::{operand, output, shape};
use crate::input::Input;
use crate::judge::AllowedSink;

pub fn dot(input: &Input, to: &mut impl AllowedSink) {
    with_factor!(product(input, to, [input.len("a"), 1]));
}

pub fn matvec(input: &Input, to: &mut impl AllowedSink) {
    with_factor!(product(input, to, [input.len("b"), 1]));
}

pub fn matmul(input: &Input, to: &mut impl AllowedSink) {
    with_factor!(product(input, to, shape(input, operand(input, "b"))));
}

pub fn sum(input: &Input, to: &mut impl AllowedSink) {
    with_factor!(sums(input, to, [input.len("a"), 1]));
}

pub fn sumaxis(input: &Input, to: &mut impl AllowedSink) {
    let [_, k, n] = shape(input, operand(input, "a"));
    with_factor!(sums(input, to, [k, n]));
}

pub fn scale(input: &Input, to: &mut impl AllowedSink) {
    with_factor!(scaled(input, to, &["alpha", "x"]));
}

pub fn axpy(input: &Input, to: &mut impl AllowedSink) {
    with_factor!(scaled(input, to, &["alpha", "x", "y"]));
}

/// Rows of length k times a k×n matrix.
#[inline]
fn product<F: Factor>(input: &Input, to: &mut impl AllowedSink, [k, n]: [usize; 2]) {
    let mut operands = ["a", "b"].map(|name| Factors::<F>::new(input, operand(input, name)));
    operands[1].transpose(k, n);
    let (summation, out) = (Summation::of_products(input, to).of(&operands), output(input));
    let mut allow = to.in_order(out);
    let mut multiply = {
        #[inline(always)]
        |m: usize, n: usize| {
            for call in 0..input.calls() {
                let summation = summation.in_call(&operands, call);
                let (a, b) = (operands[0].of_call(call), operands[1].of_call(call));
                for i in 0..m {
                    for j in 0..n {
                        allow(summation.dot(&a[i * k..][..k], &b[j * k..][..k]));
                    }
                }
            }
        }
    };
    // The two inner loops would take longer than a short dot product.
    if input.len(out) == 1 { multiply(1, 1) } else { multiply(input.len(out) / n.max(1), n) }
}

/// The column sums of a stack of k×n matrices.
fn sums<F: Factor>(input: &Input, to: &mut impl AllowedSink, [k, n]: [usize; 2]) {
    let mut operands = [Factors::<F>::new(input, operand(input, "a"))];
    operands[0].transpose(k, n);
    let (summation, out) = (Summation::of_elements(input, to).of(&operands), output(input));
    let (ones, len, mut allow) = (vec![F::ONE; k], input.len(out), to.in_order(out));
    for call in 0..input.calls() {
        let (summation, a) = (summation.in_call(&operands, call), operands[0].of_call(call));
        for index in 0..len {
            allow(summation.dot(&a[index * k..][..k], &ones));
        }
    }
}

/// alpha·x, plus y if that is named too.
fn scaled<F: Factor>(input: &Input, to: &mut impl AllowedSink, names: &[&str]) {
    let operands = names.iter().map(|name| Factors::<F>::new(input, operand(input, name)));
    let operands: Vec<_> = operands.collect();
    let (summation, out) = (Summation::of_products(input, to).of(&operands), output(input));
    let mut allow = to.in_order(out);
    for call in 0..input.calls() {
        let summation = summation.in_call(&operands, call);
        let (alpha, x) = (operands[0].of_call(call)[0], operands[1].of_call(call));
        let y = operands.get(2).map(|y| y.of_call(call));
        for i in 0..input.len(out) {
            allow(match y {
                Some(y) => summation.dot(&[x[i], y[i]], &[alpha, F::ONE]),
                None => summation.dot(&[x[i]], &[alpha]),
            });
        }
    }
}
