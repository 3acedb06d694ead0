//! Coverage, instruction counts and missing checks.

use super::samples::*;
use crate::kind::Kind;
use crate::report::compare::Topic;
use crate::report::{
    Coverage, Direction, Enumerated, Report, Status, Thresholds, Trial, compare, enumerated, lcov,
};

/// Of branches on the lines 3 and 7, of which the first never ran.
fn covered(name: &str, jumped: bool) -> Trial {
    let directions = itertools::iproduct!([3, 7], [false, true]).map(|(line, jumps)| {
        let (place, source) = (format!("f+{line}"), Some(format!("a:b.c:{line}")));
        (Direction { place, jumps, source }, line == 7 && jumps == jumped)
    });
    Trial { coverage: Some(Coverage::new(directions)), ..passed(name) }
}

fn headline(old: &Report, new: &Report) -> String {
    let text = compare(old, new, &Thresholds::default()).unwrap().explain().terminal(999);
    text.lines().next().unwrap().into()
}

#[test]
fn lcov_lists_each_branch_of_a_build_once() {
    let run = report([covered("arm::gcc::f", true), covered("arm::gcc::g", false)]);
    assert_eq!(
        lcov::render(&run).replace('\n', " "),
        "TN:stencilcheck SF:a:b.c BRDA:3,0,0,- BRDA:3,0,1,- DA:3,0 BRDA:7,0,0,1 BRDA:7,0,1,1 \
         DA:7,1 BRF:4 BRH:2 LF:2 LH:1 end_of_record "
    );
}

#[test]
fn only_all_directions_make_a_hundred_percent() {
    let nearly = Coverage { reached: 9999, total: 10_000, ..Coverage::default() };
    assert_mentions(&nearly.shortfall(100.0).unwrap().message, &["(99.9%)"]);
    assert_eq!(nearly.shortfall(99.99), None);
    assert_eq!(Coverage::default().shortfall(100.0), None);
}

#[test]
fn instructions_are_compared_whenever_the_counted_inputs_are_the_same() {
    let run = |cases, counts: [f64; 2]| {
        let trials = ["arm::gcc::dot", "arm::gcc::sum"].into_iter().zip(counts);
        let mut run =
            report(trials.map(|(it, count)| Trial { instructions: Some(count), ..passed(it) }));
        run.settings.cases = cases;
        run
    };
    let old = run(1000, [1000.0, 4.0]);
    let slower = headline(&old, &run(5000, [1200.0, 200.0]));
    assert_mentions(&slower, &["worst slowdown: 50.0× the instructions in arm::gcc::sum"]);
    assert!(!headline(&old, &run(999, [1200.0, 200.0])).contains("slowdown"));
}

#[test]
fn a_lost_check_mends_nothing() {
    for (kind, topic) in [(Kind::Memory, Topic::Unconfirmed), (Kind::Value, Topic::Fixed)] {
        let mut old = report([passed("arm::gcc::dot"), failed("arm::gcc::sum", kind)]);
        let new = report([passed("arm::gcc::dot"), passed("arm::gcc::sum")]);
        old.builds[0].checks = vec!["accesses".into()];
        assert_eq!(compare(&old, &new, &Thresholds::default()).unwrap().findings[0].topic, topic);
        assert_mentions(&headline(&old, &new), &["as far as checked", "lacks the checks accesses"]);
    }
}

/// It failed on the input with this number, or else on one of the search.
fn caught(name: &str, input: Option<u64>) -> Trial {
    let searched = u64::from(input.is_none());
    let mut trial = Trial { searched, digest: None, ..failed(name, Kind::Value) };
    let failure = trial.failure.as_mut().unwrap();
    (failure.input, failure.input_hashes) = (input, vec!["hash".into()]);
    trial
}

#[test]
fn what_the_search_found_is_not_fixed_by_a_search_that_finds_nothing() {
    let old = report([passed("arm::gcc::dot"), caught("arm::gcc::sum", None)]);
    let new = report([passed("arm::gcc::dot"), passed("arm::gcc::sum")]);
    assert_mentions(&headline(&old, &new), &["1 not known to be fixed"]);
}

fn part(start: u64, trial: Trial) -> (u64, Trial) {
    let mut enumerated = Enumerated::all(2048);
    (enumerated.start, enumerated.end) = (start, start + 1024);
    (start, Trial { enumerated: Some(enumerated), ..trial })
}

#[test]
fn a_listed_input_of_any_part_fails_before_one_of_the_search() {
    let name = "arm::gcc::dot";
    for (second, origin, inputs) in [(caught(name, Some(1040)), 1024, 33), (passed(name), 0, 1017)]
    {
        let parts = vec![part(0, caught(name, None)), part(1024, second)];
        let (from, whole) = enumerated::join(parts).unwrap();
        assert_eq!((from, whole.inputs, whole.exhaustive), (origin, inputs, false));
    }
}

#[test]
fn a_known_fault_that_was_read_hides_no_shortfall_of_the_first_part() {
    let name = "arm::gcc::dot";
    let parts = vec![part(0, failed(name, Kind::Coverage)), part(1024, known(name, Kind::Abi))];
    let (_, whole) = enumerated::join(parts).unwrap();
    assert_eq!((whole.status, whole.failure.unwrap().kind), (Status::Fail, Kind::Coverage));
}

#[test]
fn reading_does_not_make_up_for_cases_that_were_all_skipped() {
    let read = || Trial { only_read: true, inputs: 0, ..passed("arm::gcc::helper") };
    let with = |name| {
        let mut trials = [read(), skipped(name)];
        code(&mut trials[0]).structure = Some(Default::default());
        report(trials)
    };
    let (same, other) = (with("arm::gcc::dot"), with("mips::gcc::dot"));
    assert_mentions(&refusal(compare(&same, &same, &Thresholds::default())), &["none passes"]);
    assert_mentions(&headline(&other, &other), &["0 run, 1 only read"]);
}
