//! `upgrade` and `compare` on functions that have no case.

use crate::*;

const OPS: &str = "void next(int), runtime_a(void), runtime_b(void); extern int operand;
#ifdef IMPORT
#define runtime_a runtime_b
#endif
void calls(int a) { runtime_a(); next(a); }
#ifndef LOST
void loads(int a) { next(a + operand); }
#endif
void dispatch(void (**handlers)(int), int a) { if (a) handlers[0](a); else handlers[3](7); }";
const KEYS: &str = "holes: [operand]\nexterns: ['runtime_*']";
const UPGRADE: &str = "upgrade clang clang --suite . --target x86_64";

#[test]
fn what_a_patcher_or_a_chip_would_refuse_is_a_regression() {
    let folder = suite(KEYS);
    folder.write("ops.c", OPS);
    let same = folder.run(UPGRADE);
    same.exits(0).says("no changes; 0 functions not looked at, 0 run, 3 only read");
    for (flags, words) in [
        ("--new-cflag=-mcmodel=large", "kinds of section that the old toolchain never needed"),
        ("--new-cflag=-fpic", "R_X86_64_REX_GOTPCRELX on x86_64"),
        ("--new-cflag=-DIMPORT", "runtime_b on x86_64"),
        ("--cflag=-fcf-protection --new-cflag=-fcf-protection=none", "no longer starts with one"),
        ("--new-cflag=-fno-optimize-sibling-calls", "calls its continuation next"),
        ("--new-cflag=-DLOST", "not in the new run"),
    ] {
        folder.run(&format!("{UPGRADE} {flags}")).exits(1).says("Not safe").says(words);
    }
    folder.run(&format!("{UPGRADE} --fail-on-bits")).exits(2).says("only read");
}

#[test]
fn the_rest_are_changes_and_needs_can_be_accepted() {
    let accept =
        "accept: [{imports: runtime_b, sections: .ltext, relocation_types: '*_64', reason: known}]";
    let folder = suite(&format!("{KEYS}\n{accept}"));
    folder.write("ops.c", OPS);
    for (flag, words) in [
        ("-fcf-protection", "now starts with one"),
        ("-fno-omit-frame-pointer", "now set up"),
        ("-mcmodel=large", "Change: indirect jumps"),
        ("-DIMPORT", "+runtime_b -runtime_a"),
    ] {
        folder.run(&format!("{UPGRADE} --new-cflag={flag}")).exits(0).says(words);
    }
}

#[test]
fn functions_without_a_case_are_compared_beside_those_with_one() {
    let folder = suite(&format!("{KEYS}\nbuilt_in_cases: [add_int_int]"));
    let add = "void result_int_int(int, int); void add_int_int(unsigned a, unsigned b) { result_int_int(a + b, b); }";
    folder.write("ops.c", OPS).write("add.c", add);
    let upgrade = |more: &str| folder.run(&format!("{UPGRADE} --cases 9 {more}"));
    upgrade("").exits(0).says("0 functions not looked at, 1 run, 3 only read");
    upgrade("--new-cflag=-DIMPORT").exits(1).says("x86_64::clang::calls");
    upgrade("--new-cflag=-DIMPORT loads")
        .exits(0)
        .says("3 functions not looked at, 0 run, 1 only read");
}

#[test]
fn a_second_fault_is_a_regression_beside_the_first() {
    let folder = suite("");
    let code =
        "int next(int), lost(int), LOST(int); int op(int a) { return next(lost(a) + LOST(a)); }";
    folder.write("ops.c", code);
    let upgrade = format!("{UPGRADE} --cflag=-DLOST=lost");
    folder.run(&upgrade).exits(0).says("1 failing in both runs");
    folder.run(&format!("{upgrade} --new-cflag=-DLOST=more")).exits(1).says("more is no hole");
}

#[test]
fn an_interpreter_in_the_style_of_cpython_is_audited_and_upgraded() {
    let folder = Folder::new();
    let suite = format!("--suite {}", crate::common::checkout("tests/suites/jit/interpreter"));
    folder.run(&format!("audit {suite} --toolchain clang-19 --out old")).exits(0);
    folder.run(&format!("audit {suite} --toolchain clang-22 --out new")).exits(0);
    let uops = folder.trials("new").len() / 2;
    folder.run("compare old new").exits(0).says(&format!("0 run, {uops} only read"));
    folder.run(&format!("audit {suite} --toolchain clang-22 --cflag=-fno-pic --out new")).exits(0);
    folder.run("compare old new").exits(1).says("Regression: relocation types");
}
