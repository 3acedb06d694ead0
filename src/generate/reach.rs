//! What a default run reaches, with any seed, whatever a case calls its dimensions.

use itertools::{Itertools, iproduct};

use super::roles::{Role, roles};
use super::{Inputs, Options};
use crate::case;
use crate::input::Input;

const CASES: &str = r#"
format: 1
cases:
  - name: product
    sizes: {rows: 1..300, depth: 1..300, columns: 1..300}
    work: rows * depth * columns
    inputs: {a: "f32[rows, depth]", b: "f32[depth, columns]"}
    routine: f(a, b)
  - name: flat
    sizes: {rows: 1..300, depth: 1..300, columns: 1..300}
    inputs: {a: "f32[rows * depth]", b: "f32[depth * columns]"}
    routine: f(a, b)
  - name: image
    sizes: {y: 1..300, x: 1..300}
    parameters: {c: 1..36, d: 1..36, fy: 1..7, fx: 1..9, jy: 1..3, jx: 1..3, by: 0..3, bx: 0..3, gy: 1..3, gx: 1..3}
    derived: {v: (y + 2*by - gy*(fy - 1) - 1) / jy + 1, u: (x + 2*bx - gx*(fx - 1) - 1) / jx + 1}
    require: [v >= 1, u >= 1]
    work: c * d * v * u * fy * fx
    inputs: {a: "f32[c, y, x]", b: "f32[d, c, fy, fx]"}
    routine: f(a, b)
  - name: filter
    sizes: {n: 1..300, taps: 1..40}
    parameters: {hop: 1..4}
    require: [taps <= n]
    inputs: {a: "f32[n]", b: "f32[taps]"}
    scratch: {out: "f32[(n - taps) / hop + 1]"}
    routine: f(a, b, out)
  - name: upwards
    sizes: {n: 1..300}
    parameters: {taps: 1..7, hop: 1..4, trim: 0..3}
    derived: {m: (n - 1) * hop + taps - 2 * trim}
    inputs: {a: "f32[n]", b: "f32[m]"}
    routine: f(a, b)
  - name: same
    sizes: {y: 1..300, x: 1..300}
    parameters: {fy: 1..7, fx: 1..9, gap: 1..3}
    inputs: {a: "f32[y, x]", b: "f32[fy, fx]"}
    routine: f(a, b, gap)
  - name: tiled
    sizes: {m: 1..300, n: 1..300}
    require: [m % 8 == 0, n % 16 == 0]
    inputs: {a: "f32[m, n]"}
    routine: f(a)
  - name: listed
    sizes: {n: [4, 16, 200, 256, 400]}
    work: n * n * n
    inputs: {a: "f32[n]"}
    routine: f(a)
"#;

fn inputs(name: &str, seed: u64) -> Inputs {
    let case = case::parse("tests", CASES).unwrap().into_iter().find(|it| it.name == name).unwrap();
    Inputs::new(case, None, &Options { seed, ..Options::default() }).unwrap().unwrap()
}

/// The shapes of a default run under each of ten seeds, where the values would show a wrong term.
fn default_runs(name: &str) -> impl Iterator<Item = Vec<Vec<usize>>> {
    let shows = |input: &Input| input.array::<f32>("a").iter().all(|it| it.is_finite());
    (1..=10).map(move |seed| {
        inputs(name, seed).range(0..1000).filter(shows).map(|it| it.dims().to_vec()).collect()
    })
}

macro_rules! assert_reaches {
    ($shapes:expr, $pattern:pat $(if $condition:expr)?) => {
        let is_reached = $shapes.iter().any(|dims| matches!(dims[..], $pattern $(if $condition)?));
        assert!(is_reached, "{}", stringify!($pattern $(if $condition)?));
    };
}

