//! tests/conformance.rs, called as `cargo test` and nextest call it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::common::{Folder, Outcome, checkout};
use crate::support::*;

/// Cargo tells a test where the programs are, but not where another test is.
static CONFORMANCE: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = Path::new(env!("CARGO_BIN_EXE_stencilcheck"));
    let release = program.parent().unwrap().ends_with("release").then_some("--release");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["test", "--test", "conformance", "--no-run", "--message-format=json"])
        .args(release);
    let outcome = Outcome::of(cargo.current_dir(checkout("")));
    let mut messages = outcome.exits(0).text.lines().filter_map(|line| line.parse::<Value>().ok());
    let test = messages.find(|message| message["target"]["name"] == "conformance").unwrap();
    test["executable"].as_str().unwrap().into()
});

/// `line` holds variables, without their prefix, and then the arguments.
fn command(folder: &Folder, line: &str) -> Command {
    let mut command = Command::new(&*CONFORMANCE);
    let kept = ["STENCILCHECK_INSTALL", "STENCILCHECK_CACHE"];
    for (name, _) in std::env::vars().filter(|(name, _)| !kept.contains(&name.as_str())) {
        if name.starts_with("STENCILCHECK_") || name.starts_with("NEXTEST") {
            command.env_remove(name);
        }
    }
    for word in shlex::split(line).unwrap() {
        match word.split_once('=') {
            Some((name, value)) if name.starts_with("NEXTEST") => command.env(name, value),
            Some((name, value)) => command.env(format!("STENCILCHECK_{name}"), value),
            None => command.arg(word),
        };
    }
    command.current_dir(folder.path(""));
    command
}

fn test(folder: &Folder, line: &str) -> Outcome {
    Outcome::of(&mut command(folder, line))
}

#[test]
fn listing_needs_no_tool_and_prints_only_names() {
    let folder = Folder::new();
    let mut listing = command(&folder, "SEED=random OUT=out --list --format terse");
    let listed = Outcome::of(without_tools(&mut listing, &folder));
    assert_eq!(listed.exits(0).text, folder.run("list").text.replace('\n', ": test\n"));
    assert!(!folder.path("out").exists());
}

#[test]
fn the_arguments_of_libtest_select_trials() {
    let folder = routines();
    let code = "TARGET=arm64 SOURCE='wrong.c max.c' CASES=50";
    let run = |arguments: &str| test(&folder, &format!("{code} {arguments}"));
    run("").exits(1).says("1 passed; 1 failed").says("[value]").says("STENCILCHECK_REPLAY=");
    for arguments in ["max", "--skip sum", "--exact arm64::gcc::aux_arr_max_int", "FILTER=max"] {
        run(arguments).exits(0).says("aux_arr_max_int ... ok").says("1 passed; 0 failed");
    }
    for arguments in ["dot", "--skip aux", "--exact arm64::gcc::aux_arr_max", "x86::", "--ignored"]
    {
        run(arguments).exits(2).says("no trial");
    }
}

#[test]
fn a_skip_is_ignored_with_its_reason_and_never_passes_alone() {
    let folder = Folder::new();
    let singular = "TARGET=arm64 CLASS=singular FILTER='aux_arr_det sum_intarr' CASES=9";
    let run = |arguments: &str| test(&folder, &format!("{singular} {arguments}"));
    run("").exits(0).says("ignored (the case has no inputs").says("1 passed; 0 failed; 1 ignored");
    assert_eq!(run("--list --ignored").exits(0).text, "arm64::gcc::sum_intarr: test\n");
    for flag in ["", "--ignored", "--include-ignored"] {
        run(&format!("--exact arm64::gcc::sum_intarr {flag}")).exits(2).says("nothing would run");
    }
}

#[test]
fn a_skip_that_only_the_run_finds_does_not_pass_either() {
    let folder = Folder::new();
    let broken = "TARGET=arm64 CFLAG=-fno-optimize-sibling-calls CASES=9";
    test(&folder, &format!("{broken} --exact arm64::gcc::chains")).exits(2).says("nothing ran");
}

#[test]
fn a_known_failure_does_not_show_as_ok() {
    let folder = routines();
    folder.write("known.yaml", "format: 1\nknown_failures: [{kind: value, reason: old}]");
    let known = "TARGET=arm64 KNOWN_FAILURES=known.yaml";
    test(&folder, &format!("{known} SOURCE=wrong.c")).exits(0).says("ignored (known failure: old)");
    test(&folder, &format!("{known} SOURCE=sum.c")).exits(1).says("unexpected pass");
}

