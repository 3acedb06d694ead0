//! Literals, addresses of elements, lists of sizes, `align` and `read_after`.

use crate::common::Folder;
use crate::{TARGETS, must_catch, must_pass};

#[test]
fn right_code_passes_alone_and_in_runs() {
    must_pass("arguments", &format!("--cases 3000 --target {TARGETS},x86,riscv64,s390x,tricore"));
}

#[test]
fn one_byte_beyond_read_after_is_caught() {
    let faults = [
        [
            "sum_in_words",
            "memory",
            "`a` (index 3, length 0), where `read_after` lets it only read 3",
        ],
        ["copy_in_words", "memory", "past the end of `out` (index 9, length 4)"],
        ["drop", "value", "expected  &stack[2]\n  result    &stack[1]"],
    ];
    must_catch("arguments", 1, &format!("--target {TARGETS}"), &faults);
}

#[test]
fn what_may_be_read_must_not_matter_nor_be_written() {
    let faults = [
        ["sum_in_words", "value", "changes with the garbage"],
        ["copy_in_words", "memory", "writes past the end of `out` (index 8, length 4)"],
        ["drop", "value", "`7` does not reach next intact"],
    ];
    must_catch("arguments", 2, &format!("--target {TARGETS}"), &faults);
}

#[test]
fn an_operand_is_no_more_aligned_than_it_says_and_a_size_shrinks_within_its_list() {
    let faults = [
        ["sum_in_words", "value", "where the buffers lie"],
        ["copy_in_words", "value", "out[0]"],
        ["drop", "value", "`null` does not reach next intact"],
    ];
    let verdicts = must_catch("arguments", 3, "--target arm64", &faults);
    assert!(verdicts.iter().any(|verdict| verdict.trial.to_string().contains("n = 8")));
}

#[test]
fn only_a_result_may_stay_on_the_x87_stack() {
    must_pass("arguments", "--cases 3000 --target x86 --toolchain clang ignored");
    must_catch("arguments", 1, "--target x86", &[["ignored_int", "abi", "x87 stack"]]);
}

#[test]
fn more_arguments_than_a_call_can_pass_are_refused() {
    let (folder, zeros) = (Folder::new(), ", 0".repeat(150));
    let case = format!("{{name: f, inputs: {{a: int}}, routine: 'f(a{zeros})'}}");
    folder.write("suite.yaml", "format: 1\nsources: [f.c]").write("f.c", "void f(void) {}");
    folder.write("cases/f.yaml", format!("format: 1\ncases: [{case}]"));
    folder.run("run --suite . --target x86_64").exits(2).says("f has too many arguments");
}
