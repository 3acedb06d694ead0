//! Stencils that pass alone and fail in a chain.

use itertools::Itertools;

use crate::common::Folder;
use crate::run::{Verdict, fixture, run};

/// The verdict on the chains, whose saved file must replay to the same.
fn chains(fault: &str) -> Verdict {
    let folder = Folder::new();
    let arguments = format!("--target arm64 --source {} --cflag=-D{fault}", fixture("chains.S"));
    let (mut chains, alone): (Vec<_>, Vec<_>) =
        run(&folder, &arguments).into_iter().partition(|verdict| verdict.symbol == "chains");
    assert_eq!(alone.iter().map(|verdict| &verdict.kind).join(" "), "pass pass pass");
    let verdict = chains.remove(0);
    if let Some(file) = verdict.trial["failure"]["replay"].as_str() {
        folder.run(&format!("replay out/{file}")).exits(1).says(&format!("[{}]", verdict.kind));
        folder.run(&format!("replay out/{file} --cflag=-DNOTHING")).exits(0);
    }
    verdict
}

fn steps(verdict: &Verdict) -> Vec<&str> {
    let steps = verdict.message.lines().filter(|line| line.starts_with("  step "));
    steps.filter_map(|line| line.split_whitespace().last()).collect()
}

#[test]
fn sound_stencils_pass() {
    chains("NOTHING").must_be("pass", "");
}

#[test]
fn what_a_predecessor_leaves_behind_shrinks_to_the_two_stencils() {
    for (fault, kind, words) in [
        ("FLAG", "value", "out is"),
        ("REGISTER", "value", "out is"),
        ("OPERAND", "value", "`b` of bwxor_int_int does not reach"),
        ("LEAK", "abi", "off by -16 bytes"),
    ] {
        let verdict = chains(fault);
        verdict.must_be(kind, words);
        assert_eq!(steps(&verdict), ["add_int_int", "bwxor_int_int"], "{verdict}");
    }
}

#[test]
fn a_failure_at_one_position_shrinks_to_the_stencil_at_that_position() {
    let verdict = chains("POSITION");
    verdict.must_be("value", "depends on where the code");
    assert_eq!(steps(&verdict), ["bwxor_int_int"], "{verdict}");
}
