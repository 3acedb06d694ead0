//! The same C must give the same bits on TriCore, through our back end, as on riscv32 through gcc.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, ExitCode};

use stencilcheck::report::{Report, Status};
use stencilcheck::{Expect, Harness, Input};

use crate::{programs_folder, random};

const RANDOM_PROGRAMS: u64 = 8;

/// Differs on TriCore in one bit of a few results, which the comparison has to notice.
const CANARY: &str = "PROGRAM(canary) {
    #ifdef __tricore__
        out[31] = in[0] % 16 == 5;
    #endif
    out[0] = in[0];
}\n";

/// Writes a suite with a case for each program, and returns how many there are.
fn write_suite(folder: &Path) -> usize {
    let random = (0..RANDOM_PROGRAMS).map(|seed| random::program(&format!("random{seed}"), seed));
    let mut source = format!("#include \"program.h\"\n{CANARY}{}", random.collect::<String>());
    for file in ["calls.c", "floats.c", "integers.c", "memory.c"] {
        let text = std::fs::read_to_string(programs_folder().join(file)).unwrap();
        source += &text.replace("#include \"program.h\"", "");
    }
    let names =
        source.lines().filter_map(|line| Some(line.strip_prefix("PROGRAM(")?.split_once(')')?.0));
    let names: Vec<_> = names.collect();
    let cases = format!(
        "format: 1
cases:
  - name: program_${{NAME}}
    each: {{NAME: [{}]}}
    reference: anything
    classes: [exact, wide, wide, extremes, ties]
    inputs: {{words: 'u32[16]'}}
    outputs: {{out: 'u32[32]'}}
    routine: program_${{NAME}}(words, out)",
        names.join(", ")
    );
    let suite = "format: 1
sources: [programs.c]
allow: [memset, memcpy]
build: [{flags: [-ffp-contract=off, -w]}]";
    std::fs::create_dir(folder.join("cases")).unwrap();
    std::fs::copy(programs_folder().join("program.h"), folder.join("program.h")).unwrap();
    for (name, text) in
        [("programs.c", &source[..]), ("cases/programs.yaml", &cases), ("suite.yaml", suite)]
    {
        std::fs::write(folder.join(name), text).unwrap();
    }
    names.len()
}

/// Only a harness can add a reference, and it takes over its process, so `digests` starts this test
/// in one of its own. The filter `program_` selects this test, and in it the trials.
#[test]
#[ignore = "started by the differential test"]
fn program_runner() {
    let anything = |_: &Input, expect: &mut Expect| {
        expect.satisfies("out", |_, _| Ok(0.0));
    };
    if std::env::var_os("STENCILCHECK_SUITE").is_some() {
        assert_eq!(Harness::new().reference("anything", anything).run(), ExitCode::SUCCESS);
    }
}

/// A hash of all the results of each program.
fn digests(suite: &Path, target: &str, toolchain: &str, level: &str) -> BTreeMap<String, String> {
    let out = tempfile::tempdir().unwrap();
    let run = Command::new(std::env::current_exe().unwrap())
        .args(["--include-ignored", "--nocapture", "program_"])
        .envs([("STENCILCHECK_SUITE", suite), ("STENCILCHECK_OUT", out.path())])
        .envs([("STENCILCHECK_TARGET", target), ("STENCILCHECK_TOOLCHAIN", toolchain)])
        .envs([("STENCILCHECK_CFLAG", level), ("STENCILCHECK_CASES", "500")])
        .output()
        .unwrap();
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&[run.stdout, run.stderr].concat())
    );
    let trials = Report::read(&out.path().join("report.json")).unwrap().trials;
    assert!(trials.iter().all(|trial| trial.status == Status::Pass && trial.inputs == 500));
    trials.into_iter().map(|trial| (trial.symbol, trial.digest.unwrap())).collect()
}

#[test]
fn results_have_the_same_bits_as_on_riscv32() {
    let suite = tempfile::tempdir().unwrap();
    let count = write_suite(suite.path());
    let expected = digests(suite.path(), "riscv32", "gcc", "-O1");
    assert_eq!(expected.len(), count);
    for level in ["-O0", "-Os", "-O3"] {
        let found = digests(suite.path(), "tricore", "clang", level);
        let differing: Vec<_> =
            expected.keys().filter(|&name| expected[name] != found[name]).collect();
        assert_eq!(differing, ["program_canary"], "at {level}");
    }
}
