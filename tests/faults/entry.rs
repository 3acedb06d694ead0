//! Whatever an ABI leaves open is as bad as it may be, and what a chip refuses fails.

use crate::common::{Folder, MAIN_TARGETS};
use crate::run::{Verdict, fixture, run};

/// Runs code as it is, and requires that all of it passes once it is fixed.
fn broken(arguments: &str) -> Vec<Verdict> {
    for verdict in run(&Folder::new(), &format!("{arguments} --cflag=-DFIXED")) {
        verdict.must_be("pass", "");
    }
    run(&Folder::new(), arguments)
}

#[test]
fn code_that_assumes_too_much_of_its_entry_fails() {
    let (suite, source) = (fixture("entry"), fixture("entry/assumes.S"));
    let targets = "arm64,x86_64,armv81mthumb,armv7,mips";
    let verdicts = broken(&format!("--suite {suite} --source {source} --target {targets}"));
    assert_eq!(verdicts.len(), 17);
    for verdict in &verdicts {
        match verdict.symbol.as_str() {
            "upper_lane" | "spare_lane" | "float_lane" | "carry_flag" => {
                verdict.must_be("value", "")
            }
            "narrow" | "upper_half" => verdict.must_be("value", "the bits above a narrow argument"),
            "aligned_stack" => verdict.must_be("trap", "misaligned"),
            "crooked_stack" => {
                verdict.must_be("trap", "a stack pointer that the chip needs aligned")
            }
            "half_flush" => verdict.must_be("abi", "preserve FPSCR"),
            "predicated" => verdict.must_be("abi", "preserve VPR"),
            "keeps_gp" => verdict.must_be("abi", "preserve gp"),
            "below_stack" => verdict.must_be("abi", "below the stack pointer"),
            "null_read" => verdict.must_be("memory", "reads 4 bytes at 0x0"),
            other => panic!("{other} has no expected verdict"),
        };
    }
}

#[test]
fn position_independent_mips_code_may_change_gp() {
    let (suite, source) = (fixture("entry"), fixture("entry/assumes.S"));
    let arguments = format!("--suite {suite} --source {source} --target mips --cflag=-mabicalls");
    run(&Folder::new(), &arguments)[0].must_be("pass", "");
}

#[test]
fn an_access_that_only_qemu_allows_fails() {
    let (suite, source) = (fixture("entry"), fixture("entry/wide_loads.c"));
    let targets = "x86,x86_64,armv81mthumb,riscv32,riscv64";
    for verdict in broken(&format!("--suite {suite} --source {source} --target {targets}")) {
        verdict.must_be("trap", "which the chip needs aligned");
    }
}

#[test]
fn a_local_does_not_keep_its_value_from_the_call_before() {
    let (suite, source) = (fixture("entry"), fixture("entry/stale_local.c"));
    for verdict in broken(&format!("--suite {suite} --source {source} --target {MAIN_TARGETS}")) {
        verdict.must_be("value", "");
    }
}

#[test]
fn every_target_shows_faults_of_addresses_variables_and_constants() {
    let verdicts = broken(&format!(
        "--source {} --target {MAIN_TARGETS} --size 1..48 --cases 300",
        fixture("surroundings.c")
    ));
    for verdict @ Verdict { target, symbol, .. } in &verdicts {
        let is_wide = ["arm64", "riscv64", "x86_64", "sparc64", "s390x"].contains(&target.as_str());
        // The code models of the other two keep holes below 4 GiB.
        let has_far_holes = ["arm64", "riscv64", "s390x"].contains(&target.as_str());
        match symbol.as_str() {
            "aux_arr_sum_int" => verdict.must_be("value", "depends on earlier calls"),
            "aux_arr_max_int" => verdict.must_be("memory", "past the end of its variable"),
            "aux_arr_min_int" => verdict.must_be("memory", "read-only"),
            "aux_arr_sumaxis_int" => verdict.must_be("memory", "changes its input `a`"),
            "aux_arr_dot_int_int" | "aux_arr_sum_float" if is_wide => verdict.must_be("trap", ""),
            "sum_intarr" if has_far_holes => verdict.must_be("trap", ""),
            "chains" => verdict,
            _ => verdict.must_be("pass", ""),
        };
    }
}

#[test]
fn without_the_tracer_a_board_still_shows_writes_to_variables_and_constants() {
    let folder = Folder::new();
    let text =
        std::fs::read_to_string(crate::common::checkout("tests/faults/surroundings.c")).unwrap();
    folder.write("changes.c", text.replace("*first = best;", "*first = best - 1;"));
    let flags = format!("--cflag=-I{} --no-trace --target armv7mthumb,tricore", fixture(""));
    let verdicts =
        run(&folder, &format!("--source changes.c {flags} aux_arr_max_int aux_arr_min_int"));
    assert_eq!(verdicts.len(), 4);
    for verdict in &verdicts {
        verdict.must_be(
            "memory",
            if verdict.symbol.contains("max") { "its variable" } else { "its constant" },
        );
    }
}