#[test]
fn a_bad_variable_or_a_missing_tool_is_named() {
    let folder = Folder::new();
    for (line, advice) in [
        ("CASES=many", "in STENCILCHECK_CASES"),
        ("CFLAG=\"'\"", "in STENCILCHECK_CFLAG"),
        ("SOUCRE=mine.c", "write STENCILCHECK_SOURCE"),
        ("TARGETS=arm65", "unknown target `arm65`"),
        ("x86::", "missing i686-linux-gnu-gcc, qemu-i386"),
    ] {
        let outcome = Outcome::of(without_tools(&mut command(&folder, line), &folder));
        assert!(!outcome.exits(2).says(advice).text.contains("running"), "{}", outcome.text);
    }
}

#[test]
fn a_report_is_written_and_its_failure_replays() {
    let folder = routines();
    let outcome = test(&folder, "TARGET=arm64 SOURCE=wrong.c SEED=random OUT=out");
    outcome.exits(1).says(&format!("\nseed {}\n", folder.report("out")["seed"]));
    let replay = "REPLAY=out/failures/arm64-gcc-aux_arr_sum_int.yaml";
    outcome.says(&format!("STENCILCHECK_{replay} cargo test --test conformance"));
    test(&folder, replay).exits(1).says("[value]");
    test(&folder, &format!("{replay} SOURCE=sum.c")).exits(0);
}

#[test]
fn the_processes_of_a_nextest_run_share_a_seed_and_their_reports_merge() {
    let folder = routines();
    let run = "NEXTEST_RUN_ID=7 SOURCE='wrong.c max.c' SEED=random OUT=out --nocapture --exact";
    test(&folder, &format!("{run} arm64::gcc::aux_arr_sum_int")).exits(1);
    test(&folder, &format!("{run} x86::gcc::aux_arr_max_int")).exits(0);
    let parts = "out/arm64-gcc-aux_arr_sum_int out/x86-gcc-aux_arr_max_int";
    folder.run(&format!("merge {parts} --out all")).exits(1).says("1 passed, 1 failed");

    folder.write("out/baseline/report.json", folder.read("all/report.json"));
    let left = || folder.path("out/x86-gcc-aux_arr_max_int/report.json").exists();
    test(&folder, "NEXTEST=1 OUT=out --list").exits(0);
    assert!(left());
    test(&folder, "NEXTEST=1 OUT=out SOURCE=nowhere.c --list").exits(2);
    assert!(!left() && folder.path("out/baseline/report.json").exists());
}

#[test]
fn the_rest_of_libtests_command_line_is_accepted() {
    let folder = routines();
    folder.write("min.c", MAX.replace("max", "min").replace('>', "<"));
    let code = "TARGET=arm64 SOURCE='wrong.c max.c min.c' CASES=9";
    let flags = "--no-capture --show-output --exclude-should-panic -Z unstable-options --report-time \
                 --shuffle --shuffle-seed 3";
    let outcome = test(&folder, &format!("{code} {flags} max min"));
    outcome.exits(0).says("2 passed; 0 failed").says("Flags of arm64::gcc: ");
    test(&folder, &format!("{code} max sum")).exits(1).says("1 passed; 1 failed");
}

#[test]
fn a_test_that_stops_early_leaves_no_earlier_report() {
    let folder = routines();
    let run =
        |more: &str| test(&folder, &format!("TARGET=arm64 SOURCE=sum.c CASES=9 OUT=out {more}"));
    for slip in ["SUITE=nowhere", "SEED=x", "SOUCRE=a.c", "--no-such-flag", "no_such_trial"] {
        run("").exits(0);
        run("--list").exits(0);
        assert!(folder.path("out/report.json").exists());
        run(slip).exits(2);
        assert_eq!(folder.path("out").read_dir().unwrap().count(), 0, "{slip}");
    }
}

#[test]
fn a_variable_asks_for_every_input() {
    let folder = routines();
    test(&folder, "TARGET=arm64 SOURCE=sum.c SIZE=0 EXHAUSTIVE=1 OUT=out").exits(0);
    assert_eq!(folder.trials("out")[0]["exhaustive"], true);
}
