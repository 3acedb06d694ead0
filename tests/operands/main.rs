//! Operands as real libraries have them: right code passes, and each planted fault is caught.

#[path = "../common/mod.rs"]
mod common;
#[path = "../faults/run.rs"]
#[allow(dead_code)]
mod run;

mod halves;

/// The option that chooses one of the suites in tests/suites.
fn suite(name: &str) -> String {
    let path = common::checkout(&format!("tests/suites/{name}"));
    format!("--suite {}", shlex::try_quote(&path).unwrap())
}
