//! How the search behaves in a run. catalogue/guarded.c has the faults that it must find.

use itertools::Itertools;
use serde_json::Value;

use crate::common::Folder;
use crate::run::{fixture, run};

/// The trial of a sum that is wrong where its first two elements are 24680 and 1357.
fn sum(folder: &Folder, options: &str) -> Value {
    let source = fixture("catalogue/guarded.c");
    let text = include_str!("catalogue/guarded.c");
    let line = text.lines().position(|it| it.contains("two elements at once")).unwrap() + 1;
    let plant = format!("'--cflag=-DPLANTED(line)=(line=={line})'");
    let verdicts = run(folder, &format!("--source {source} {plant} sum_int {options}"));
    verdicts.into_iter().find(|it| it.target == "arm64").unwrap().trial
}

#[test]
fn a_find_is_shrunk_saved_and_the_same_in_any_run() {
    let folder = Folder::new();
    let alone = sum(&folder, "--target arm64 --jobs 1");
    let message = alone["failure"]["message"].as_str().unwrap();
    assert!(message.contains("= [24680, 1357]") && message.contains("by the search"), "{message}");
    let replay = alone["failure"]["replay"].as_str().unwrap();
    folder.run(&format!("replay out/{replay}")).exits(1).says("[24680, 1357]");

    let among_others = sum(&folder, "--target mips,arm64 --jobs 3");
    let found = message.lines().find(|it| it.contains("by the search")).unwrap();
    assert!(among_others["failure"]["message"].as_str().unwrap().contains(found), "{among_others}");
    assert_eq!(among_others["searched"], alone["searched"]);
}

#[test]
fn it_keeps_to_the_options_and_leaves_the_digest_alone() {
    let folder = Folder::new();
    for option in ["--size 1", "--class ordinary"] {
        let options = format!("--target arm64 {option}");
        let [traced, blind] = ["", "--no-trace"].map(|it| sum(&folder, &format!("{options} {it}")));
        let searched = traced["searched"].as_u64().unwrap();
        assert!(traced["status"] == "pass" && searched > 1000, "{traced}");
        assert_eq!(traced["inputs"], 1000 + searched);
        for key in ["digest", "errors", "judged"] {
            assert_eq!(traced[key], blind[key]);
        }
    }
    let searched = |cases| {
        let trial = sum(&folder, &format!("--target arm64 --size 1 --cases {cases}"));
        trial["searched"].as_u64().unwrap()
    };
    assert!([100, 1000, 10_000].map(searched).iter().tuple_windows().all(|(a, b)| 2 * a < *b));
}

#[test]
fn it_goes_on_past_a_known_failure() {
    let folder = Folder::new();
    folder.write(
        "sum.c",
        "int aux_arr_sum_int(const int *a, int n) {
            if (n == 1 && a[0] == 0x600dcafe) __builtin_trap();
            return 0;
        }",
    );
    folder.write(
        "known.yaml",
        "format: 1\nknown_failures: [{symbol: '*', kind: value, reason: a stub}]",
    );
    let verdicts = run(&folder, "--target arm64 --source sum.c --known-failures known.yaml");
    verdicts[0].must_be("trap", "by the search");
}
