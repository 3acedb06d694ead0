//! Made-up trials and reports.

use itertools::Itertools;
use proptest::prelude::*;

use crate::kind::Kind;
use crate::report::{Build, CodeFacts, Failure, ObjectFile, Report, Settings, Status, Tool, Trial};

/// The whole chain of messages of the error that a call must end in.
pub fn refusal<T>(result: anyhow::Result<T>) -> String {
    format!("{:#}", result.err().expect("an error"))
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// From `target::toolchain::symbol`. The family is the symbol's first word.
pub fn passed(name: &str) -> Trial {
    let [target, toolchain, symbol] = name.split("::").map(String::from).collect_array().unwrap();
    Trial {
        target,
        toolchain,
        family: symbol.split('_').next().unwrap().into(),
        symbol,
        case_hash: "case".into(),
        status: Status::Pass,
        inputs: 1000,
        judged: 990,
        unjudged: 10,
        worst_error: 0.25,
        digest: Some("bits".into()),
        peak_stack: Some(16),
        code: Some(CodeFacts {
            size: 100,
            total_size: 200,
            final_jump_droppable: Some(true),
            relocation_types: vec!["R_JUMP".into()],
            ..CodeFacts::default()
        }),
        ..Trial::default()
    }
}

pub fn failed(name: &str, kind: Kind) -> Trial {
    let message = format!("{name} went wrong\ninput: n = 23");
    let failure = Some(Failure::new(kind, message));
    Trial { status: Status::Fail, failure, inputs: 17, ..passed(name) }
}

pub fn known(name: &str, kind: Kind) -> Trial {
    Trial { status: Status::Xfail, reason: Some("excess precision".into()), ..failed(name, kind) }
}

pub fn skipped(name: &str) -> Trial {
    let reason = Some("no doubles".into());
    Trial { status: Status::Skip, reason, inputs: 0, code: None, ..passed(name) }
}

pub fn code(trial: &mut Trial) -> &mut CodeFacts {
    trial.code.as_mut().unwrap()
}

pub fn tool(description: &str, version: &str) -> Option<Tool> {
    Some(Tool::new(description, version, vec![]))
}

pub fn report(trials: impl IntoIterator<Item = Trial>) -> Report {
    let trials = trials.into_iter().collect_vec();
    let builds = trials.iter().map(|trial| Build {
        target: trial.target.clone(),
        toolchain: trial.toolchain.clone(),
        compiler: tool(&trial.toolchain, "12.2.0"),
        emulator: tool("qemu", "7.2.22"),
        objects: vec![ObjectFile { name: "a.o".into(), hash: "1".into(), comment: None }],
        ..Build::default()
    });
    let settings = Settings { seed: u64::MAX, cases: 1000, ..Settings::default() };
    Report::new(settings, builds.unique_by(Build::name).collect(), trials)
}

/// Some trials of a small matrix, with every status. The first one passes.
pub fn any_report() -> impl Strategy<Value = Report> {
    let names = itertools::iproduct!(["arm", "x86"], ["clang", "gcc"], ["dot", "sort", "sum"]);
    let trials = names.enumerate().map(|(index, (target, toolchain, symbol))| {
        let name = format!("{target}::{toolchain}::{symbol}");
        (0..7, 0.0..=1.0f32, 1..500u64).prop_map(move |(outcome, worst_error, size)| {
            let mut trial = match outcome {
                0..3 => passed(&name),
                _ if index == 0 => passed(&name),
                3 => failed(&name, Kind::Value),
                4 => known(&name, Kind::Trap),
                5 => skipped(&name),
                _ => return None,
            };
            trial.code.iter_mut().for_each(|code| code.size = size);
            Some(Trial { worst_error, ..trial })
        })
    });
    trials.collect_vec().prop_map(|trials| report(trials.into_iter().flatten()))
}
