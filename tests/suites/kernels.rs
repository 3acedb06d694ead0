//! The references of examples/kernels tell wrong kernels from right ones.

#[path = "../../examples/kernels/references.rs"]
pub mod references;

use crate::common::{Folder, checkout};
use crate::{Outcome, failures, plant, users_test};

/// Each is a kernel, its right text, the wrong text and the kind of failure.
const FAULTS: [[&str; 4]; 9] = [
    ["vector_add", "i < n", "i <= n", "memory"],
    ["vector_add", "t < block_size", "t <= block_size", "value"],
    ["vector_add", "a[i] + b[i]", "(float)a[i] + b[i]", "value"],
    ["hotspot", "from[i + 1] : here", "from[i + 1] : west", "value"],
    ["hotspot", "2 * here) / ry", "2 * here) / rx", "value"],
    ["hotspot", "step % 2 ? even : odd", "even", "value"],
    ["power_of_ten", "(high + low) * scale", "(high + 0 * low) * scale", "value"],
    ["power_of_ten", "i < -323", "i < -308", "value"],
    ["power_of_ten", "i > 308", "i > 307", "value"],
];

fn run(folder: &Folder, settings: &str) -> Outcome {
    let suite = checkout("examples/kernels");
    users_test("kernels", folder, &format!("'SUITE={suite}' OUT=out {settings}"))
}

pub fn each_planted_fault_is_caught() {
    for [kernel, right, wrong, kind] in FAULTS {
        let folder = Folder::new();
        plant(&folder, &format!("examples/kernels/src/{kernel}.c"), "wrong.c", &[[right, wrong]]);
        run(&folder, "TARGET=arm64 SOURCE=wrong.c").exits(1);
        assert_eq!(failures(&folder), [format!("arm64 {kernel} {kind}")], "{wrong}");
    }
}

pub fn tricore_skips_doubles_and_runs_hotspot() {
    let folder = Folder::new();
    run(&folder, "TARGET=tricore TOOLCHAIN=clang CASES=100").exits(0);
    let trials = folder.trials("out");
    assert_eq!(trials.len(), 3);
    for trial in trials {
        if trial["symbol"] == "hotspot" {
            assert!(trial["status"] == "pass" && trial["inputs"].as_u64() >= Some(100), "{trial}");
        } else {
            assert_eq!(trial["status"], "skip");
            assert!(trial["reason"].as_str().unwrap().contains("no doubles"), "{trial}");
        }
    }
}
