//! Half precision.

use crate::common::Folder;
use crate::{must_pass, verdicts};

#[test]
fn halves_are_passed_where_the_compilers_put_them() {
    // GCC 12 has no halves for RISC-V, and so its library cannot convert them.
    for options in [
        "--cases 1200",
        "--toolchain clang --target arm64,armv7,riscv32,riscv64,x86,x86_64 half_last",
    ] {
        must_pass("halves", options);
    }
}

#[test]
fn each_fault_in_half_precision_is_caught_and_shrunk() {
    for verdict in verdicts("halves", "--target arm64,armv81mthumb --cflag=-DFAULTY") {
        let words = if verdict.symbol == "half_max" { "(0x0000), expected" } else { "expected" };
        verdict.must_be("value", words);
        if verdict.symbol == "half_scale" {
            assert!(verdict.trial.to_string().contains("x: f16[n] = [0.0]"), "{}", verdict.trial);
        }
    }
}

#[test]
fn a_convention_without_halves_says_so() {
    let folder = Folder::new();
    folder.write("suite.yaml", "{format: 1, sources: [f.c]}").write("f.c", "void f(short a) {}");
    folder
        .write("cases/f.yaml", "{format: 1, cases: [{name: f, inputs: {a: f16}, routine: f(a)}]}");
    folder.run("run --suite . --target mips").exits(2).says("passes no f16 by value");
}
