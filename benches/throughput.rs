//! Inputs per CPU second, host and emulator together, beside a C harness that runs in the guest.
//!
//! `cargo bench --bench throughput -- FILTER` runs the rows whose "target family" contains FILTER.

mod common;

use common::{measure, stencilcheck};

/// One of each runner: qemu-user, the three Cortex-M boards and the TriCore simulator.
const TARGETS: [&str; 5] = ["arm64", "armv7mthumb", "armv7mthumb_fpv5", "armv81mthumb", "tricore"];
/// What stencilcheck was not tuned on: each target has one family of its own.
const UNTUNED: [(&str, Family); 2] = [
    (
        "riscv64",
        family("matvec", &["aux_arr_matvec_float_float", "matvec_floatarr_floatarr"], &[4, 64]),
    ),
    ("x86_64", family("int_max", &["aux_arr_max_int", "max_intarr"], &[16, 1024])),
];
const BASELINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/baseline");
const TWIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/twin");
/// A measurement is repeated with more inputs until it takes this many CPU seconds.
const LEAST_SECONDS: f64 = 0.5;
/// A trial checks so many inputs call by call, before its long runs begin.
const FIRST_INPUTS: u64 = 1024;

struct Family {
    name: &'static str,
    /// The symbols that stencilcheck tests.
    symbols: &'static [&'static str],
    options: &'static [&'static str],
    sizes: &'static [u32],
    /// The harness's name, and how many inputs one call of it runs.
    harness: &'static str,
    inputs_per_call: f64,
}

const fn family(
    name: &'static str,
    symbols: &'static [&'static str],
    sizes: &'static [u32],
) -> Family {
    Family { name, symbols, options: &[], sizes, harness: name, inputs_per_call: 16.0 }
}

const DOT: &[&str] = &["aux_arr_dot_float_float", "dot_floatarr_floatarr"];
const FAMILIES: [Family; 12] = [
    Family {
        options: &["--class", "ordinary"],
        harness: "ordinary_dot",
        inputs_per_call: 256.0,
        ..family("ordinary dot", DOT, &[32])
    },
    Family {
        options: &["--suite", TWIN],
        harness: "ordinary_dot",
        inputs_per_call: 256.0,
        ..family("twin dot", DOT, &[32])
    },
    family("dot", DOT, &[8, 4096]),
    family("matmul", &["aux_arr_matmul_float_float", "matmul_floatarr_floatarr"], &[4, 32]),
    family("sum", &["aux_arr_sum_float", "sum_floatarr"], &[8, 4096]),
    family("sort", &["aux_arr_sort_float", "sort_floatarr"], &[8, 1024]),
    family("solve", &["aux_arr_solve_float", "solve_floatarr_floatarr"], &[4, 32]),
    family("lerp", &["aux_arr_lerp_floatarr", "lerp_floatarr_floatarr"], &[8, 1024]),
    Family { options: &["--suite", BASELINE], ..family("conv2d", &["aux_arr_conv2d"], &[5, 32]) },
    Family { inputs_per_call: 1024.0, ..family("add", &["add_float_float"], &[3]) },
    family("int_dot", &["aux_arr_dot_int_int", "dot_intarr_intarr"], &[8, 4096]),
    Family { inputs_per_call: 1024.0, ..family("int_mul", &["mul_int_int"], &[3]) },
];

fn main() {
    let filter =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!(
        "{:18}{:14}{:>6}{:>12}  stencilcheck (times the harness)",
        "target", "family", "size", "harness"
    );
    let untuned = UNTUNED.iter().map(|(target, family)| (*target, family));
    for (target, family) in itertools::iproduct!(TARGETS, &FAMILIES).chain(untuned) {
        if !format!("{target} {}", family.name).contains(&filter) {
            continue;
        }
        for size in family.sizes {
            let common = [
                "--target",
                target,
                "--size",
                &size.to_string(),
                "--jobs",
                "1",
                "--timeout",
                "60",
                "--no-trace",
            ];
            let rate = |symbol: &str, options: &[&str], first| {
                rate(&[&[&*format!("::{symbol}")], &common[..], options].concat(), first)
            };
            let harness = format!("harness_{}", family.harness);
            let baseline = rate(&harness, &["--suite", BASELINE], 1) * family.inputs_per_call;
            print!("{target:18}{:14}{size:6}{baseline:12.0}", family.name);
            for symbol in family.symbols {
                let (role, rate) = (
                    if symbol.starts_with("aux_") { "routine" } else { "stencil" },
                    rate(symbol, family.options, FIRST_INPUTS),
                );
                print!("  {role} {rate:8.0} ({:.2})", rate / baseline);
            }
            println!();
        }
    }
}

/// Inputs per CPU second, less the time of a run with only the `first` inputs.
fn rate(arguments: &[&str], first: u64) -> f64 {
    cpu_seconds(arguments, first + 64);
    let start_up = cpu_seconds(arguments, first);
    let mut inputs = 4 * first.max(4);
    loop {
        let seconds = cpu_seconds(arguments, first + inputs) - start_up;
        if seconds >= LEAST_SECONDS {
            return inputs as f64 / seconds;
        }
        inputs = (inputs as f64 * (1.3 * LEAST_SECONDS / seconds.max(0.02))) as u64;
    }
}

fn cpu_seconds(arguments: &[&str], inputs: u64) -> f64 {
    let cost = measure(stencilcheck(&["run", "--cases", &inputs.to_string()]).args(arguments));
    assert!(cost.output.contains("\n1 passed"), "{arguments:?} is not one trial:\n{}", cost.output);
    cost.cpu_seconds
}
