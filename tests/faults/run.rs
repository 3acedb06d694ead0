//! Runs broken code, and reads what the report says about it.

use serde_json::Value;

use crate::common::{Folder, checkout};

/// A file of this test's, quoted for a command line.
pub fn fixture(name: &str) -> String {
    shlex::try_quote(&checkout(&format!("tests/faults/{name}"))).unwrap().into()
}

/// One trial of a report.
#[derive(Debug)]
pub struct Verdict {
    pub target: String,
    pub symbol: String,
    /// The kind of its failure, or else its status.
    pub kind: String,
    pub message: String,
    pub trial: Value,
}

/// Runs the trials that these arguments select, with `out` as the result folder.
#[track_caller]
pub fn run(folder: &Folder, arguments: &str) -> Vec<Verdict> {
    let outcome = folder.run(&format!("run --out out {arguments}"));
    assert!(matches!(outcome.code, Some(0 | 1)), "{}", outcome.text);
    let verdicts: Vec<_> = folder.trials("out").into_iter().map(Verdict::new).collect();
    outcome.exits(verdicts.iter().any(|it| it.trial["status"] == "fail").into());
    verdicts
}

impl Verdict {
    fn new(trial: Value) -> Self {
        let text = |value: &Value| value.as_str().map(String::from);
        Self {
            target: text(&trial["target"]).unwrap(),
            symbol: text(&trial["symbol"]).unwrap(),
            kind: text(&trial["failure"]["kind"]).or(text(&trial["status"])).unwrap(),
            message: text(&trial["failure"]["message"]).unwrap_or_default(),
            trial,
        }
    }

    pub fn is(&self, kind: &str, words: &str) -> bool {
        self.kind == kind && self.message.contains(words)
    }

    #[track_caller]
    pub fn must_be(&self, kind: &str, words: &str) -> &Self {
        assert!(self.is(kind, words), "expected [{kind}] `{words}`, but {self}");
        self
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { target, symbol, kind, message, .. } = self;
        write!(formatter, "{target}::{symbol} is [{kind}] {message}")
    }
}
