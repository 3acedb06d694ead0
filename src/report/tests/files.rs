use std::fs;

use proptest::prelude::*;
use serde_json::json;

use super::samples::*;
use crate::kind::Kind;
use crate::report::{Histogram, Line, Report};

fn written(report: &Report, file: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    report.write(folder.path()).unwrap();
    fs::read_to_string(folder.path().join(file)).unwrap()
}

fn read(text: &str) -> anyhow::Result<Report> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("report.json"), text)?;
    Report::read(&folder.path().join("report.json"))
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn a_report_reads_back_exactly(report in any_report()) {
        prop_assert_eq!(read(&written(&report, "report.json")).unwrap(), report);
    }
}

#[test]
fn the_documented_fields_are_enough_and_keep_their_names() {
    let trial = json!({"target": "arm64", "toolchain": "gcc", "symbol": "sum", "status": "fail",
        "inputs": 17, "failure": {"kind": "tail-call", "message": "m", "replay": "failures/a.yaml"}});
    let report = read(&json!({"format": 1, "seed": 7, "trials": [trial]}).to_string()).unwrap();
    let again: serde_json::Value = written(&report, "report.json").parse().unwrap();
    assert_eq!((&again["format"], &again["seed"]), (&json!(1), &json!(7)));
    for (key, value) in trial.as_object().unwrap() {
        assert_eq!(&again["trials"][0][key], value);
    }
}

#[test]
fn a_bad_report_is_refused_with_its_cause() {
    let trials = [passed("arm::gcc::dot"), failed("arm::gcc::sum", Kind::Value)];
    let good = written(&report(trials), "report.json");
    for (text, cause) in [
        (good[..good.len() / 2].into(), "damaged"),
        (good.replace("\"format\":1", "\"format\":2"), "format 2"),
        (r#"{"format": 3, "runs": []}"#.into(), "format 3"),
        (good.replace("\"symbol\":\"sum\"", "\"symbol\":\"dot\""), "arm::gcc::dot twice"),
        (good.replace("\"fail\"", "\"pass\""), "contradicts"),
    ] {
        assert_mentions(&refusal(read(&text)), &["report.json", cause]);
    }
    let empty = tempfile::tempdir().unwrap();
    assert_mentions(&refusal(Report::read(empty.path())), &["no report", "--out"]);
}

#[test]
fn junit_counts_each_status_and_escapes_messages() {
    let mut broken = failed("x86::gcc::dot", Kind::TailCall);
    broken.failure.as_mut().unwrap().message = "a < b\0\u{ffff} & ]]>".into();
    let others =
        [passed("arm::gcc::dot"), known("arm::gcc::sum", Kind::Value), skipped("x86::gcc::sum")];
    let xml = written(&report(others.into_iter().chain([broken])), "junit.xml");
    let totals = xml.lines().find(|line| line.starts_with("<testsuites")).unwrap();
    assert_mentions(totals, &["tests=\"4\"", "failures=\"1\""]);
    assert_mentions(
        &xml,
        &["type=\"tail-call\"", "a &lt; b", "known failure: excess", "no doubles"],
    );
    assert!(!xml.contains(['\0', '\u{ffff}']) && !xml.contains("]]>"));
}

#[test]
fn the_page_keeps_text_out_of_its_markup_and_stores_code_once() {
    let markup = "</script><!--<img src=x>";
    let mut trials =
        ["arm", "x86"].map(|target| failed(&format!("{target}::gcc::{markup}"), Kind::Abi));
    for trial in &mut trials {
        let text = format!("vfma.f32 {markup}");
        code(trial).disassembly = vec![Line { text, ..Line::default() }; 3];
    }
    let page = written(&report(trials), "index.html");
    assert_eq!(page.matches("<script").count(), page.matches("</script").count());
    assert!(!page.contains("<img") && !page.contains("<!--"));
    assert!(!page.contains("http://") && !page.contains("https://"));
    assert_eq!(page.matches("vfma.f32").count(), 1);
}

#[test]
fn histogram_buckets_double_up_to_the_bound() {
    let mut histogram = Histogram::default();
    for ratio in [0.0, f64::MIN_POSITIVE, 0.0009, 0.001, 0.25, 0.49, 0.5, 1.0] {
        histogram.add(ratio);
    }
    assert_eq!(histogram.0, [1, 2, 1, 0, 0, 0, 0, 0, 0, 0, 2, 2]);
    histogram.merge(&Histogram([1; 12]));
    assert_eq!(histogram.0, [2, 3, 2, 1, 1, 1, 1, 1, 1, 1, 3, 3]);
}
