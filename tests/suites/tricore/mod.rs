//! The same C must give the same bits on TriCore, through our back end, as on riscv32 through gcc.

mod random;

use std::collections::BTreeMap;

use serde_json::Value;
use stencilcheck::Harness;

use crate::common::{Folder, checkout};
use crate::users_test;

const RANDOM_PROGRAMS: u64 = 8;

/// Differs on TriCore in one bit of a few results, which the comparison has to notice.
const CANARY: &str = "PROGRAM(canary) {
    #ifdef __tricore__
        out[31] = in[0] % 16 == 5;
    #endif
    out[0] = in[0];
}\n";

/// Writes a suite with a case for each program, and returns how many there are.
fn write_suite(folder: &Folder) -> usize {
    let read = |file: &str| {
        std::fs::read_to_string(checkout(&format!("tests/suites/tricore/programs/{file}"))).unwrap()
    };
    let random = (0..RANDOM_PROGRAMS).map(|seed| random::program(&format!("random{seed}"), seed));
    let mut source = format!("#include \"program.h\"\n{CANARY}{}", random.collect::<String>());
    for file in ["calls.c", "floats.c", "integers.c", "memory.c"] {
        source += &read(file).replace("#include \"program.h\"", "");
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
    folder.write("program.h", read("program.h")).write("programs.c", &source);
    folder.write("cases/programs.yaml", cases).write("suite.yaml", suite);
    names.len()
}

/// Accepts any result: the digests are what is compared.
pub fn harness() -> Harness {
    Harness::new().reference("anything", |_, expect| expect.satisfies("out", |_, _| Ok(0.0)))
}

/// A hash of all the results of each program.
fn digests(folder: &Folder, settings: &str) -> BTreeMap<String, String> {
    users_test("tricore", folder, &format!("SUITE=. OUT=out CASES=500 {settings}")).exits(0);
    let trials = folder.trials("out");
    assert!(
        trials
            .iter()
            .all(|trial| trial["status"] == "pass" && trial["inputs"].as_u64() >= Some(500))
    );
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    trials.iter().map(|trial| (text(&trial["symbol"]), text(&trial["digest"]))).collect()
}

pub fn results_have_the_same_bits_as_on_riscv32() {
    let folder = Folder::new();
    let count = write_suite(&folder);
    let expected = digests(&folder, "TARGET=riscv32 TOOLCHAIN=gcc CFLAG=-O1");
    assert_eq!(expected.len(), count);
    for level in ["-O0", "-Os", "-O3"] {
        let found = digests(&folder, &format!("TARGET=tricore TOOLCHAIN=clang CFLAG={level}"));
        let differing: Vec<_> =
            expected.keys().filter(|&name| expected[name] != found[name]).collect();
        assert_eq!(differing, ["program_canary"], "at {level}");
    }
}