#[test]
fn roles_follow_from_the_extents() {
    use Role::*;
    let found = |name| roles(inputs(name, 1).blank().case()).into_iter().flatten().collect_vec();
    let twice = [Plane, Window, Stride, Padding, Dilation].into_iter().flat_map(|it| [it, it]);
    assert_eq!(found("image"), twice.collect_vec());
    assert_eq!(found("filter"), [Plane, Window, Stride]);
    assert_eq!(found("upwards"), [Plane, Window, Stride, Padding]);
    assert_eq!(found("same"), [Window, Window, Dilation]);
    assert_eq!(found("flat"), []);
}

#[test]
fn products_get_the_shapes_of_their_fast_paths() {
    for shapes in default_runs("product").chain(default_runs("flat")) {
        for length in (1..=20).chain([24, 32, 64]) {
            assert!(shapes.contains(&vec![length; 3]), "{length}");
        }
        for values in [&[1, 2, 3, 4][..], &[4, 8, 16]] {
            for (&m, &k, &n) in iproduct!(values, values, values) {
                assert!(shapes.contains(&vec![m, k, n]), "{m} {k} {n}");
            }
        }
        assert_reaches!(shapes, [m, k, n] if [m, k, n].iter().all(|it| it % 16 == 0) && m * k * n > 4096);
        assert_reaches!(shapes, [300, 300, k] if k > 1);
        assert_reaches!(shapes, [300, k, 300] if k > 1);
        assert_reaches!(shapes, [k, 300, 300] if k > 1);
        assert_reaches!(shapes, [(129..), (129..), (129..)]);
    }
}

#[test]
fn windows_get_their_usual_settings() {
    for shapes in default_runs("image") {
        for [f, j, b, g] in [
            [1, 1, 0, 1],
            [2, 2, 0, 1],
            [3, 1, 1, 1],
            [3, 2, 1, 1],
            [3, 1, 2, 2],
            [5, 1, 2, 1],
            [7, 2, 3, 1],
        ] {
            let usual =
                shapes.iter().filter(|dims| dims[4..12] == [f, f, j, j, b, b, g, g]).collect_vec();
            assert_reaches!(usual, [.., (8..), (8..)]);
            assert_reaches!(usual, [_, _, c, d, .., (2..), (2..)] if c % 4 == 0 && d % 4 == 0);
        }
        assert_reaches!(shapes, [.., (257..), (257..)]);
        assert_reaches!(shapes, [_, _, 36, 36, ..]);
        assert_reaches!(shapes, [(17..), (17..), (17..), (17..), ..]);
    }
    for shapes in default_runs("filter") {
        assert_reaches!(shapes, [(9..), 3, 2]);
        assert_reaches!(shapes, [300, 40, _]);
    }
    for shapes in default_runs("same") {
        assert_reaches!(shapes, [(8..), (8..), 5, 5, 1]);
    }
    for shapes in default_runs("tiled") {
        assert_reaches!(shapes, [(257..), (257..)]);
    }
}

#[test]
fn each_listed_value_is_reached_and_a_dear_one_seldom() {
    for seed in 1..=10 {
        let counts = inputs("listed", seed).range(0..1000).map(|it| it.dim("n")).counts();
        assert!([4, 16].iter().all(|n| counts[n] > 100), "{counts:?}");
        assert!([200, 256, 400].iter().all(|n| (1..=10).contains(&counts[n])), "{counts:?}");
    }
}

#[test]
fn more_inputs_reach_more_shapes() {
    let inputs = inputs("product", 1);
    let shapes = |numbers| inputs.runs(numbers).map(|run| inputs.run_around(run.start).1.dims);
    let large = |end| shapes(0..end).filter(|dims| dims.iter().filter(|&&it| it > 32).count() > 1);
    let counts = [1000, 30_000, 300_000].map(|end| large(end).unique().count());
    assert!(2 * counts[0] < counts[1] && 4 * counts[1] < counts[2], "{counts:?}");
    assert_eq!(shapes(0..10_000).filter(|dims| dims[..] == [300; 3]).count(), 1);
}
