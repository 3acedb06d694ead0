//! `setup` and `repeat`.

use crate::common::Folder;
use crate::run::run;
use crate::{TARGETS, must_catch, must_pass, option_for};

#[test]
fn right_code_passes() {
    must_pass(
        "dsp",
        &format!("--cases 1200 --target {TARGETS},x86 fir biquad transform totals steady count"),
    );
}

#[test]
fn wrong_state_is_caught_in_the_shortest_sequence() {
    let faults = [
        ["fir_run", "value", "y[0] of call 3 is"],
        ["biquad_run", "value", "samples_after of call "],
        ["transform_run", "", ""],
        ["totals_add", "value", "running[1, 0] of call "],
        ["steady_dot", "value", "r of call 2 is 1.0 "],
        ["steady_order", "value", "order[0] of call 2 is 1 "],
        ["count", "timing", "depends on `key`"],
    ];
    for verdict in must_catch("dsp", 1, &format!("--target {TARGETS}"), &faults) {
        let is_shortest = verdict.trial.to_string().contains("taps = 2, n = 1, repeat = 3");
        assert!(is_shortest || verdict.symbol != "fir_run", "{}", verdict.trial);
    }
}

#[test]
fn what_persists_is_watched_in_every_call() {
    let faults = [
        ["fir_run", "memory", "in call 2 of 2: "],
        ["fir_run", "memory", "past the end of `history` (index 1, length 1)"],
        ["biquad_run", "memory", " of 3: changes its input `c`"],
        ["steady_order", "value", "in call 2: "],
        ["transform_run", "value", "status is 0"],
    ];
    must_catch("dsp", 2, &format!("--target {TARGETS}"), &faults);
}

#[test]
fn the_buffers_of_an_earlier_call_are_gone() {
    must_catch("dsp", 3, "--target arm64", &[["fir_run", "memory", "in call 2 of 2: reads"]]);
}

#[test]
fn a_size_that_does_not_persist_changes_from_call_to_call() {
    let verdicts =
        must_catch("dsp", 6, "--target arm64", &[["fir_run", "value", "y[0] of call 2"]]);
    assert!(verdicts[0].message.contains("n_each: u32[repeat] = [0, 1]"), "{}", verdicts[0]);
}

#[test]
fn the_setup_is_checked_too() {
    must_catch("dsp", 4, "--target arm64", &[["fir_run", "value", "changes with the garbage"]]);
    must_catch("dsp", 5, "--target mips", &[["fir_run", "memory", "in the setup fir_init: "]]);
}

#[test]
fn the_stack_slots_of_the_setup_are_not_those_of_the_routine() {
    let source = "
        void init(int a, int b, int c, int d, int e, int f, int g, int h, int i, volatile int j) {
            j = 7;
        }
        void right(void) {}
        void wrong(void) { ((volatile char *)__builtin_dwarf_cfa())[2] = 99; }";
    let case = "
  - name: ${NAME}
    each: {NAME: [right, wrong]}
    setup: init(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
    routine: ${NAME}()
    repeat: 1..3";
    let folder = Folder::new();
    folder.write("suite.yaml", "format: 1\nsources: [code.c]").write("code.c", source);
    folder.write("cases/own.yaml", format!("format: 1\ncases:{case}"));
    let verdicts = run(&folder, "--suite . --no-trace --cases 50 --target armv7mthumb,arm64,x86");
    assert_eq!(verdicts.len(), 6);
    for verdict in verdicts {
        match &*verdict.symbol {
            "right" => verdict.must_be("pass", ""),
            _ => verdict.must_be("abi", "caller's frame, 2 bytes above"),
        };
    }
}

#[test]
fn a_sequence_is_saved_and_replayed() {
    let folder = Folder::new();
    let options = format!("{} --target armv7mthumb --cflag=-DFAULT=1 fir_run", option_for("dsp"));
    let verdict = run(&folder, &options).remove(0);
    let replay = verdict.trial["failure"]["replay"].as_str().unwrap();
    folder.run(&format!("replay out/{replay}")).exits(1).says("y[0] of call 3 is");
    folder.run(&format!("replay out/{replay} --cflag=-UFAULT")).exits(0);
}

/// A sequence of a stencil that has a copy for each value of its immediate.
fn running_total(keys: &str) -> Folder {
    let source = "
        extern unsigned counter[1];
        extern char amount[];
        void next(unsigned);
        void init(volatile unsigned *to, unsigned start) {
            *to = start;
        #ifdef LEAKS
            if (start & 1) *to = start;
        #endif
        }
        unsigned plain(unsigned *at, unsigned step) { return *at += step; }
        void add(void) { next(*counter += (unsigned long)amount); }";
    let case = "
  - name: add
    twin: total = plain(sum, step)
    inputs: {start: u32, step: {type: u32, range: 0..999}}
    outputs: {total: u32}
    scratch: {sum: 'u32[1]'}
    setup: init(sum, start)
    stencil: {name: add, holes: {counter: sum}, immediates: {amount: step}, continuation: next(total)}";
    let folder = Folder::new();
    folder.write("suite.yaml", "format: 1\nsources: [add.c]").write("add.c", source);
    folder.write("cases/add.yaml", format!("format: 1\ncases:{case}\n    {keys}"));
    folder
}

#[test]
fn secrets_are_watched_in_the_setup_and_in_every_copy() {
    let folder = running_total("repeat: 1..4\n    constant_time: [start, step]");
    let options = "--suite . --target x86_64 --cases 50";
    run(&folder, options)[0].must_be("pass", "");
    run(&folder, &format!("{options} --cflag=-DLEAKS"))[0].must_be("timing", "`start`, at init+");
}

#[test]
fn the_longest_sequence_runs_as_a_regression() {
    let folder = running_total("repeat: [256]");
    let steps: String = (0..256).map(|step| format!("{step} ")).collect();
    let saved = format!(
        "format: 1
steps: [{{symbol: add, input: {{sizes: {{repeat: 256}}, operands: {{start: '0', step: {steps}}}}}}}]
placement: {{code: {{offset: 2048, keeps_jump: false}}}}"
    );
    folder.write("cases/regressions/long.yaml", saved);
    let verdicts = run(&folder, "--suite . --target x86_64 --cases 1");
    assert_eq!(verdicts[0].must_be("pass", "").trial["inputs"], 2);
}
