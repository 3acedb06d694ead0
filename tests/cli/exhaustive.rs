//! `--exhaustive`, in one run and in shards.

use serde_json::{Value, json};

use crate::common::{Folder, Outcome};
use crate::support::*;

const CASES: &str = "format: 1
cases:
  - {name: neg8, reference: neg, inputs: {a: i8}, outputs: {out: i8}, routine: 'out = neg8(a)'}
  - {name: neg16, reference: neg, inputs: {a: i16}, outputs: {out: i16}, routine: 'out = neg16(a)'}
  - {name: neg64, reference: neg, inputs: {a: i64}, outputs: {out: i64}, routine: 'out = neg64(a)'}
  - name: shift
    reference: lshift
    constant_time: [a]
    inputs: {a: u8, b: u8}
    outputs: {out: u8}
    routine: out = shift(a, b)
  - name: bytes
    reference: neg
    sizes: {n: 0..9}
    inputs: {a: 'i8[n]'}
    outputs: {out: 'i8[n]'}
    routine: bytes(a, out, n)
";

const CODE: &str = "#ifndef WRONG
#define WRONG 0
#endif
signed char neg8(signed char a) { return -a; }
short neg16(short a) { return -a + (WRONG); }
long long neg64(long long a) { return -(unsigned long long)a; }
unsigned char shift(unsigned char a, unsigned char b) { return a << b; }
void bytes(const signed char *a, signed char *out, int n) { while (n--) out[n] = -a[n]; }
";

/// The inputs 24013 and 50021, which lie in the second and the last of four shards.
const TWO_WRONG: &str = "'--cflag=-DWRONG=a == 24013 || a == -15515'";

fn suite() -> Folder {
    let folder = Folder::new();
    folder.write("suite.yaml", "format: 1\nsources: [code.c]\ntargets: [arm64]\n");
    folder.write("cases/small.yaml", CASES).write("code.c", CODE);
    folder
}

fn run(folder: &Folder, arguments: &str) -> Outcome {
    folder.run(&format!("run --suite . --cases 70 {arguments}"))
}

/// Runs it whole and in four shards. Gives the shards' exit statuses, and what `merge` did.
fn sharded(folder: &Folder, arguments: &str) -> ([i32; 4], Outcome) {
    let whole = run(folder, &format!("--exhaustive {arguments} --out whole"));
    let shard = |it| run(folder, &format!("--exhaustive {arguments} --shard {it}/4 --out {it}"));
    let codes = [1, 2, 3, 4].map(|it| shard(it).code.unwrap());
    let merged = folder.run("merge 4 2 1 3 --out merged");
    merged.exits(whole.code.unwrap());
    assert_eq!(findings(folder, "merged"), findings(folder, "whole"));
    (codes, merged)
}

/// Of each trial: its symbol, whether it was exhaustive, and how many inputs were listed and ran.
fn counts(folder: &Folder, out: &str) -> Value {
    let counts = |trial: Value| {
        let ran = trial["inputs"].as_u64().unwrap() - trial["searched"].as_u64().unwrap_or(0);
        json!([trial["symbol"], trial["exhaustive"] == true, trial["enumerated"]["total"], ran])
    };
    folder.trials(out).into_iter().map(counts).collect()
}

#[test]
fn small_cases_get_every_input_and_the_others_a_sample() {
    let folder = suite();
    let (codes, merged) = sharded(&folder, "");
    assert_eq!(codes, [0; 4]);
    merged.says("Exhaustive: 3 trials (neg16, neg8, shift), with 131328 inputs, 63488 of them");
    merged.says("too many inputs to list: 2 trials (bytes, neg64)");
    let expected = json!([
        ["bytes", false, null, 70],
        ["neg16", true, 65536, 65536],
        ["neg64", false, null, 70],
        ["neg8", true, 256, 256],
        ["shift", true, 65536, 8 * 256],
    ]);
    assert_eq!(counts(&folder, "merged"), expected);

    run(&folder, "bytes --exhaustive --size 0..2 --out short").exits(0);
    assert_eq!(counts(&folder, "short"), json!([["bytes", true, 65793, 65793]]));
    run(&folder, "--exhaustive --class ordinary").exits(2).says("cannot be used with");
}

#[test]
fn a_part_is_never_called_exhaustive() {
    let folder = suite();
    for index in 1..=2 {
        let shard = run(&folder, &format!("neg16 --exhaustive --shard {index}/2 --out {index}"));
        shard.exits(0).says("Not exhaustive until `merge`");
    }
    assert_eq!(counts(&folder, "2"), json!([["neg16", false, 65536, 32768]]));
    folder.run("merge 2 --out merged").exits(2).says("missing shard 1/2");
    // As nextest leaves them.
    for part in ["1", "2"] {
        let mut report = folder.report(part);
        report["shard"].take();
        folder.write(&format!("{part}/report.json"), report.to_string());
    }
    for parts in ["1", "2", "1 2 2"] {
        folder.run(&format!("merge {parts} --out merged")).exits(2).says("each of its 65536 once");
    }
    folder.run("merge 1 2 --out merged").exits(0).says("Exhaustive: 1 trial");
}

#[test]
fn the_first_wrong_input_is_the_failure() {
    let folder = suite();
    let (codes, _) = sharded(&folder, &format!("neg16 {TWO_WRONG}"));
    assert_eq!(codes, [0, 1, 0, 1]);
    assert_eq!(counts(&folder, "merged"), json!([["neg16", false, 65536, 24014]]));
    folder.run("replay merged/failures/arm64-gcc-neg16.yaml").exits(1).says("a: i16 = 24013");
}

#[test]
fn a_known_failure_need_show_in_one_part_only() {
    let folder = suite();
    folder.write("rules.yaml", "format: 1\nknown_failures: [{kind: value, reason: a slip}]\n");
    let (codes, merged) =
        sharded(&folder, &format!("neg16 --known-failures rules.yaml {TWO_WRONG}"));
    assert_eq!(codes, [0; 4]);
    merged.exits(0).says("1 known failure");
    let (codes, merged) = sharded(&folder, "neg16 --known-failures rules.yaml");
    assert_eq!(codes, [0; 4]);
    merged.exits(1).says("unexpected pass");
}

#[test]
fn compare_knows_which_trials_had_other_inputs() {
    let folder = suite();
    run(&folder, &format!("neg --exhaustive {TWO_WRONG} --out wrong")).exits(1);
    run(&folder, "neg --exhaustive --out all").exits(0);
    run(&folder, "neg --out some").exits(0);
    run(&folder, "neg '--cflag=-DWRONG=a < 0' --out often").exits(1);
    folder.run("compare all some").exits(0).says("2 with other inputs");
    folder.run("compare all some --fail-on-bits").exits(2).says("--exhaustive");
    folder.run("compare wrong some").exits(0).says("1 not known to be fixed");
    for old in ["wrong", "often"] {
        folder.run(&format!("compare {old} all")).exits(0).says("Change: fixed (1 trial)");
    }
}
