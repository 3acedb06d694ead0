//! References for convolution and pooling.

use std::ops::Range;

use super::order::Order;
use super::summation::{Factor, Factors, Summation, with_factor};
use super::{map_elements, of_call, operand, output, shape};
use crate::input::Input;
use crate::judge::{Allowed, Expect};

/// How a window moves along the rows or the columns of a plane.
#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    taps: usize,
    stride: usize,
    padding: usize,
    dilation: usize,
}

impl Axis {
    /// The taps of the window at this position that fall on the plane, not on its padding.
    fn taps_inside(self, position: usize) -> Range<usize> {
        let first_from = |edge: usize| {
            let distance = edge.saturating_sub(position * self.stride);
            if self.dilation == 1 { distance } else { distance.div_ceil(self.dilation) }
        };
        first_from(self.padding)..first_from(self.padding + self.length).min(self.taps)
    }

    fn index(self, position: usize, tap: usize) -> usize {
        position * self.stride + tap * self.dilation - self.padding
    }
}

/// An element under a window.
#[derive(Clone, Copy)]
struct Tap {
    in_plane: usize,
    in_window: usize,
}

/// Visits each position of the window, in the order of the output, with the taps inside the plane.
fn slide([rows, columns]: [Axis; 2], [oh, ow]: [usize; 2], mut visit: impl FnMut(usize, &[Tap])) {
    let mut taps = Vec::with_capacity(rows.taps * columns.taps);
    for y in 0..oh {
        let inside_rows = rows.taps_inside(y);
        for x in 0..ow {
            let inside_columns = columns.taps_inside(x);
            taps.clear();
            for i in inside_rows.clone() {
                taps.extend(inside_columns.clone().map(|j| Tap {
                    in_plane: rows.index(y, i) * columns.length + columns.index(x, j),
                    in_window: i * columns.taps + j,
                }));
            }
            visit(y * ow + x, &taps);
        }
    }
}

fn axes(input: &Input, plane: [usize; 2], window: [usize; 2], dilation: [usize; 2]) -> [Axis; 2] {
    std::array::from_fn(|axis| Axis {
        length: plane[axis],
        taps: window[axis],
        stride: input.dim(["sh", "sw"][axis]),
        padding: input.dim(["ph", "pw"][axis]),
        dilation: dilation[axis],
    })
}

pub fn conv2d(input: &Input, expect: &mut Expect) {
    with_factor!(correlate(input, expect));
}

fn correlate<F: Factor>(input: &Input, expect: &mut Expect) {
    let ([x, weights, bias], out) =
        (["x", "weights", "bias"].map(|name| operand(input, name)), output(input));
    let ([batch, ci, h, w], [co, _, kh, kw]) = (shape(input, x), shape(input, weights));
    let [_, _, oh, ow] = shape(input, out);
    let dilation = [input.dim("dh"), input.dim("dw")];
    // Padding times an infinite weight would be NaN or nothing, as the code pleases.
    let finite = map_elements(input, weights, |element, bits| element.number(bits).is_finite());
    let axes = axes(input, [h, w], [kh, kw], dilation);
    let operands = [x, weights, bias].map(|it| Factors::<F>::new(input, it));
    let summation = Summation::of_products(input, expect).of(&operands);
    let (mut pixels, mut factors) = (Vec::new(), Vec::new());
    expect.each_call(|call, expect| {
        if dilation.contains(&0) || of_call(&finite, call, input.len(weights)).contains(&false) {
            return expect.outside_contract();
        }
        let summation = summation.in_call(&operands, call);
        let [x, weights, bias] = operands.each_ref().map(|it| it.of_call(call));
        slide(axes, [oh, ow], |position, taps| {
            for image in 0..batch {
                pixels.clear();
                for plane in image * ci..(image + 1) * ci {
                    pixels.extend(taps.iter().map(|tap| x[plane * h * w + tap.in_plane]));
                }
                pixels.push(F::ONE);
                for (filter, &bias) in bias.iter().enumerate() {
                    factors.clear();
                    for plane in filter * ci..(filter + 1) * ci {
                        factors.extend(
                            taps.iter().map(|tap| weights[plane * kh * kw + tap.in_window]),
                        );
                    }
                    factors.push(bias);
                    let index = (image * co + filter) * oh * ow + position;
                    expect.allow(out, index, summation.dot(&pixels, &factors));
                }
            }
        });
    });
}

/// Visits each element of one call's output with the elements of its `x` under the window.
fn pool<T: Copy>(input: &Input, x: &[T], mut visit: impl FnMut(usize, &[T])) {
    let ([planes, h, w], [_, oh, ow]) =
        (shape(input, operand(input, "x")), shape(input, output(input)));
    let mut window = Vec::new();
    let axes = axes(input, [h, w], [input.dim("kh"), input.dim("kw")], [1, 1]);
    slide(axes, [oh, ow], |position, taps| {
        for plane in 0..planes {
            window.clear();
            window.extend(taps.iter().map(|tap| x[plane * h * w + tap.in_plane]));
            visit(plane * oh * ow + position, &window);
        }
    });
}

pub fn maxpool2d(input: &Input, expect: &mut Expect) {
    let (x, out) = (operand(input, "x"), output(input));
    let order = Order::new(input, x, expect);
    let (elements, after_nan) = (order.elements(input, x), Some(Allowed::exact(f64::NEG_INFINITY)));
    expect.each_call(|call, expect| {
        pool(input, of_call(&elements, call, input.len(x)), |index, window| {
            order.state_extreme(expect, out, index, window, Ord::max, after_nan);
        });
    });
}

pub fn avgpool2d(input: &Input, expect: &mut Expect) {
    with_factor!(average(input, expect));
}

fn average<F: Factor>(input: &Input, expect: &mut Expect) {
    let (count, out) = (input.dim("kh") * input.dim("kw"), output(input));
    let (x, ones) = ([Factors::<F>::new(input, operand(input, "x"))], vec![F::ONE; count]);
    let summation = Summation::of_means(input, expect, count).of(&x);
    expect.each_call(|call, expect| {
        if count == 0 {
            return expect.outside_contract();
        }
        let summation = summation.in_call(&x, call);
        pool(input, x[0].of_call(call), |index, window| {
            expect.allow(out, index, summation.dot(window, &ones[..window.len()]));
        });
    });
}
