//! Which trials and inputs the options select, and the selections that are refused.

use itertools::Itertools;

use crate::common::{Folder, Outcome};
use crate::support::*;

#[test]
fn filters_add_up_and_listing_needs_no_tool() {
    let folder = Folder::new();
    let list = |line: &str| Outcome::of(without_tools(&mut folder.command(line), &folder));
    let all = list("list");
    let targets = all.exits(0).text.lines().filter_map(|name| name.split("::").next());
    assert_eq!(targets.unique().count(), 12);
    let two = list("list --target x86 --target mips mips::gcc::sum_intarr x86::gcc::aux_arr_det");
    assert_eq!(two.exits(0).text, "x86::gcc::aux_arr_det_float\nmips::gcc::sum_intarr\n");
}

#[test]
fn bad_usage_is_refused_before_any_tool_is_needed() {
    let folder = routines();
    folder.write("wide/suite.yaml", "format: 1\nsources: [../sum.c]\n");
    folder.write("wide/cases/wide.yaml", WIDE_CASE);
    for (arguments, advice) in [
        ("--target arm65", "unknown target `arm65`; use one of: arm64, "),
        ("--toolchain icc", "unknown toolchain `icc`; use one of: gcc, "),
        ("--target armv6 --toolchain gcc-11", "its targets are arm64"),
        ("--class plain", "ordinary"),
        ("dot no_such_symbol", "contains `no_such_symbol`"),
        ("mips::", "--target"),
        ("--class singular sum_int", "no inputs of class singular"),
        ("--require 'no_such_*'", "matches no symbol"),
        ("--cases 0", "from 1 to"),
        ("--jobs 0", "from 1 to 1024"),
        ("--jobs 100000", "from 1 to 1024"),
        ("--seed one", "`random`"),
        ("--size 9..3", "lower end first"),
        ("--size 1048577", "the limit for a size is 1048576"),
        ("--size 5000 matmul", "past the limit"),
        ("--size 1048576 --target armv7mthumb --suite wide", "the board's memory"),
        ("--shard 0/3", "I from 1 to N"),
        ("--shard 1/3 arm64::gcc::sum_intarr", "ask for fewer"),
        ("--suite nowhere", "nowhere"),
        ("--source nowhere.c", "nowhere.c does not exist; correct the path"),
        ("--source '{target}.c' --target x86", "x86.c does not exist"),
        ("--source wide/suite.yaml", "--object"),
        ("--source wide", "holds no .c"),
        ("--known-failures nowhere.yaml", "cannot read nowhere.yaml"),
    ] {
        let mut command = folder.command(&format!("run {arguments}"));
        Outcome::of(without_tools(&mut command, &folder)).exits(2).says(advice);
    }
}

#[test]
fn a_suite_names_its_default_targets() {
    let folder = routines();
    folder.write("suite.yaml", "format: 1\nsources: [sum.c]\ntargets: [armv6, s390x]\n");
    folder.write("cases/wide.yaml", WIDE_CASE);
    for (options, names) in [
        ("", "armv6::gcc::touch\ns390x::gcc::touch\n"),
        ("--toolchain gcc-11", "s390x::gcc-11::touch\n"),
        ("--target x86", "x86::gcc::touch\n"),
    ] {
        assert_eq!(folder.run(&format!("list --suite . {options}")).exits(0).text, names);
    }
}

const WIDE_CASE: &str = "format: 1
cases:
  - name: touch
    sizes: {n: 1..9}
    inputs: {a: 'f32[n, 5]'}
    routine: touch(a)
";

#[test]
fn a_missing_tool_names_itself_and_the_command_to_run() {
    let folder = Folder::new();
    for line in ["run", "doctor", "inspect sum_intarr", "run --skip-missing"] {
        let mut command = folder.command(&format!("{line} --target arm64"));
        let outcome = Outcome::of(without_tools(&mut command, &folder));
        outcome.exits(2).says("missing aarch64-linux-gnu-gcc").says("--install");
        assert_eq!(outcome.text.contains("qemu-aarch64"), !line.starts_with("inspect"), "{line}");
    }
}

#[test]
fn a_missing_tool_stops_the_run_unless_it_is_skipped_or_filtered_out() {
    let folder = routines();
    let both = "--source sum.c --toolchain gcc --toolchain lost=./lost-gcc";
    quick(&folder, both).exits(2).says("lost-gcc").says("--skip-missing");
    quick(&folder, &format!("{both} ::gcc::")).exits(0);
    quick(&folder, &format!("{both} --skip-missing aux_arr_sum_int")).exits(0).says("1 skipped");
    assert_eq!(verdicts(&folder, "out"), ["aux_arr_sum_int pass", "aux_arr_sum_int skip"]);
    assert_eq!(folder.trials("out")[1]["inputs"], 0);
}

#[test]
fn size_and_class_reach_the_code() {
    let folder = Folder::new();
    let only_if = |condition| SUM.replace("return sum", &format!("return sum + !({condition})"));
    for (options, condition) in [
        ("--size 0", "n == 0"),
        ("--size 1000", "n == 1000"),
        ("--size 5..7", "n >= 5 && n <= 7"),
        ("--class exact", "n == 0 || (a[0] > -100000 && a[0] < 100000)"),
    ] {
        folder.write("sum.c", only_if(condition));
        quick(&folder, &format!("--source sum.c {options}")).exits(0);
        quick(&folder, "--source sum.c").exits(1);
    }
}

#[test]
fn a_random_seed_is_printed_and_repeats_the_run() {
    let folder = routines();
    let run = |seed: &str| {
        let outcome = quick(&folder, &format!("--source sum.c --seed {seed}"));
        let report = folder.report("out");
        (outcome, report["seed"].to_string(), report["trials"][0]["digest"].to_string())
    };
    let (outcome, seed, digest) = run("random");
    outcome.exits(0).says(&format!("\nseed {seed}\n"));
    assert_eq!(run(&seed).2, digest);
    assert_ne!(run("random").2, digest);
}
