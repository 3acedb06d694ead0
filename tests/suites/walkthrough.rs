//! Follows docs/library.md, with the code on that page.

use std::process::ExitCode;

use crate::common::Folder;

const PAGE: &str = include_str!("../../docs/library.md");

include!("walkthrough/stencils.rs");

pub fn users_test() -> ExitCode {
    main()
}

/// The page's first block of code in a language.
fn block(language: &str) -> &'static str {
    let (_, rest) = PAGE.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

pub fn a_fault_is_found_replayed_and_fixed() {
    assert_eq!(block("rust"), include_str!("walkthrough/stencils.rs"));
    let folder = Folder::new();
    let test = |settings: &str| crate::users_test("walkthrough", &folder, settings);
    folder.run("init suite").exits(0);
    folder.write("suite/cases/audio.yaml", block("yaml")).write("suite/src/audio.c", block("c"));
    test("TARGET=arm64").exits(0).says("arm64::gcc::mix");

    folder.write("suite/src/audio.c", block("c").replace("sum < -32768", "sum < -32769"));
    let failure = test("TARGET=arm64");
    failure.exits(1).says("expected exactly -32768");
    let replay = failure.text.split_whitespace().find(|it| it.contains("_REPLAY=")).unwrap();
    let replay = replay.trim_start_matches("STENCILCHECK_");
    test(replay).exits(1).says("expected exactly -32768");

    folder.write("suite/src/audio.c", block("c"));
    test(replay).exits(0);
}
