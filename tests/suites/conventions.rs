//! Other people's holes, continuations, stack alignment and buffers.

use crate::common::{Folder, checkout};
use crate::{failures, plant};

fn run(folder: &Folder, suite: &str, options: &str) -> crate::Outcome {
    let suite = checkout(&format!("tests/suites/{suite}"));
    folder.run(&format!("run --suite '{suite}' --out out {options}"))
}

pub fn cpython_style_stencils_pass_everywhere() {
    let folder = Folder::new();
    run(&folder, "jit", "--target all --cases 100").exits(0).says("60 passed, 0 failed, 0 skipped");
}

pub fn faults_in_cpython_style_stencils_are_caught() {
    let folder = Folder::new();
    let faults = [
        ["top + OPERAND", "top + (uint16_t)OPERAND"],
        [
            "top = _JIT_CACHE;",
            "if (top == 3) return _JIT_JUMP_TARGET(frame, top); top = _JIT_CACHE;",
        ],
        ["&frame[0]", "&frame[1]"],
        ["top < OPERAND", "top <= OPERAND"],
    ];
    plant(&folder, "tests/suites/jit/src/uops.c", "uops.c", &faults);
    run(&folder, "jit", "--target arm64 --source uops.c").exits(1).says("`frame` does not reach");
    let expected = [
        "arm64 _ADD_CONSTANT value",
        "arm64 _JUMP_IF_BELOW value",
        "arm64 _LOAD_CACHED continuation",
        "arm64 _STORE_LOCAL value",
    ];
    assert_eq!(failures(&folder), expected);
}

pub fn an_aligned_spill_crashes_only_with_a_stack_offset() {
    let source = "
        typedef int vector __attribute__((vector_size(16)));
        void next(int);
        void spill(int a) {
            volatile vector spilled = {a, a, a, a};
            vector loaded = spilled;
            next(loaded[3]);
        }";
    let case = "{name: spill, inputs: {a: int}, stencil: {name: spill(a), continuation: next(a)}}";
    let folder = Folder::new();
    folder.write("spill.c", source).write("cases/a.yaml", format!("format: 1\ncases: [{case}]"));
    let run = |offsets: &str| {
        folder.write("suite.yaml", format!("{{format: 1, sources: [.], stack_offset: {offsets}}}"));
        folder.run("run spill --suite . --target x86_64 --cases 50 --out out")
    };
    run("{x86: 8}").exits(0);
    run("{x86_64: 16}").exits(0);
    run("{x86_64: 8}").exits(1).says("movaps");
    assert_eq!(failures(&folder), ["x86_64 spill trap"]);
}

pub fn buffers_are_changed_in_place() {
    let options = "--target armv7mthumb,x86_64,mips --cases 200";
    run(&Folder::new(), "buffers", options).exits(0).says("6 passed");
}

pub fn an_in_place_call_exposes_assumed_disjointness() {
    let folder = Folder::new();
    let faults =
        [["out[i] = -a[i];", "out[i] = 0, out[i] -= a[i];"], ["y[i] += alpha", "y[i] = alpha"]];
    plant(&folder, "tests/suites/buffers/src/buffers.c", "buffers.c", &faults);
    run(&folder, "buffers", "--target arm64 --source buffers.c").exits(1);
    assert_eq!(failures(&folder), ["arm64 axpy value", "arm64 negate value"]);
}

/// The conformance test covers gcc. A suite of one's own must need no flags for this either.
pub fn clang_stencils_jump_to_their_continuation_on_every_target() {
    let folder = Folder::new();
    folder.write("suite/suite.yaml", "format: 1\n");
    folder.write("suite/cases/move.yaml", std::fs::read(checkout("cases/move.yaml")).unwrap());
    let mut run = folder.command("run --suite suite --target all --toolchain clang --cases 10");
    run.args(["--out", "out", "--source", &checkout("stencils/scalar/move.c"), "::store_"]);
    crate::Outcome::of(&mut run).exits(0).says(" 0 failed, 0 skipped");
    let trials = folder.trials("out");
    assert!(trials.iter().any(|trial| trial["target"] == "mips"));
}
