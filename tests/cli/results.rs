//! What a run writes, and the commands that read it.

use serde_json::{Value, json};

use crate::common::{Folder, checkout};
use crate::support::*;

#[test]
fn a_failure_reaches_every_report() {
    let folder = routines();
    quick(&folder, "--source wrong.c --source max.c --seed 7").exits(1).says("1 passed, 1 failed");
    let report = folder.report("out");
    assert_eq!([&report["format"], &report["seed"]], [1, 7]);
    let [passed, failed] = &folder.trials("out")[..] else { panic!("{report}") };
    let fields = |trial: &Value| json!(["target", "toolchain", "status"].map(|key| &trial[key]));
    assert_eq!(fields(passed), json!(["arm64", "gcc", "pass"]));
    assert_eq!(fields(failed), json!(["arm64", "gcc", "fail"]));
    assert!(passed["inputs"].as_u64() >= Some(50) && passed.get("failure").is_none());
    assert!((1..50).contains(&failed["inputs"].as_u64().unwrap()));
    assert!(folder.path("out").join(failed["failure"]["replay"].as_str().unwrap()).is_file());

    let junit = folder.read("out/junit.xml");
    assert_eq!((junit.matches("<testcase ").count(), junit.matches("<failure ").count()), (2, 1));
    assert!(folder.read("out/index.html").contains("1 passed, 1 failed"));
    folder.run("summary out").exits(0).says("## ❌ 1 passed, 1 failed");
}

#[test]
fn results_depend_on_neither_workers_nor_other_targets() {
    let folder = routines();
    folder.write("rare.c", SUM.replace("return sum", "return sum + (sum % 2999 == 2998)"));
    let run = "run --target arm64 --source rare.c --source max.c --cases 20000 --class ordinary";
    folder.run(&format!("{run} --jobs 1 --out one")).exits(1);
    folder.run(&format!("{run} --jobs 5 --out five")).exits(1);
    assert_eq!(findings(&folder, "one"), findings(&folder, "five"));
    folder.run(&format!("{run} --target armv7mthumb --out two")).exits(1);
    let (alone, together) = (findings(&folder, "one"), findings(&folder, "two"));
    assert_eq!((&alone[0], &alone[1]["inputs"]), (&together[0], &together[1]["inputs"]));
}

#[test]
fn three_shards_merged_equal_one_run() {
    let folder = routines();
    folder.write("min.c", MAX.replace("max", "min").replace('>', "<"));
    let run = "run --target arm64,x86 --source wrong.c --source max.c --source min.c --cases 50";
    folder.run(&format!("{run} --out whole")).exits(1);
    for index in 1..=3 {
        folder.run(&format!("{run} --shard {index}/3 --out {index}"));
    }
    folder.run("merge 3 1 2 --out merged").exits(1).says("4 passed, 2 failed");
    assert_eq!(findings(&folder, "merged"), findings(&folder, "whole"));
    folder.run("replay merged/failures/x86-gcc-aux_arr_sum_int.yaml").exits(1);

    folder.run(&format!("{run} --shard 2/3 --seed 2 --out other"));
    for (parts, cause) in [
        ("1 3", "missing shard 2/3"),
        ("1 2 2 3", "overlap"),
        ("1 other 3", "mismatched"),
        ("1 2 3 4", "no report at 4"),
    ] {
        folder.run(&format!("merge {parts} --out refused")).exits(2).says(cause);
        assert!(!folder.path("refused").exists());
    }
}

#[test]
fn every_shard_has_something_to_run() {
    let folder = Folder::new();
    for index in 1..=2 {
        let selection = "sum_intarr aux_arr_sum_int aux_arr_det --target x86 --class singular";
        quick(&folder, &format!("{selection} --shard {index}/2")).exits(0).says("1 passed");
    }
}

#[test]
fn a_shard_that_only_skips_a_target_merges_with_one_that_runs_it() {
    let folder = Folder::new();
    let run = "run aux_arr_det aux_arr_sum_int --target x86,arm64,armv7 --class singular --cases 9";
    for index in 1..=2 {
        folder.run(&format!("{run} --shard {index}/2 --out {index}")).exits(0);
    }
    folder.run("merge 1 2 --out out").exits(0).says("3 passed, 0 failed, 3 skipped");
}

#[test]
fn a_rule_for_what_only_an_audit_finds_holds_with_and_without_a_report() {
    let folder = Folder::new();
    let code = "void result_int_int(int, int);
        __attribute__((noinline)) static int sum(unsigned a, unsigned b) { return a + b; }
        void add_int_int(int a, int b) { result_int_int(sum(a, b), b); }";
    let rules = "format: 1\nknown_failures: [{symbol: add_int_int, kind: relocation, reason: old}]";
    folder.write("add.c", code).write("known.yaml", rules);
    let options = "add_int_int --target x86_64 --source add.c --known-failures known.yaml";
    for command in ["audit", "run --cases 9", "run --cases 9 --out out"] {
        folder.run(&format!("{command} {options} --cflag=-fno-function-sections")).exits(0);
        folder.run(&format!("{command} {options}")).exits(i32::from(command != "audit"));
    }
}

