//! Operands as real libraries have them: right code passes, and each planted fault is caught.

#[path = "../common/mod.rs"]
mod common;
#[path = "../faults/run.rs"]
#[allow(dead_code)]
mod run;

mod arguments;
mod halves;
mod state;
mod structs;

use common::Folder;
use run::{Verdict, run};

/// A board with 32 bits, a process with 64, and the other byte order.
const TARGETS: &str = "armv7mthumb,arm64,mips";

/// Runs a suite in tests/suites.
fn verdicts(suite: &str, options: &str) -> Vec<Verdict> {
    let verdicts = run(&Folder::new(), &format!("{} {options}", option_for(suite)));
    assert!(!verdicts.is_empty());
    verdicts
}

fn must_pass(suite: &str, options: &str) {
    verdicts(suite, options).iter().for_each(|verdict| _ = verdict.must_be("pass", ""));
}

/// Builds a suite with `-DFAULT=number`. Each of these symbols must fail with its words, and with
/// its kind if it has one.
fn must_catch(suite: &str, number: usize, options: &str, faults: &[[&str; 3]]) -> Vec<Verdict> {
    let symbols = faults.iter().map(|[symbol, ..]| *symbol).collect::<Vec<_>>().join(" ");
    let verdicts = verdicts(suite, &format!("--cflag=-DFAULT={number} {options} {symbols}"));
    for [symbol, kind, words] in faults {
        let own: Vec<_> = verdicts.iter().filter(|verdict| verdict.symbol == *symbol).collect();
        assert!(!own.is_empty(), "{symbol} has no trial");
        for verdict in own {
            assert_eq!(verdict.trial["status"], "fail", "{verdict}");
            verdict.must_be(if kind.is_empty() { &verdict.kind } else { kind }, words);
        }
    }
    verdicts
}

/// The option that chooses one of the suites in tests/suites.
fn option_for(name: &str) -> String {
    let path = common::checkout(&format!("tests/suites/{name}"));
    format!("--suite {}", shlex::try_quote(&path).unwrap())
}
