use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::Index;

use super::samples::*;
use crate::kind::Kind;
use crate::report::merge::{Part, join};
use crate::report::{Report, Shard, Trial, merge};

fn shards(whole: &Report, count: usize) -> Vec<Report> {
    let shard = |index: usize| Report {
        shard: Some(Shard::new(index, count, whole.trials.iter().map(Trial::name), vec![])),
        ..report(whole.trials.iter().skip(index - 1).step_by(count).cloned())
    };
    (1..=count).map(shard).collect()
}

fn joined(reports: Vec<Report>) -> anyhow::Result<Report> {
    let part = |(index, report)| Part { path: format!("part{index}").into(), report };
    Ok(join(reports.into_iter().enumerate().map(part).collect())?.0)
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn shards_in_any_order_equal_the_whole_run(whole in any_report(), count in 1..15usize, first: Index) {
        let mut shards = shards(&whole, count);
        shards.rotate_left(first.index(count));
        prop_assert_eq!(joined(shards).unwrap(), whole);
    }

    #[test]
    fn gaps_and_overlaps_are_refused(whole in any_report(), count in 2..15usize, which: Index) {
        let (all, which) = (shards(&whole, count), which.index(count));
        let mut gap = all.clone();
        let removed = gap.remove(which);
        assert_mentions(&refusal(joined(gap)), &[&format!("missing shard {}/{count}", which + 1)]);
        assert_mentions(&refusal(joined([all.clone(), vec![removed]].concat())), &["overlap"]);
        assert_mentions(&refusal(joined([all.clone(), vec![whole]].concat())), &["overlap"]);
        let mut thinned = all;
        thinned[0].trials.pop();
        assert_mentions(&refusal(joined(thinned)), &["run them again"]);
    }

    #[test]
    fn whole_runs_of_different_targets_join(whole in any_report()) {
        let targets = whole.trials.iter().cloned().into_group_map_by(|trial| trial.target.clone());
        prop_assert_eq!(joined(targets.into_values().map(report).collect()).unwrap(), whole);
    }
}

#[test]
fn mismatched_runs_are_refused() {
    let whole = report(["arm::clang::dot", "arm::gcc::dot", "arm::gcc::sum"].map(passed));
    let refused = |cause, change: fn(&mut Report)| {
        let mut shards = shards(&whole, 2);
        change(&mut shards[1]);
        assert_mentions(&refusal(joined(shards)), &["part0", cause]);
    };
    refused("--seed 2", |report| report.settings.seed = 2);
    refused("--cases 5", |report| report.settings.cases = 5);
    refused("--size 32", |report| report.settings.size = Some("32".into()));
    refused("--class tiny", |report| report.settings.classes = vec!["tiny".into()]);
    refused("versions of stencilcheck", |report| report.stencilcheck = "9.0.0".into());
    refused("numbers of shards", |report| report.shard.as_mut().unwrap().count = 3);
    refused("-O1", |report| report.shard.as_mut().unwrap().options = vec!["--cflag=-O1".into()]);
    refused("compiler versions", |report| report.builds[0].compiler = tool("gcc", "13.1.0"));
    refused("emulator versions", |report| report.builds[0].emulator = tool("qemu", "10.0.2"));
    refused("different code", |report| report.builds[0].objects[0].hash = "2".into());
    refused("cases for dot", |report| report.trials[0].case_hash = "edited".into());

    let other = report(["x86::gcc::dot", "x86::gcc::sum"].map(passed));
    let halves = vec![shards(&whole, 2).remove(0), shards(&other, 2).remove(1)];
    assert_mentions(&refusal(joined(halves)), &["missing shard", "selected different trials"]);
}

/// Writes a run of one failure, whose saved input `failures/TARGET.yaml` holds the target's name.
fn failing_run(root: &Path, target: &str, replay: &str) -> PathBuf {
    let mut trial = failed(&format!("{target}::gcc::dot"), Kind::Value);
    trial.failure.as_mut().unwrap().replay = Some(replay.into());
    let folder = root.join(target);
    report([trial]).write(&folder).unwrap();
    fs::create_dir_all(folder.join("failures")).unwrap();
    fs::write(folder.join(format!("failures/{target}.yaml")), target).unwrap();
    folder
}

#[test]
fn failing_inputs_move_with_the_report() {
    let root = tempfile::tempdir().unwrap();
    let runs =
        ["arm", "x86"].map(|name| failing_run(root.path(), name, &format!("failures/{name}.yaml")));
    let out = root.path().join("out");
    let merged = merge(&runs, &out).unwrap();
    assert_eq!(Report::read(&out).unwrap(), merged);
    let replays = merged.trials.into_iter().map(|trial| trial.failure.unwrap().replay.unwrap());
    let contents = replays.map(|name| fs::read_to_string(out.join(name)).unwrap()).collect_vec();
    assert_eq!(contents, ["arm", "x86"]);
}

#[test]
fn only_plain_files_under_failures_are_copied() {
    let root = tempfile::tempdir().unwrap();
    let (private, out) = (root.path().join("private"), root.path().join("out"));
    fs::write(&private, "private").unwrap();
    let other = failing_run(root.path(), "x86", "failures/x86.yaml");
    let run = failing_run(root.path(), "arm", "");
    std::os::unix::fs::symlink(&private, run.join("failures/link.yaml")).unwrap();
    fs::write(run.join("failures/x86.yaml"), "another input").unwrap();
    for (replay, cause) in [
        ("failures/../../private", "outside"),
        (private.to_str().unwrap(), "outside"),
        ("report.json", "outside"),
        ("failures/link.yaml", "link"),
        ("failures/absent.yaml", "cannot copy"),
        ("failures/x86.yaml", "different failing inputs"),
    ] {
        let runs = [failing_run(root.path(), "arm", replay), other.clone()];
        assert_mentions(&refusal(merge(&runs, &out)), &[replay, cause]);
        assert!(!out.exists());
    }
}