#[test]
fn upgrade_runs_both_sides_and_compares() {
    let folder = routines();
    folder.write("sum.c", SUM.replace("return sum", "return sum + SLIP"));
    let upgrade = "upgrade gcc gcc --target arm64 --source sum.c --cases 50 --cflag=-DSLIP=0";
    folder.run(&format!("{upgrade} --new-cflag=-O0")).exits(0).says("Safe").says("added -O0");
    folder.run(&format!("{upgrade} --new-cflag=-O0 --max-stack-growth 10")).exits(1);
    let outcome = folder.run(&format!("{upgrade} --new-cflag=-DSLIP=1 --out up --format markdown"));
    outcome.exits(1).says("Regression: new failures").says(&folder.read("up/comparison.md"));
    folder.run("compare up/old up/new --format html").exits(1).says("</html>");
    folder.run("upgrade gcc icc --out never").exits(2).says("unknown toolchain `icc`");
    assert!(!folder.path("never").exists());
}

/// The fixture was written by version 0.1.0, and is never written again.
#[test]
fn a_report_of_format_1_still_opens() {
    let folder = Folder::new();
    let old = shlex::try_quote(&checkout("tests/cli/fixtures/format-1")).unwrap().into_owned();
    folder.run(&format!("summary {old}")).exits(0).says("1 passed, 1 failed, 1 skipped");
    folder.run(&format!("merge {old} --out copy")).exits(1).says("1 known failure");
    folder.run(&format!("compare {old} copy")).exits(0).says("no regressions and no changes");
    folder.write("copy/report.json", folder.read("copy/report.json").replacen(":1,", ":2,", 1));
    folder.run("summary copy").exits(2).says("format 2");
}

#[test]
fn upgrade_is_not_safe_about_code_that_it_never_ran() {
    let folder = routines();
    folder.write("helper.c", "int helper(void) { return 1; }");
    let upgrade = "upgrade gcc gcc --target arm64 --source sum.c --source max.c --cases 50";
    folder.run(&format!("{upgrade} --cflag=-Dint=,")).exits(2).says("no trial passes in both");
    folder.run(&format!("{upgrade} --new-cflag=-Dint=,")).exits(1).says("Not safe");
    folder.run(upgrade).exits(0).says("0 functions not looked at").says("Flags of arm64::gcc");
    let partial = folder.run(&format!("{upgrade} --source helper.c sum"));
    partial.exits(0).says("2 functions not looked at").says("no case: arm64::gcc::helper");
    partial.says("not selected: arm64::gcc::aux_arr_max_int");
}

#[test]
fn a_command_that_stops_early_leaves_no_earlier_result() {
    let folder = routines();
    let code = "--target arm64 --source sum.c --cases 9";
    quick(&folder, "--source sum.c").exits(0);
    let files = || {
        let entries = walkdir::WalkDir::new(folder.path("to")).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).count()
    };
    for (good, slips) in [
        (format!("run {code}"), &["--suite nowhere", "--target vax", "--seed x", "nothing"][..]),
        (format!("upgrade gcc gcc {code}"), &["--suite nowhere", "--new-emulator none"]),
        ("compare out out".into(), &["--format pdf"]),
        ("merge out".into(), &["out", "nowhere"]),
    ] {
        for (slip, out) in
            slips.iter().map(|slip| (slip, "--out to")).chain([(&"--no", "--out=to")])
        {
            folder.run(&format!("{good} {out}")).exits(0);
            folder.run(&format!("{good} {out} --help")).exits(0);
            assert!(files() >= 2);
            folder.run(&format!("{good} {slip} {out}")).exits(2);
            assert_eq!(files(), 0, "{good} {slip}");
        }
    }
}

#[test]
fn a_command_removes_neither_its_input_nor_the_files_of_others() {
    let folder = routines();
    quick(&folder, "--source sum.c").exits(0);
    for line in
        ["merge ./out nowhere", "merge out/report.json --no", "compare out nowhere", "list --no"]
    {
        folder.run(&format!("{line} --out out")).exits(2);
        assert!(folder.path("out/junit.xml").exists() && folder.path("out/report.json").exists());
    }
    folder.run("merge out --out out").exits(0);

    let names = ["site/index.html", "site/junit.xml", "site/report.json", "site/comparison.md"];
    names.iter().for_each(|name| _ = folder.write(name, "mine"));
    for line in ["run --source nowhere", "compare a b"] {
        folder.run(&format!("{line} --out site")).exits(2);
    }
    assert_eq!(names.map(|name| folder.read(name)), ["mine"; 4]);
}
