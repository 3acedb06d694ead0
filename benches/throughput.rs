//! Inputs per CPU second, host and emulator together, beside a C harness that runs in the guest.
//!
//! `cargo bench --bench throughput -- FILTER` runs the rows whose "target family" contains FILTER.

mod common;

use common::{measure, stencilcheck};

/// One of each runner: qemu-user, the three Cortex-M boards and the TriCore simulator.
const TARGETS: [&str; 5] = ["arm64", "armv7mthumb", "armv7mthumb_fpv5", "armv81mthumb", "tricore"];
const BASELINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/baseline");
/// A measurement is repeated with more inputs until it takes this many CPU seconds.
const LEAST_SECONDS: f64 = 0.5;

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
const FAMILIES: [Family; 9] = [
    Family {
        options: &["--class", "ordinary"],
        harness: "ordinary_dot",
        inputs_per_call: 256.0,
        ..family("ordinary dot", DOT, &[32])
    },
    family("dot", DOT, &[8, 4096]),
    family("matmul", &["aux_arr_matmul_float_float", "matmul_floatarr_floatarr"], &[4, 32]),
    family("sum", &["aux_arr_sum_float", "sum_floatarr"], &[8, 4096]),
    family("sort", &["aux_arr_sort_float", "sort_floatarr"], &[8, 1024]),
    family("solve", &["aux_arr_solve_float", "solve_floatarr_floatarr"], &[4, 32]),
    family("lerp", &["aux_arr_lerp_floatarr", "lerp_floatarr_floatarr"], &[8, 1024]),
    Family { options: &["--suite", BASELINE], ..family("conv2d", &["aux_arr_conv2d"], &[5, 32]) },
    Family { inputs_per_call: 1024.0, ..family("add", &["add_float_float"], &[3]) },
];

fn main() {
    let filter =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!(
        "{:18}{:14}{:>6}{:>12}  stencilcheck (times the harness)",
        "target", "family", "size", "harness"
    );
    for (target, family) in itertools::iproduct!(TARGETS, &FAMILIES) {
        if !format!("{target} {}", family.name).contains(&filter) {
            continue;
        }
        for size in family.sizes {
            let common =
                ["--target", target, "--size", &size.to_string(), "--jobs", "1", "--timeout", "60"];
            let rate = |symbol: &str, options: &[&str]| {
                rate(&[&[&*format!("::{symbol}")], &common[..], options].concat())
            };
            let harness = format!("harness_{}", family.harness);
            let baseline = rate(&harness, &["--suite", BASELINE]) * family.inputs_per_call;
            print!("{target:18}{:14}{size:6}{baseline:12.0}", family.name);
            for symbol in family.symbols {
                let (role, rate) = (
                    if symbol.starts_with("aux_") { "routine" } else { "stencil" },
                    rate(symbol, family.options),
                );
                print!("  {role} {rate:8.0} ({:.2})", rate / baseline);
            }
            println!();
        }
    }
}

/// Inputs per CPU second, less the time of a run with one input: building and starting up.
fn rate(arguments: &[&str]) -> f64 {
    cpu_seconds(arguments, 1);
    let start_up = cpu_seconds(arguments, 1);
    let mut inputs = 16;
    loop {
        let seconds = cpu_seconds(arguments, inputs) - start_up;
        if seconds >= LEAST_SECONDS {
            return (inputs - 1) as f64 / seconds;
        }
        inputs = (inputs as f64 * (1.3 * LEAST_SECONDS / seconds.max(0.02))) as u64;
    }
}

fn cpu_seconds(arguments: &[&str], inputs: u64) -> f64 {
    let cost = measure(stencilcheck(&["run", "--cases", &inputs.to_string()]).args(arguments));
    assert!(cost.output.contains("\n1 passed"), "{arguments:?} is not one trial:\n{}", cost.output);
    cost.cpu_seconds
}
