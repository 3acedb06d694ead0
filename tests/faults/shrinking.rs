//! A failure becomes as small as it can, keeps its kind, and says what it depends on.

use crate::common::Folder;
use crate::run::{Verdict, fixture, run};

/// Each trial's failure, with the input that was saved for it.
fn shrunk(arguments: &str) -> Vec<(Verdict, serde_json::Value)> {
    let folder = Folder::new();
    let verdicts = run(&folder, &format!("--source {} {arguments}", fixture("shrinking.c")));
    let with_file = |verdict: Verdict| {
        let path = verdict.trial["failure"]["replay"].as_str().expect("a saved input");
        let saved =
            stencilcheck::test_tools::parse_yaml(&folder.read(&format!("out/{path}"))).unwrap();
        (verdict, saved)
    };
    verdicts.into_iter().map(with_file).collect()
}

/// The elements of an operand of a saved program.
fn elements(program: &serde_json::Value, operand: &str) -> Vec<f64> {
    let text = program["steps"][0]["input"]["operands"][operand].as_str().unwrap();
    text.split(' ').map(|number| number.parse().unwrap()).collect()
}

fn one_at_the_end(length: usize, value: f64) -> Vec<f64> {
    [vec![0.0; length - 1], vec![value]].concat()
}

#[test]
fn a_dropped_tail_shrinks_to_23_elements_and_one_term() {
    for options in
        ["--target arm64,armv7mthumb,tricore dot", "--target x86_64 --size 99999 dot_int"]
    {
        for (verdict, saved) in shrunk(options) {
            verdict.must_be("value", "n = 23");
            assert_eq!(elements(&saved, "a"), one_at_the_end(23, 1.0), "{verdict}");
            assert_eq!(elements(&saved, "b"), one_at_the_end(23, 1.0), "{verdict}");
            assert!(!verdict.message.contains("depends on"), "{verdict}");
        }
    }
}

#[test]
fn a_trap_shrinks_past_smaller_inputs_that_fail_otherwise() {
    for (verdict, saved) in shrunk("--target arm64,armv7mthumb,tricore --size 50..300 max_int") {
        verdict.must_be("trap", "at aux_arr_max_int+0x");
        assert_eq!(elements(&saved, "a"), one_at_the_end(21, 5.0), "{verdict}");
    }
}

#[test]
fn a_stray_read_shrinks() {
    for (verdict, saved) in shrunk("--target arm64,armv7mthumb --size 100000 --cases 9 sum_float") {
        verdict.must_be("memory", "(index 41, length 41)");
        assert_eq!(elements(&saved, "a"), [0.0; 41], "{verdict}");
    }
}

#[test]
fn a_hang_shrinks() {
    for (verdict, saved) in shrunk("--target arm64 --size 200..300 --timeout 0.1 min_int") {
        verdict.must_be("timeout", "n = 10");
        assert_eq!(elements(&saved, "a").iter().filter(|&&it| it != 0.0).count(), 1, "{verdict}");
    }
}

#[test]
fn a_counter_fails_at_its_700th_call_and_says_so() {
    for (verdict, saved) in shrunk("--target arm64,armv7mthumb sum_int") {
        verdict.must_be("value", "depends on earlier calls").must_be("value", "call 700 fails");
        verdict.must_be("value", "n = 0");
        assert_eq!((&verdict.trial["inputs"], &saved["times"]), (&700.into(), &700.into()));
    }
}

#[test]
fn state_from_another_input_shrinks_to_one_earlier_call() {
    for (verdict, saved) in shrunk("--target arm64,armv7mthumb max_float") {
        verdict.must_be("value", "depends on earlier calls").must_be("value", "earlier   n = 31");
        assert_eq!(saved["earlier"].as_array().unwrap().len(), 1, "{verdict}");
        assert_eq!(elements(&saved, "a"), [0.0], "{verdict}");
    }
}

#[test]
fn a_failure_at_one_misalignment_says_so() {
    for (verdict, _) in shrunk("--target arm64,tricore min_float") {
        verdict.must_be("value", "depends on where the buffers lie").must_be("value", "n = 1\n");
    }
}
