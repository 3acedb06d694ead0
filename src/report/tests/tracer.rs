//! Coverage, instruction counts and missing checks.

use super::samples::*;
use crate::kind::Kind;
use crate::report::compare::Topic;
use crate::report::{Coverage, Direction, Report, Thresholds, Trial, compare, lcov};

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
