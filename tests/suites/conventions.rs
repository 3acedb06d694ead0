//! Other people's holes, continuations, stack alignment and buffers.

use crate::common::{Folder, MAIN_TARGETS, checkout};
use crate::{failures, plant};

fn run(folder: &Folder, suite: &str, options: &str) -> crate::Outcome {
    let suite = checkout(&format!("tests/suites/{suite}"));
    folder.run(&format!("run --suite '{suite}' --out out {options}"))
}

pub fn cpython_style_stencils_pass_everywhere() {
    let folder = Folder::new();
    run(&folder, "jit", &format!("--target {MAIN_TARGETS} --cases 100"))
        .exits(0)
        .says("60 passed, 0 failed, 0 skipped");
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

pub fn an_interpreter_under_preserve_none_matches_its_twins() {
    let options = "--toolchain clang --cases 1500";
    run(&Folder::new(), "jit/interpreter", options).exits(0).says("10 passed, 0 failed, 0 skipped");
}

pub fn a_fault_in_each_of_the_interpreters_uops_is_caught() {
    let folder = Folder::new();
    let faults = [
        ("add", ["__builtin_add_overflow", "!__builtin_add_overflow"], "undefined-symbol"),
        ("jump_if_less", ["_JIT_JUMP_TARGET", "_JIT_ERROR_TARGET"], "continuation"),
        ("leave", ["top[-1]", "(int)top[-1]"], "value"),
        ("load_constant", ["*top++", "*top"], "value"),
        ("load_local", ["OPARG", "(uint8_t)OPARG"], "value"),
    ];
    for (uop, fault, _) in faults {
        let file = format!("uops/{uop}.c");
        plant(&folder, &format!("tests/suites/jit/interpreter/{file}"), &file, &[fault]);
    }
    let outcome = run(&folder, "jit/interpreter", "--toolchain clang --source uops");
    outcome.exits(1).says("the extern vm_overflows").says("continues at _JIT_ERROR_TARGET");
    let expected = itertools::iproduct!(["arm64", "x86_64"], faults);
    let expected = expected.map(|(target, (uop, _, kind))| format!("{target} {uop} {kind}"));
    assert_eq!(failures(&folder), expected.collect::<Vec<_>>());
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

/// A suite of one stencil, `step`, whose attribute is the macro `CONVENTION`.
fn one_stencil(body: &str, settings: &str) -> Folder {
    let folder = Folder::new();
    let source = format!(
        "#define FUNCTION __attribute__((CONVENTION)) void
         FUNCTION next(int *frame, int r);
         FUNCTION step(int *frame, int a, int b) {{ {body}; return next(frame, (unsigned)a - b); }}"
    );
    let case = "
        - name: step
          reference: sub
          inputs: {a: u32, b: u32, frame: 'int[2]'}
          outputs: {r: u32}
          stencil: {name: 'step(frame, a, b)', continuation: 'next(frame, r)'}";
    folder.write("step.c", source).write("cases/a.yaml", format!("format: 1\ncases:{case}"));
    folder.write("suite.yaml", format!("format: 1\nsources: [step.c]\n{settings}"));
    folder
}

fn run_as(folder: &Folder, attribute: &str, options: &str) -> crate::Outcome {
    let flag = format!("--cflag=-DCONVENTION='{attribute}'");
    folder.run(&format!("run --suite . --toolchain clang {flag} --out out {options}"))
}

pub fn a_failure_names_the_convention_that_the_code_follows() {
    for target in ["--target x86_64", "--target arm64"] {
        let folder = one_stencil("", "");
        run_as(&folder, "preserve_none", target).exits(1).says("set `convention: preserve_none`");
        let folder = one_stencil("", "convention: preserve_none");
        run_as(&folder, "preserve_none", &format!("{target} --cases 3000")).exits(0);
        run_as(&folder, "", target).exits(1).says("convention `c`, not `preserve_none`");
    }
    let folder = one_stencil("a ^= a == 1", "convention: preserve_none");
    run_as(&folder, "preserve_none", "--target arm64").exits(1);
    assert!(!folder.read("out/report.json").contains("looks as if"));
    run_as(&folder, "preserve_none", "--target riscv64").exits(2).says("use one of: c");
}

pub fn preserve_none_still_preserves_the_frame_pointer() {
    for (target, clobber, name) in [("x86_64", "incq %%rbp", "rbp"), ("arm64", "mov x29, 1", "x29")]
    {
        let body = format!("__asm__ volatile(\"{clobber}\" :)");
        let folder = one_stencil(&body, "convention: preserve_none");
        let outcome = run_as(&folder, "preserve_none", &format!("--target {target}"));
        outcome.exits(1).says(&format!("does not preserve {name}"));
    }
}

pub fn a_config_adds_a_convention() {
    let run = |body: &str, registers: &str| {
        let folder = one_stencil(body, "convention: windows");
        let entry = format!(
            "like: x86_64, saved: rbx rbp rdi rsi r12 r13 r14 r15, arguments: {{int: {registers}}}"
        );
        folder.write("config.yaml", format!("format: 1\nconventions: {{windows: {{{entry}}}}}"));
        run_as(&folder, "ms_abi", "--config config.yaml --target x86_64 --cases 20000")
    };
    run("", "[rcx, rdx, r8, r9]").exits(0);
    run("__asm__ volatile(\"incq %%rsi\" :)", "rcx rdx r8 r9").exits(1).says("not preserve rsi");
    run("", "rcx edx").exits(2).says("convention `windows` of config.yaml").says("register `edx`");
    run("", "rcx}, stack: {pushed: 0").exits(2).says("cannot change");
    run("", "rcx}, stack: {reserved: 100000").exits(2).says("at most 256");
}
