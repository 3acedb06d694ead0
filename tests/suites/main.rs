//! Suites unlike the built-in one, run as their authors would run them.
//!
//! Some of them have references in Rust. For those this program starts itself again, as the
//! user's own `harness = false` test.

#[path = "../common/mod.rs"]
mod common;
mod conventions;
mod kernels;
mod sequences;
mod settings;
mod signatures;
mod tricore;
mod walkthrough;

use std::process::{Command, ExitCode};

use clap::Parser;
use libtest_mimic::Trial;
use stencilcheck::test_tools::Libtest;

use common::{Folder, Outcome};

/// Names the user's test that this process is to be.
const ROLE: &str = "SUITES_TEST_ROLE";

macro_rules! trials {
    ($($test:path),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() -> ExitCode {
    match std::env::var(ROLE).as_deref() {
        Ok("kernels") => return kernels::references::harness().run(),
        Ok("sequences") => return sequences::harness().run(),
        Ok("signatures") => return signatures::harness().run(),
        Ok("tricore") => return tricore::harness().run(),
        Ok("walkthrough") => return walkthrough::users_test(),
        _ => {}
    }
    let trials = trials![
        signatures::arguments_and_results_go_where_gcc_puts_them,
        signatures::arguments_and_results_go_where_clang_puts_them,
        signatures::arguments_go_where_clang_puts_them_under_preserve_none,
        conventions::a_failure_names_the_convention_that_the_code_follows,
        conventions::preserve_none_still_preserves_the_frame_pointer,
        conventions::a_config_adds_a_convention,
        conventions::clang_stencils_jump_to_their_continuation_on_every_target,
        conventions::cpython_style_stencils_pass_everywhere,
        conventions::faults_in_cpython_style_stencils_are_caught,
        conventions::an_interpreter_under_preserve_none_matches_its_twins,
        conventions::a_fault_in_each_of_the_interpreters_uops_is_caught,
        conventions::an_aligned_spill_crashes_only_with_a_stack_offset,
        conventions::buffers_are_changed_in_place,
        conventions::an_in_place_call_exposes_assumed_disjointness,
        sequences::a_reference_in_rust_sees_the_whole_sequence,
        settings::init_writes_a_suite_that_passes_and_overwrites_nothing,
        settings::flags_includes_and_defines_follow_the_target,
        settings::base_flags_leave_the_code_as_its_author_builds_it,
        settings::an_instruction_beyond_the_targets_flags_traps,
        settings::memset_and_memcpy_need_an_opt_in,
        settings::require_notices_a_lost_symbol,
        settings::a_library_supplies_only_what_is_undefined,
        kernels::each_planted_fault_is_caught,
        kernels::tricore_skips_doubles_and_runs_hotspot,
        tricore::results_have_the_same_bits_as_on_riscv32,
        walkthrough::a_fault_is_found_replayed_and_fixed,
    ];
    if Libtest::parse().run(trials) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Runs a user's test in the folder. `settings` holds words such as `TARGET=x86`.
fn users_test(role: &str, folder: &Folder, settings: &str) -> Outcome {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(ROLE, role).current_dir(folder.path(""));
    for setting in shlex::split(settings).unwrap() {
        let (name, value) = setting.split_once('=').unwrap();
        command.env(format!("STENCILCHECK_{name}"), value);
    }
    Outcome::of(&mut command)
}

/// Writes a copy of a source in the checkout, with each right text replaced by a wrong one.
fn plant(folder: &Folder, source: &str, copy: &str, faults: &[[&str; 2]]) {
    let mut text = std::fs::read_to_string(common::checkout(source)).unwrap();
    for [right, wrong] in faults {
        assert_eq!(text.matches(right).count(), 1, "`{right}` in {source}");
        text = text.replace(right, wrong);
    }
    folder.write(copy, text);
}

/// `target symbol kind` for each trial that failed, from the report in `out`.
fn failures(folder: &Folder) -> Vec<String> {
    let trials = folder.trials("out").into_iter().filter(|trial| trial["status"] == "fail");
    let words = |trial: serde_json::Value| {
        let words = [&trial["target"], &trial["symbol"], &trial["failure"]["kind"]];
        words.map(|word| word.as_str().unwrap()).join(" ")
    };
    trials.map(words).collect()
}
