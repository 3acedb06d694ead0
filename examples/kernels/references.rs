//! What each kernel must give. README.md derives the bounds.

use stencilcheck::{Allowed, Class, Expect, Harness, Input, Rng};

pub fn harness() -> Harness {
    Harness::new()
        .reference("vector_add", vector_add)
        .reference("hotspot", hotspot)
        .reference("power_of_ten", power_of_ten)
        .generator("chip", chip)
        .generator("exponents", exponents)
}

fn vector_add(input: &Input, expect: &mut Expect) {
    let [a, b, c] = ["a", "b", "c"].map(|name| input.array::<f64>(name));
    for i in 0..input.dim("n") {
        let is_in_block = i / input.dim("block_size") == input.dim("block_index");
        expect.allow("c", i, Allowed::Identical(if is_in_block { a[i] + b[i] } else { c[i] }));
    }
}

/// A true temperature, and how far from it a correct f32 kernel may be.
#[derive(Clone, Copy)]
struct Cell {
    value: f64,
    bound: f64,
}

/// The relative error of so many roundings to f32.
fn gamma(roundings: u8) -> f64 {
    let sum = f64::from(roundings) * f64::from(f32::EPSILON) / 2.0;
    sum / (1.0 - sum)
}

fn hotspot(input: &Input, expect: &mut Expect) {
    let (rows, cols) = (input.dim("rows"), input.dim("cols"));
    let (d, gh, gw) = (0.0005, 0.016 / rows as f64, 0.016 / cols as f64);
    let k = (0.001 * 875_000.0 * d / 3_000_000.0) / (875_000.0 * d * gw * gh);
    let kx = k / (gw / (200.0 * d * gh));
    let ky = k / (gh / (200.0 * d * gw));
    let kz = k / (d / (100.0 * gh * gw));

    let advance = |grid: &[Cell], i: usize| {
        let (row, col, here) = (i / cols, i % cols, grid[i]);
        let at = |row: usize, col: usize| grid[row.min(rows - 1) * cols + col.min(cols - 1)];
        let exact = |value| Cell { value, bound: 0.0 };
        let terms = [
            (k, exact(input.number("power", i))),
            (ky, at(row.saturating_sub(1), col)),
            (ky, at(row + 1, col)),
            (-2.0 * ky, here),
            (kx, at(row, col.saturating_sub(1))),
            (kx, at(row, col + 1)),
            (-2.0 * kx, here),
            (kz, exact(80.0)),
            (-kz, here),
        ];
        let error =
            |cell: Cell, roundings| cell.bound + gamma(roundings) * (cell.value.abs() + cell.bound);
        let mut next = Cell { value: here.value, bound: error(here, 10) };
        for (weight, cell) in terms {
            next.value += weight * cell.value;
            next.bound += weight.abs() * error(cell, 42);
        }
        next
    };

    let start = input.array::<f32>("even").iter();
    let mut grid: Vec<_> = start.map(|&value| Cell { value: value.into(), bound: 0.0 }).collect();
    for step in 0..=input.dim("steps") {
        if step > 0 {
            grid = (0..grid.len()).map(|i| advance(&grid, i)).collect();
        }
        // A later statement about an element replaces the earlier one.
        for (i, cell) in grid.iter().enumerate() {
            expect.within(["even", "odd"][step % 2], i, cell.value, cell.bound);
        }
    }
}

/// Makes the ordinary inputs those of a real chip: warm, and drawing up to 100 W in all.
fn chip(input: &mut Input, class: Class, rng: &mut Rng) {
    if class == Class::Ordinary {
        let cells = input.len("even");
        for i in 0..cells {
            input.set_number("even", i, rng.uniform(20.0, 120.0));
            input.set_number("power", i, rng.uniform(0.0, 100.0 / cells as f64));
        }
    }
}

fn power_of_ten(input: &Input, expect: &mut Expect) {
    let i = input.scalar::<i32>("i");
    // Rust parses decimals with correct rounding, and prints a float's digits exactly.
    let nearest: f64 = format!("1e{i}").parse().expect("it is a number");
    let is_above = format!("{nearest:.40e}").starts_with('1');
    let other = match i {
        0..=22 | 309.. => nearest,
        _ if is_above => nearest.next_down(),
        _ => nearest.next_up(),
    };
    expect.any_of("result", 0, [nearest, other].map(Allowed::Identical));
}

/// Spreads exponents over the range of f64, and puts edges where the contract changes.
fn exponents(input: &mut Input, class: Class, rng: &mut Rng) {
    let i = match class {
        Class::Ordinary => rng.integer(-330..=315),
        Class::Edges => rng.pick(&[-323, -308, 0, 22, 308]) + rng.integer(-1..=1),
        _ => return,
    };
    input.set_number("i", 0, i as f64);
}
