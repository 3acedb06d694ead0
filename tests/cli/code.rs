//! `--source`, `--cflag`, `--require` and `--known-failures`.

use crate::common::Folder;
use crate::support::*;

#[test]
fn only_what_is_defined_runs_and_the_summary_tells_the_rest() {
    let folder = routines();
    folder.write("extra.c", "int aux_arr_summ_int(void) { return 0; }");
    let outcome = quick(&folder, "--source sum.c --source extra.c");
    outcome
        .exits(0)
        .says("cases not run, as the code lacks abs_float, ")
        .says("1 symbol without a case: aux_arr_summ_int.");
    assert_eq!(verdicts(&folder, "out"), ["aux_arr_sum_int pass"]);
    quick(&folder, "--source extra.c")
        .exits(2)
        .says("no symbol that has a case, only aux_arr_summ");
    quick(&folder, "--source sum.c max_int").exits(2).says("defines none of the symbols");
    assert!(!quick(&folder, "aux_arr_sum_int").exits(0).text.contains("not run"));
}

#[test]
fn each_target_gets_its_own_file_and_none_may_run_nothing() {
    let folder = routines();
    folder.write("arm64/f.c", SUM).write("x86/f.c", MAX);
    quick(&folder, "--target x86 --source '{target}'").exits(0);
    assert_eq!(verdicts(&folder, "out"), ["aux_arr_sum_int pass", "aux_arr_max_int pass"]);
    folder.write("x86/f.c", "");
    quick(&folder, "--target x86 --source '{target}'").exits(2).says("x86::gcc: the code defines");
}

#[test]
fn a_compile_error_fails_the_run_whatever_else_is_selected() {
    let folder = routines();
    folder.write("broken.c", MAX.replace("return best;", "return worst;"));
    folder.write("caller.c", "int f(void) { return aux_arr_sum_int(oops); }");
    let (sum, max) = ("aux_arr_sum_int pass", "aux_arr_max_int fail compile");
    for (arguments, expected) in [
        ("--source broken.c", &[max][..]),
        ("--source broken.c --source sum.c", &[max, sum]),
        ("--source broken.c --source sum.c sum_int", &[sum, "broken.c fail compile"]),
        ("--source broken.c dot", &["broken.c fail compile"]),
        ("--source caller.c --source sum.c", &[sum, "caller.c fail compile"]),
    ] {
        quick(&folder, arguments).exits(1).says("undeclared");
        assert_eq!(verdicts(&folder, "out"), expected, "{arguments}");
    }
    quick(&folder, "--source broken.c --source caller.c").says("worst").says("oops");
}

#[test]
fn warnings_are_no_errors_until_a_flag_says_so() {
    let folder = routines();
    folder.write("sloppy.c", SUM.replace("unsigned sum", "int unused; unsigned sum"));
    quick(&folder, "--source sloppy.c --cflag=-Wall").exits(0);
    quick(&folder, "--source sloppy.c --cflag=-Wall --cflag -Werror").exits(1).says("unused");
}

#[test]
fn odd_names_stay_names() {
    let folder = routines();
    folder.write("a b/-o $(x) 'é' <i>#.c", folder.read("wrong.c")).write("a b/old.c/max.c", MAX);
    folder.write("a b/.#lock.c", "not C");
    let outcome = folder.run("run --target arm64 --source 'a b' --out 'o \"ut'");
    let expected = ["aux_arr_max_int pass", "aux_arr_sum_int fail value"];
    assert_eq!(verdicts(&folder, "o \"ut"), expected);
    let command = outcome.exits(1).text.rsplit_once(" replay ").unwrap().1.lines().next().unwrap();
    folder.run(&format!("replay {command}")).exits(1).says("[value]");
}

#[test]
fn a_required_symbol_that_is_lost_fails_even_under_a_filter() {
    let folder = routines();
    quick(&folder, "--source sum.c --require 'aux_arr_sum_i*'").exits(0);
    for filter in ["", "sum_int"] {
        quick(&folder, &format!("--source sum.c --require 'aux_arr_max_i*' {filter}")).exits(1);
        let expected = ["aux_arr_max_int fail undefined-symbol", "aux_arr_sum_int pass"];
        assert_eq!(verdicts(&folder, "out"), expected);
    }
}

#[test]
fn a_known_failure_excuses_exactly_what_it_describes() {
    let folder = routines();
    for (source, rule, code, verdict) in [
        ("wrong.c", "kind: value", 0, "xfail value"),
        (
            "wrong.c",
            "kind: value, compiler_version: '>=4', emulator_version: '>2'",
            0,
            "xfail value",
        ),
        ("wrong.c", "kind: value, compiler_version: '<4'", 1, "fail value"),
        ("wrong.c", "kind: value, target: x86*", 1, "fail value"),
        ("wrong.c", "kind: memory", 1, "fail value"),
        ("sum.c", "kind: value", 1, "fail value"),
        ("sum.c", "kind: value, emulator_version: '<2'", 0, "pass"),
    ] {
        folder.write("known.yaml", format!("format: 1\nknown_failures: [{{{rule}, reason: why}}]"));
        let outcome = quick(&folder, &format!("--source {source} --known-failures known.yaml"));
        let is_unexpected = outcome.exits(code).text.contains("unexpected pass");
        assert_eq!(is_unexpected, (source, code) == ("sum.c", 1));
        assert_eq!(verdicts(&folder, "out"), [format!("aux_arr_sum_int {verdict}")], "{rule}");
    }
}

#[test]
fn with_an_entry_each_file_is_the_stencil_of_its_name() {
    let stencil = |body: &str| {
        format!(
            "void next(unsigned), runtime(void); unsigned add(unsigned, unsigned); extern char spare;
             int twice = 2;
             void op(unsigned a, unsigned b) {{ if (&spare == (char *)1) runtime(); next({body}); }}"
        )
    };
    let folder = Folder::new();
    let case = |name| {
        format!(
            "- {{name: {name}, inputs: {{a: u32, b: u32}}, outputs: {{r: u32}}, reference: {name},
               stencil: {{name: '{name}(a, b)', continuation: next(r)}}}}\n"
        )
    };
    let keys = "format: 1\nsources: [.]\nentry: op\nholes: [sp*]\nexterns: [runtime]";
    folder.write("suite.yaml", keys);
    folder.write("cases/all.yaml", format!("format: 1\ncases:\n{}{}", case("add"), case("sub")));
    // The routine `add` is not the stencil `add`.
    folder.write("add.c", stencil("add(a, b)")).write("sub.c", stencil("a - b * (twice - 1)"));
    folder.write("routines.c", "unsigned add(unsigned a, unsigned b) { return a + b; }");
    quick(&folder, "--suite . ::add ::sub").exits(0);

    folder.write("slip.c", "void po(void) {}").write("sub.c", "not C");
    quick(&folder, "--suite . ::add ::sub").exits(1).says("slip.c does not define op");
    let expected = ["add pass", "slip fail undefined-symbol", "sub fail compile"];
    assert_eq!(verdicts(&folder, "out"), expected);

    folder.write("more/add.c", stencil("a"));
    quick(&folder, "--suite .").exits(2).says("are both the stencil add");
}
