//! What the tracer adds to reports and comparisons, and what they say without it.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::common::{Folder, Outcome};
use crate::support::*;

/// No input is that long, so the branch on line 3 goes one way only.
const DEAD: &str = "int aux_arr_sum_int(const int *a, int n) {
    unsigned sum = 0;
    if (n > 5000000) __builtin_trap();
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}\n";

const RULE: &str = "format: 1\nknown_failures: [{kind: coverage, reason: a guard}]\n";

fn code() -> Folder {
    let folder = routines();
    let slow = SUM.replace("return", "for (volatile int i = 0; i < 9999; i++) {}\nreturn");
    folder.write("dead.c", DEAD).write("slow.c", slow).write("rules.yaml", RULE);
    folder
}

fn run(folder: &Folder, arguments: &str) -> Outcome {
    folder.run(&format!("run --target arm64 --cases 200 --cflag=-O1 {arguments}"))
}

#[test]
fn an_unreached_direction_has_its_place_and_its_line() {
    let folder = code();
    let outcome = run(&folder, "--source dead.c --out out");
    outcome.exits(0).says("Coverage: 5 of 6 branch directions (83.3%)").says("Least covered");
    outcome.says("aux_arr_sum_int+0x").says("(dead.c:3) never");
    let trial = &folder.trials("out")[0];
    let coverage = &trial["coverage"];
    assert_eq!([&coverage["reached"], &coverage["total"]], [5, 6]);
    assert_eq!(coverage["unreached"][0]["source"], "dead.c:3");
    assert!(trial["instructions"].as_f64() > Some(5.0));
    let lcov = folder.read("out/coverage.lcov");
    assert!(lcov.contains("SF:dead.c\n") && lcov.contains("BRF:6\nBRH:5\n"), "{lcov}");
    // The code that ran was built without line information.
    assert!(!outcome.text.contains(" -g1"));

    run(&folder, "--source nowhere.c --out out").exits(2);
    assert!(!folder.path("out/coverage.lcov").exists());
}

#[test]
fn merge_joins_the_coverage_of_its_parts() {
    let folder = code();
    let both = "--source dead.c --source max.c";
    run(&folder, &format!("{both} --out whole")).exits(0);
    for index in 1..=2 {
        run(&folder, &format!("{both} --shard {index}/2 --out {index}")).exits(0);
    }
    folder.run("merge 1 2 --out merged").exits(0);
    assert_eq!(folder.read("merged/coverage.lcov"), folder.read("whole/coverage.lcov"));
    assert_eq!(folder.read("merged/coverage.lcov").matches("SF:").count(), 2);
    run(&folder, &format!("{both} --shard 2/2 --min-coverage 1 --out 2")).exits(0);
    folder.run("merge 1 2 --out merged").exits(2).says("--min-coverage");
}

#[test]
fn too_little_coverage_fails_unless_a_rule_expects_it() {
    let folder = code();
    let dead = |arguments: &str| run(&folder, &format!("--source dead.c {arguments}"));
    dead("--min-coverage 83").exits(0);
    dead("--min-coverage 84%").exits(1).says("[coverage]").says("(dead.c:3) never");
    dead("--min-coverage 101").exits(2).says("from 0 to 100");
    dead("--min-coverage 84 --known-failures rules.yaml").exits(0).says("1 known failure");
    dead("--min-coverage 83 --known-failures rules.yaml").exits(1).says("unexpected pass");
    dead("--known-failures rules.yaml").exits(0).says("1 passed");

    // Asking for less mends nothing.
    dead("--source max.c --min-coverage 84 --out old").exits(1);
    dead("--source max.c --out lax").exits(0);
    folder.run("compare old lax").exits(0).says("1 not known to be fixed");
    run(&folder, "--source sum.c --source max.c --min-coverage 84 --out new").exits(0);
    folder.run("compare old new").exits(0).says("Change: fixed");
}

#[test]
fn a_comparison_leads_with_the_worst_slowdown() {
    let folder = code();
    run(&folder, "--source sum.c --out old").exits(0);
    run(&folder, "--source slow.c --out new").exits(0);
    let outcome = folder.run("compare old new --format markdown");
    let headline = outcome.exits(0).text.lines().next().unwrap();
    assert!(headline.contains("worst slowdown") && headline.contains("× the"), "{headline}");
    let limited = |runs: &str| folder.run(&format!("compare {runs} --max-instruction-growth 50"));
    limited("old new").exits(1).says("Regression: instructions executed");
    assert!(!limited("new old").exits(0).text.contains("slowdown"));

    run(&folder, "--source slow.c --seed 2 --out other").exits(0);
    folder.run("compare old other").exits(0).says("Instructions are not compared in 1");
    limited("old other").exits(2).says("--seed 2");
}

#[test]
fn checks_that_need_the_tracer_are_named_where_it_is_missing() {
    let folder = code();
    let missing = "accesses, alignment, coverage, timing";
    let untraced = "--source sum.c --no-trace";
    let emulator = "#!/bin/sh\necho \"version 9.0.0 $1\"\n[ \"$1\" != -plugin ]\n";
    let emulator = folder.write("plain/qemu-aarch64", emulator).path("plain/qemu-aarch64");
    std::fs::set_permissions(emulator, PermissionsExt::from_mode(0o755)).unwrap();
    folder
        .run("doctor --target arm64 --emulator ./plain")
        .exits(0)
        .says(&format!("lacks     {missing}"));
    run(&folder, &format!("{untraced} --out new")).exits(0).says("Missing checks").says(missing);
    assert!(folder.read("new/junit.xml").contains(missing));
    let trial = &folder.trials("new")[0];
    assert_eq!(json!([trial["coverage"], trial["instructions"]]), json!([null, null]));
    run(&folder, &format!("{untraced} --min-coverage 1")).exits(2).says("needs the tracer");

    run(&folder, "--source sum.c --out old").exits(0);
    folder.run("compare old new").exits(0).says("Safe as far as checked").says("lacks the checks");
    folder.run("compare old new --max-instruction-growth 5").exits(2).says("Only the tracer");
}
