//! A default run must find the rare shapes and values at which the routines in inputs/ go wrong.

use itertools::Itertools;

use crate::common::Folder;
use crate::run::{Verdict, fixture, run};

fn verdicts(is_wrong: bool, seed: u32) -> Vec<Verdict> {
    let (suite, wrong) = (fixture("inputs"), u8::from(is_wrong));
    let options = format!("--suite {suite} --target arm64 --seed {seed} --cflag=-DWRONG={wrong}");
    let verdicts = run(&Folder::new(), &options);
    assert_eq!(verdicts.len(), 35);
    verdicts
}

fn assert_caught(seed: u32) {
    let missed = verdicts(true, seed).into_iter().filter(|it| it.kind != "value").join("\n");
    assert!(missed.is_empty(), "with seed {seed}:\n{missed}");
}

#[test]
fn faults_at_rare_shapes_and_values_are_caught() {
    assert_caught(1);
}

#[test]
fn the_routines_pass_without_them() {
    for verdict in verdicts(false, 1) {
        verdict.must_be("pass", "");
    }
}

#[test]
#[ignore = "takes minutes"]
fn survey_ten_seeds() {
    (1..=10).for_each(assert_caught);
}
