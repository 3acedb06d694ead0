//! Externs, holes and continuations that a case does not mention, and stencils that return.

use stencilcheck::test_tools::compile;

use crate::common::{Folder, MAIN_TARGETS, checkout};
use crate::run::{fixture, run};

/// Each way to miss an address: a process, an MPU, no guard at all, and a fault that names a page.
const TARGETS: &str = "x86_64,armv7thumb,armv7mthumb,tricore,s390x";

fn options(rest: &str) -> String {
    format!("--suite {} {rest}", fixture("runtime"))
}

#[test]
fn what_no_input_reaches_does_no_harm() {
    for verdict in run(&Folder::new(), &options(&format!("--target {MAIN_TARGETS} --cases 1100"))) {
        verdict.must_be("pass", "");
    }
}

#[test]
fn what_an_input_reaches_fails_by_name() {
    for tracer in ["", "--no-trace"] {
        let options = options(&format!("--target {TARGETS} --cflag=-DRARE=7 {tracer}"));
        for verdict in run(&Folder::new(), &options) {
            let (kind, words) = match &*verdict.symbol {
                "compares" | "fills_an_extern" | "may_return_a_float" | "chains" => ("pass", ""),
                // Only the tracer sees what TriCore reads.
                "reads" | "stencil_reads" | "uses_a_hole"
                    if verdict.target == "tricore" && !tracer.is_empty() =>
                {
                    ("value", "")
                }
                "reads" | "stencil_reads" | "writes" => {
                    ("undefined-symbol", "the extern runtime_data,")
                }
                "uses_a_hole" => ("memory", "through hole_unfilled, which is not one of its holes"),
                "jumps_elsewhere" => ("continuation", "continues at error instead of next"),
                "takes_a_hole_for_a_value" => ("value", "its case does not fill hole_unfilled;"),
                "returns" => ("value", ""),
                "returns_an_address" => ("value", "`&stack[2]` does not reach the caller"),
                "may_return" => ("value", "`a` does not reach the caller"),
                _ => ("undefined-symbol", "calls the extern runtime_function,"),
            };
            verdict.must_be(kind, words);
        }
    }
}

#[test]
fn an_extern_lies_among_the_code_if_its_relocation_reaches_no_further() {
    let options = options("--target arm64 --cflag=-mcmodel=tiny ::reads ::writes");
    for verdict in run(&Folder::new(), &options) {
        verdict.must_be("pass", "");
    }
    for verdict in run(&Folder::new(), &format!("{options} --cflag=-DRARE=7")) {
        verdict.must_be("undefined-symbol", "the extern runtime_data,");
    }
}

#[test]
fn a_library_supplies_an_extern() {
    let folder = Folder::new();
    let library = checkout("tests/faults/runtime/library.c");
    folder.write("library.o", compile("x86_64", library.as_ref(), &[]));
    let rest = "--target x86_64 --cflag=-DRARE=7 --library library.o calls reads writes";
    for verdict in run(&folder, &options(rest)) {
        verdict.must_be("pass", "");
    }
}
