use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::Index;

use super::samples::*;
use crate::kind::Kind;
use crate::report::compare::Topic;
use crate::report::{Report, Status, Thresholds, Trial, compare};

const DOT: &str = "arm::gcc::dot";
const SUM: &str = "arm::gcc::sum";

#[derive(Debug, PartialEq)]
enum Found {
    Regression(Topic),
    Change(Topic),
}
use Found::{Change, Regression};

fn found(old: &Report, new: &Report, thresholds: &Thresholds) -> Vec<Found> {
    let comparison = compare(old, new, thresholds).unwrap();
    let class = |regression| if regression { Regression } else { Change };
    let found = comparison.findings.iter().map(|it| class(it.regression)(it.topic)).collect_vec();
    assert_eq!(comparison.is_safe(), found.iter().all(|found| matches!(found, Change(_))));
    found
}

fn by_default(old: &Report, new: &Report) -> Vec<Found> {
    found(old, new, &Thresholds::default())
}

fn changed(change: impl Fn(&mut Trial)) -> Report {
    let mut trial = passed(DOT);
    change(&mut trial);
    report([trial])
}

fn strict() -> Thresholds {
    Thresholds {
        max_error_growth: Some(10.0),
        max_size_growth: Some(10.0),
        max_stack_growth: Some(10.0),
        max_instruction_growth: None,
        fail_on_bits: true,
        fail_on_lost_jump: true,
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn a_run_compared_with_itself_is_safe_and_unchanged(run in any_report()) {
        let found = found(&run, &run, &strict());
        prop_assert_eq!(found.len(), run.count(Status::Fail) + run.count(Status::Xfail));
        prop_assert!(found.iter().all(|found| *found == Change(Topic::StillFailing)));
    }

    #[test]
    fn no_pass_is_lost_in_silence(old in any_report(), new in any_report(), rename: bool, pick: Index) {
        let passes = old.trials.iter().filter(|trial| trial.status == Status::Pass).collect_vec();
        let name = pick.get(&passes).name();
        for spoilt in [None, Some(skipped(&name)), Some(known(&name, Kind::Abi)), Some(failed(&name, Kind::Abi))] {
            let mut trials = new.trials.clone();
            trials.retain(|trial| trial.name() != name);
            trials.extend(spoilt);
            trials.iter_mut().filter(|_| rename).for_each(|trial| trial.toolchain += "-next");
            let new = report(trials);
            prop_assert!(!compare(&old, &new, &Thresholds::default()).is_ok_and(|it| it.is_safe()));
        }
    }
}

#[test]
fn each_change_of_status_is_classed() {
    let pass = || Some(passed(DOT));
    let fail = |kind| Some(failed(DOT, kind));
    let xfail = || Some(known(DOT, Kind::Value));
    let skip = || Some(skipped(DOT));
    let unexpected_pass = || Some(Trial { status: Status::Fail, ..known(DOT, Kind::Value) });
    let new_failure = || Some(Regression(Topic::NewFailure));
    for (old, new, expected) in [
        (pass(), fail(Kind::Value), new_failure()),
        (pass(), xfail(), new_failure()),
        (skip(), fail(Kind::Value), new_failure()),
        (None, xfail(), new_failure()),
        (fail(Kind::Value), fail(Kind::Trap), new_failure()),
        (xfail(), fail(Kind::Value), new_failure()),
        (xfail(), unexpected_pass(), new_failure()),
        (unexpected_pass(), xfail(), new_failure()),
        (pass(), skip(), Some(Regression(Topic::NoLongerRuns))),
        (fail(Kind::Value), None, Some(Regression(Topic::NoLongerRuns))),
        (fail(Kind::Value), xfail(), Some(Change(Topic::StillFailing))),
        (unexpected_pass(), pass(), None),
        (xfail(), pass(), Some(Change(Topic::Fixed))),
        (skip(), pass(), Some(Change(Topic::NewlyRuns))),
        (skip(), None, None),
        (skip(), skip(), None),
    ] {
        let [old, new] = [old, new].map(|trial| report(trial.into_iter().chain([passed(SUM)])));
        assert_eq!(by_default(&old, &new), Vec::from_iter(expected), "{old:?}\n{new:?}");
    }
}

#[test]
fn thresholds_turn_changes_into_regressions() {
    let old = report([passed(DOT)]);
    for (topic, new) in [
        (Topic::Bits, changed(|trial| trial.digest = Some("other".into()))),
        (Topic::Error, changed(|trial| trial.worst_error = 0.28)),
        (Topic::Size, changed(|trial| code(trial).size = 111)),
        (Topic::Size, changed(|trial| code(trial).total_size = 221)),
        (Topic::Stack, changed(|trial| trial.peak_stack = Some(32))),
        (Topic::FinalJump, changed(|trial| code(trial).final_jump_droppable = Some(false))),
    ] {
        assert_eq!(by_default(&old, &new), [Change(topic)]);
        assert_eq!(found(&old, &new, &strict()), [Regression(topic)]);
        if topic != Topic::Bits {
            assert_eq!(found(&new, &old, &strict()), [Change(topic)], "an improvement");
        }
    }
    let at_the_limit = changed(|trial| code(trial).size = 110);
    assert_eq!(found(&old, &at_the_limit, &strict()), [Change(Topic::Size)]);
    let no_stack = changed(|trial| trial.peak_stack = Some(0));
    assert_eq!(found(&no_stack, &old, &strict()), [Regression(Topic::Stack)]);
}

#[test]
fn a_need_is_new_per_target_and_can_be_accepted() {
    let needy = |name| {
        let mut trial = passed(name);
        code(&mut trial).relocation_types.push("R_GOT".into());
        code(&mut trial).support_symbols.push("__divsi3".into());
        trial
    };
    let old = report([passed(DOT), passed(SUM), needy("x86::gcc::dot")]);
    let mut new = report([needy(DOT), passed(SUM), needy("x86::gcc::dot")]);
    let both = [Regression(Topic::RelocationType), Regression(Topic::SupportSymbol)];
    assert_eq!(by_default(&old, &new), both);
    let needed_elsewhere = report([passed(DOT), needy(SUM), needy("x86::gcc::dot")]);
    assert_eq!(by_default(&needed_elsewhere, &new), []);

    let rules =
        "[{target: x86, relocation_types: '*', reason: r}, {support_symbols: __div*, reason: r}]";
    new.accepted = crate::yaml::parse(rules).unwrap();
    let folder = tempfile::tempdir().unwrap();
    new.write(folder.path()).unwrap();
    let new = Report::read(folder.path()).unwrap();
    assert_eq!(
        by_default(&old, &new),
        [Regression(Topic::RelocationType), Change(Topic::SupportSymbol)]
    );
}

#[test]
fn other_inputs_are_never_compared_bit_for_bit() {
    let old = report([passed(DOT)]);
    let changes: [fn(&mut Report); 7] = [
        |report| report.settings.seed = 2,
        |report| report.settings.cases = 5,
        |report| report.settings.size = Some("32".into()),
        |report| report.settings.classes = vec!["tiny".into()],
        |report| report.trials[0].case_hash = "edited".into(),
        |report| report.trials[0].inputs += 1,
        |report| report.trials[0].saved_inputs = vec!["other".into()],
    ];
    for change in changes {
        let mut new =
            changed(|trial| (trial.digest, trial.worst_error) = (Some("other".into()), 0.9));
        change(&mut new);
        assert_eq!(by_default(&old, &new), []);
        let text = compare(&old, &new, &Thresholds::default()).unwrap().explain().markdown();
        assert_mentions(
            &text,
            &["no regressions; 1 with other inputs", "not compared bit for bit"],
        );
        assert_mentions(&refusal(compare(&old, &new, &strict())), &["same inputs"]);
    }
}

#[test]
fn toolchains_pair_by_name_and_then_by_replacement() {
    let old = report([failed("arm::clang-16::dot", Kind::Trap), passed(DOT)]);
    let replaced = report([failed("arm::clang-22::dot", Kind::Trap), passed(DOT)]);
    assert_eq!(by_default(&old, &replaced), [Change(Topic::StillFailing)]);
    let dropped = report([passed(DOT)]);
    assert_eq!(by_default(&old, &dropped), [Regression(Topic::NoLongerRuns)]);
    assert_eq!(by_default(&dropped, &old), [Regression(Topic::NewFailure)]);
}

#[test]
fn runs_with_nothing_in_common_are_an_error() {
    let new = report([passed(DOT)]);
    for old in [vec![], vec![passed(SUM)], vec![passed("x86::gcc::dot")], vec![skipped(DOT)]] {
        let error = refusal(compare(&report(old), &new, &Thresholds::default()));
        assert_mentions(&error, &["nothing in common"]);
    }
}

fn unbuilt(name: &str) -> Trial {
    Trial { inputs: 0, code: None, ..failed(name, Kind::Compile) }
}

fn verdict(old: &Report, new: &Report) -> String {
    let page = compare(old, new, &Thresholds::default()).unwrap().explain().markdown();
    page.lines().next().unwrap().into()
}

#[test]
fn with_no_pass_in_both_runs_only_a_lost_pass_is_an_answer() {
    let all = [unbuilt(DOT), failed(DOT, Kind::Value), known(DOT, Kind::Value), passed(DOT)];
    for (old, new) in itertools::iproduct!(&all[..3], &all) {
        let (old, new) = (report([old.clone()]), report([new.clone(), passed(SUM)]));
        let error = refusal(compare(&old, &new, &Thresholds::default()));
        assert_mentions(&error, &["no trial passes in both runs", "went wrong"]);
    }
    let lost = by_default(&report([passed(DOT)]), &report([unbuilt(DOT)]));
    assert_eq!(lost, [Regression(Topic::NewFailure)]);
}

#[test]
fn the_verdict_counts_the_functions_that_it_did_not_look_at() {
    let whole = report([passed(DOT)]);
    assert_mentions(&verdict(&whole, &whole), &["no changes; 0 functions not looked at"]);
    let skips = ["arm::gcc::sum", "x86::gcc::sum", "x86::gcc::chain"].map(skipped);
    let mut run = report(skips.into_iter().chain([passed(DOT), unbuilt("arm::gcc::sort")]));
    run.builds[0].without_case = vec!["helper".into()];
    run.builds[0].not_selected = vec!["max".into(), "dot".into()];
    let run = Report::new(run.settings, run.builds, run.trials);
    assert_mentions(&verdict(&run, &run), &["4 functions not looked at"]);
}

#[test]
fn fixed_needs_the_input_that_failed_to_have_run_again() {
    let is_fixed = |input, change: fn(&mut Report)| {
        let mut old = report([Trial { inputs: 1000, ..known(DOT, Kind::Value) }, passed(SUM)]);
        let failure = old.trials[0].failure.as_mut().unwrap();
        (failure.input, failure.input_hashes) = (input, vec!["shrunk".into()]);
        if input.is_none() {
            failure.message += "\n  found     in suite/cases/regressions/dot.yaml";
        }
        let mut new = report([passed(DOT), passed(SUM)]);
        change(&mut new);
        let is_fixed = by_default(&old, &new) == [Change(Topic::Fixed)];
        assert_eq!(verdict(&old, &new).contains("1 not known to be fixed"), !is_fixed);
        is_fixed
    };
    assert!(is_fixed(Some(16), |_| {}));
    assert!(is_fixed(Some(16), |new| new.settings.cases = 17));
    assert!(!is_fixed(Some(16), |new| new.settings.cases = 16));
    assert!(!is_fixed(Some(16), |new| new.settings.seed = 2));
    assert!(!is_fixed(Some(16), |new| new.settings.size = Some("1..1".into())));
    assert!(!is_fixed(Some(16), |new| new.settings.classes = vec!["exact".into()]));
    assert!(!is_fixed(Some(16), |new| new.trials[0].case_hash = "edited".into()));
    assert!(!is_fixed(None, |new| new.trials[0].saved_inputs = vec!["other".into()]));
    assert!(is_fixed(None, |new| {
        new.settings.seed = 2;
        new.trials[0].saved_inputs = vec!["shrunk".into()];
    }));

    let (old, mut new) = (report([unbuilt(DOT), passed(SUM)]), report([passed(DOT), passed(SUM)]));
    new.settings.seed = 2;
    assert_eq!(by_default(&old, &new), [Change(Topic::Fixed)], "no input was to blame");
}

#[test]
fn precision_that_is_lost_below_the_worst_error_shows_in_the_mean() {
    let with =
        |ratios: [f64; 3]| changed(|trial| ratios.iter().for_each(|&it| trial.errors.add(it)));
    let (old, new) = (with([0.0, 0.01, 0.2]), with([0.1, 0.1, 0.2]));
    assert_eq!(by_default(&old, &new), [Change(Topic::MeanError)]);
    assert_eq!(found(&old, &new, &strict()), [Regression(Topic::MeanError)]);
    assert_eq!(found(&new, &old, &strict()), [Change(Topic::MeanError)]);
    assert_eq!(by_default(&old, &with([0.0, 0.02, 0.2])), []);
}
