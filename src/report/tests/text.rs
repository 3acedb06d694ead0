//! What summaries and comparisons look like.

use anstream::adapter::strip_str;
use itertools::{Itertools, iproduct};

use super::samples::*;
use crate::kind::Kind;
use crate::report::{Document, Report, Thresholds, compare, html};

fn plain(document: &Document) -> String {
    strip_str(&document.terminal(100)).to_string()
}

fn explained(old: &Report, new: &Report) -> Document {
    compare(old, new, &Thresholds::default()).unwrap().explain()
}

#[test]
fn summary() {
    let mut run = report([
        passed("arm64::gcc::dot_int"),
        failed("arm64::gcc::sum_int", Kind::Value),
        failed("arm64::gcc::sum_float", Kind::Value),
        known("x86::gcc::dot_float", Kind::Value),
        passed("tricore::clang::dot_int"),
        skipped("tricore::clang::sum_double"),
    ]);
    run.builds[0].not_defined = vec!["sin".into(), "cos".into()];
    run.builds[0].without_case = vec!["helper".into()];
    insta::assert_snapshot!(plain(&run.summary()));
}

#[test]
fn comparison() {
    let symbols = ["dot_a", "dot_b", "dot_c", "dot_d", "sum_a", "sum_b"];
    let old = report(symbols.map(|symbol| passed(&format!("arm::gcc-11::{symbol}"))));
    let mut new = report(symbols.map(|symbol| match format!("arm::gcc::{symbol}") {
        name if symbol.starts_with("dot") => failed(&name, Kind::TailCall),
        name => passed(&name),
    }));
    new.builds[0].compiler.as_mut().unwrap().arguments = vec!["-fno-optimize-sibling-calls".into()];
    code(&mut new.trials[4]).support_symbols = vec!["__aeabi_idiv".into()];
    code(&mut new.trials[5]).size = 124;
    new.trials[5].worst_error = 0.5;
    let document = explained(&old, &new);
    insta::assert_snapshot!(format!("{}\n{}", plain(&document), document.markdown()));
}

#[test]
fn a_wide_matrix_stays_within_the_terminal_and_loses_no_family() {
    let families = (10..40).map(|index| format!("family{index}")).collect_vec();
    let names = iproduct!(["gcc", "clang-22"], &families);
    let trials =
        names.map(|(tools, family)| passed(&format!("armv7mthumb_fpv5::{tools}::{family}")));
    let text = strip_str(&report(trials).summary().terminal(80)).to_string();
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    assert!(families.iter().all(|family| text.contains(family)), "{text}");
    assert!(text.ends_with("\n60 passed, 0 failed, 0 skipped\n"), "{text}");
}

#[test]
fn many_long_failures_still_fit_a_comment() {
    let names = (0..500).map(|index| format!("arm::gcc::dot_{index}")).collect_vec();
    let trials = names.iter().enumerate().map(|(index, name)| {
        let mut trial = failed(name, Kind::Compile);
        trial.failure.as_mut().unwrap().message = format!("{}\n", "x".repeat(index + 1)).repeat(20);
        trial
    });
    let document = explained(&report(names.iter().map(|name| passed(name))), &report(trials));
    assert!(document.markdown().len() < 5000 && plain(&document).lines().count() < 80);
    assert_mentions(&document.markdown(), &["regressions in 500 trials", "and 480 more"]);
    assert_mentions(&html::comparison(&document, &[]).unwrap(), &["arm::gcc::dot_499"]);
}

#[test]
fn text_from_a_run_stays_text() {
    let mut trials = [skipped("a|b::gcc::`dot`"), failed("a|b::gcc::sum", Kind::Trap)];
    trials[0].reason = Some("- <b>[x](y) *z* @all\n# \x1b[2Jtitle".into());
    trials[1].failure.as_mut().unwrap().message = "``` <i>".into();
    let summary = report(trials).summary();
    assert!(!summary.terminal(100).contains("\x1b[2J"));
    assert!(!html::comparison(&summary, &[]).unwrap().contains("<b>"));
    let escaped =
        r"- \- &lt;b\>\[x\](y) \*z\* \@&#8288;all \#&#8288;  \[2Jtitle: `` a|b::gcc::`dot` ``";
    assert_mentions(&summary.markdown(), &[escaped, r"| a\|b |", "  ````\n  ``` <i>\n  ````"]);
}
