//! The HTML pages, away from the run that made them.

use crate::browser::browse;
use crate::common::{Folder, Outcome};
use crate::support::*;

/// One fault on two targets, and a routine with an unreached branch, merged from `part` to `all`.
fn merged() -> Folder {
    let folder = routines();
    folder.write("max.c", MAX.replace("    for", "if (n > 5000000) __builtin_trap();\nfor"));
    let run = "run --target arm64,x86 --source wrong.c --source max.c --cflag=-O1 --cases 200";
    folder.run(&format!("{run} --out part")).exits(1);
    folder.run("merge part --out all").exits(1);
    std::fs::remove_dir_all(folder.path("part")).unwrap();
    folder
}

/// Runs a command that starts with the program's name.
fn paste(folder: &Folder, command: &str) -> Outcome {
    folder.run(command.strip_prefix("stencilcheck ").unwrap())
}

#[test]
fn a_merged_report_replays_its_own_copy_and_the_page_names_no_folder() {
    let folder = merged();
    let message = folder.trials("all")[1]["failure"]["message"].as_str().unwrap().to_owned();
    paste(&folder, message.rsplit_once("  replay    ").unwrap().1).exits(1).says("[value]");
    let page = folder.read("all/index.html");
    assert!(!page.contains("/failures/") && page.contains("\"failures/arm64-gcc-"));
    assert!(folder.report("all")["finished"].is_u64());
}

#[test]
fn a_copy_of_the_page_filters_sorts_links_and_replays() {
    let folder = merged();
    std::fs::rename(folder.path("all"), folder.path("a copy")).unwrap();
    let (page, script) = ("a copy/index.html", include_str!("fixtures/page.js"));
    let command = browse(&folder, page, "trial=arm64::gcc::aux_arr_max_int", script);
    paste(&folder, &command).exits(1).says("[value]");
}

#[test]
fn failures_are_grouped_by_fault_and_known_ones_counted_apart() {
    let folder = routines();
    let stencil = "extern int ref_arg0[], ref_arg1, ref_out; void result_int_ref(void);
        void sum_intarr(void) { ref_out = aux_arr_sum_int(ref_arg0, ref_arg1); result_int_ref(); }";
    let calls = |name, operator| {
        format!(
            "void {name}_int_int(int a, int b) {{ result_int_int(a {operator} b, b); asm(\"\"); }}"
        )
    };
    let lost_jumps = [calls("bwor", '|'), calls("bwand", '&')].concat();
    let rule = "format: 1\nknown_failures: [{symbol: '*max*', kind: value, reason: old}]";
    folder.write("code/sum.c", folder.read("wrong.c") + stencil);
    folder.write("code/bits.c", format!("void result_int_int(int, int); {lost_jumps}"));
    folder.write("code/max.c", MAX.replace('>', "<")).write("known.yaml", rule);
    let run = quick(&folder, "--target x86_64 --source code --known-failures known.yaml");
    assert_eq!(run.exits(1).text.matches("FAIL ").count(), 2, "{}", run.text);
    browse(&folder, "out/index.html", "", include_str!("fixtures/faults.js"));
}

#[test]
fn functions_that_were_only_read_are_shown_with_their_facts() {
    let folder = routines();
    let calls = |name| format!("int {name}(int n) {{ return n > 3 ? missing(n) : 7; }}");
    let extra = format!("int missing(int); {}{}", calls("first"), calls("second"));
    folder.write("extra.c", extra + "int twice(int n) { return 2 * n; }");
    let code = "--target arm64 --source sum.c --source extra.c --cases 50";
    folder.run(&format!("upgrade gcc gcc {code} --new-cflag=-O0 --out up")).exits(1);
    let link = "trial=arm64::gcc::first";
    browse(&folder, "up/old/index.html", link, include_str!("fixtures/only_read.js"));
    let script = r#"async function use() { return texts("dialog dd, dialog p").join("|"); }"#;
    let facts = browse(&folder, "up/comparison.html", link, script);
    assert!(facts.contains("it was only read") && facts.contains("frame pointer"), "{facts}");
}

#[test]
fn the_comparison_filters_sorts_and_shows_diffs() {
    let folder = routines();
    let code = "--target arm64 --source sum.c --source max.c --cases 50";
    folder.run(&format!("upgrade gcc gcc {code} --new-cflag=-O0 --out up")).exits(0);
    let link = "trial=arm64::gcc::aux_arr_max_int";
    browse(&folder, "up/comparison.html", link, include_str!("fixtures/comparison.js"));
}

#[test]
fn code_that_has_only_moved_shows_no_difference() {
    let folder = routines();
    let extra = "#ifdef __clang__\nnop\n#endif\n";
    let code =
        format!(".globl aux_arr_sum_int\naux_arr_sum_int: cbz w1, 1f\n{extra}mov w0, #0\n1: ret\n");
    folder.write("sum.S", code);
    let shown =
        folder.run("inspect aux_arr_sum_int --target arm64 --toolchain gcc,clang --source sum.S");
    let diff = shown.exits(0).text.split_once(" → ").unwrap().1;
    let changes: Vec<_> = diff.lines().filter(|line| line.starts_with(['-', '+'])).collect();
    assert!(matches!(changes[..], [only] if only.ends_with("nop")), "{diff}");
}
