//! A default run must catch every fault in catalogue/. catalogue.h says how they are written.

use itertools::Itertools;

use crate::common::{Folder, checkout};
use crate::run::{Verdict, fixture, run};

/// qemu-user, a board, the other byte order, and a board without guards.
const TARGETS: &str = "arm64,armv7mthumb,mips,tricore";
const FILES: [&str; 10] = [
    "product",
    "reduce",
    "sort",
    "solve",
    "interpolate",
    "window",
    "scalar",
    "structure",
    "build",
    "guarded",
];

/// What shows in place of a fault's own kind and words: some words of its description, on which
/// targets, and the kind and words there.
const OTHERWISE: [[&str; 4]; 8] = [
    // Without the tracer, only its result shows the stray read.
    ["masks a lane", "", "memory", "past the end of `a`"],
    // TriCore's float unit flushes subnormals, so the contract allows that, and some poison is one.
    ["flushes subnormal products", "tricore", "pass", ""],
    ["maximum flushes subnormals", "tricore", "pass", ""],
    ["without clearing it", "tricore", "value", "garbage"],
    ["misses its base case", "tricore", "trap", "calls nest too deeply"],
    ["takes for unreachable", "tricore", "trap", "illegal opcode"],
    ["a 16-bit field", "tricore", "compile", "inline assembly"],
    ["a thread-local", "tricore", "compile", "thread_local"],
];

struct Planted {
    line: usize,
    symbol: String,
    kind: String,
    description: String,
    words: String,
}

fn read(file: &str) -> Vec<Planted> {
    let path = checkout(&format!("tests/faults/catalogue/{file}.c"));
    let (mut symbol, mut faults) = (String::new(), vec![]);
    for (text, line) in std::fs::read_to_string(path).unwrap().lines().zip(1..) {
        if let Some((head, _)) =
            text.split_once('(').filter(|_| text.starts_with(char::is_lowercase))
        {
            symbol = head.rsplit(' ').next().unwrap().into();
        }
        let Some((_, arguments)) = text.split_once("FAULT(") else { continue };
        let (kind, texts) = arguments.split_once("\")").unwrap().0.split_once(", \"").unwrap();
        let (description, words) = texts.split_once("\", \"").unwrap_or((texts, ""));
        let [kind, description, words] = [kind, description, words].map(String::from);
        faults.push(Planted { line, symbol: symbol.clone(), kind, description, words });
    }
    faults
}

/// The faults of a file that a default run misses, or names wrongly.
fn misses(file: &str, options: &str) -> Vec<String> {
    misses_among(file, read(file), options, |fault, verdict| {
        let applies = |[description, target, ..]: &[&str; 4]| {
            fault.description.contains(description) && verdict.target.contains(target)
        };
        let otherwise = OTHERWISE.into_iter().find(applies).map(|[.., kind, words]| (kind, words));
        let (kind, words) = otherwise.unwrap_or((&fault.kind, &fault.words));
        verdict.is(kind, words)
    })
}

/// The same for faults that begin only after the inputs which are checked call by call.
fn late_misses(file: &str, options: &str) -> Vec<String> {
    const GOOD_CALLS: u64 = 5000;
    let mut faults = read(file);
    // The others are in the code before it runs, or have a time of their own.
    faults.retain(|it| it.words != "by the search");
    faults
        .retain(|it| "abi continuation memory timeout trap value".split(' ').contains(&&*it.kind));
    faults.retain(|it| {
        !["700th call", "unreachable"].iter().any(|words| it.description.contains(words))
    });
    let options = format!("{options} --jobs 1 --cases 60000 --cflag=-DGOOD_CALLS={GOOD_CALLS}");
    misses_among(file, faults, &options, |fault, verdict| {
        verdict.kind == fault.kind && verdict.trial["inputs"].as_u64() > Some(GOOD_CALLS / 2)
    })
}

/// Each round plants one fault in every function of the file that has one left.
fn misses_among(
    file: &str,
    faults: Vec<Planted>,
    options: &str,
    is_caught: impl Fn(&Planted, &Verdict) -> bool,
) -> Vec<String> {
    let (folder, source) = (Folder::new(), fixture(&format!("catalogue/{file}.c")));
    let mut by_symbol = faults.into_iter().into_group_map_by(|fault| fault.symbol.clone());
    let mut missed = vec![];
    loop {
        let round = by_symbol.values_mut().filter_map(Vec::pop).sorted_by_key(|it| it.line);
        let round = round.collect_vec();
        if round.is_empty() {
            return missed;
        }
        let lines = round.iter().map(|fault| format!("line=={}", fault.line)).join("||");
        let symbols = round.iter().map(|fault| &fault.symbol).join(" ");
        let plant = format!("'--cflag=-DPLANTED(line)=({lines})'");
        let verdicts = run(&folder, &format!("{options} --source {source} {plant} {symbols}"));
        for fault @ Planted { line, symbol, kind, description, .. } in &round {
            let own = verdicts.iter().filter(|it| it.symbol == *symbol).collect_vec();
            assert!(!own.is_empty(), "{symbol} has no trial");
            let wrong = own.iter().filter(|verdict| !is_caught(fault, verdict));
            missed.extend(wrong.map(|it| format!("{file}.c:{line} [{kind}] {description}: {it}")));
        }
    }
}

#[test]
fn every_fault_is_caught_with_its_kind() {
    let mut missed = FILES.iter().flat_map(|file| misses(file, &format!("--target {TARGETS}")));
    let missed = missed.join("\n");
    assert!(missed.is_empty(), "{missed}");
}

#[test]
#[ignore = "takes minutes"]
fn faults_that_begin_late_are_caught_too() {
    let missed = FILES.iter().flat_map(|file| late_misses(file, "--target arm64")).join("\n");
    assert!(missed.is_empty(), "{missed}");
}

#[test]
fn guards_and_poison_catch_stray_accesses_without_the_tracer() {
    let is_caught = |fault: &Planted, verdict: &Verdict| verdict.is(&fault.kind, &fault.words);
    let options = "--target arm64,armv7mthumb --no-trace";
    let missed = misses_among("reduce", read("reduce"), options, is_caught).join("\n");
    assert!(missed.is_empty(), "{missed}");
}

#[test]
fn the_code_passes_without_its_faults() {
    for file in FILES {
        let source = fixture(&format!("catalogue/{file}.c"));
        for verdict in run(&Folder::new(), &format!("--target {TARGETS} --source {source}")) {
            verdict.must_be("pass", "");
        }
    }
}

#[test]
fn the_catalogue_is_large_and_has_every_kind() {
    let faults = FILES.into_iter().flat_map(read).collect_vec();
    assert!(faults.len() >= 100, "{}", faults.len());
    assert_eq!(
        faults.iter().map(|fault| &fault.kind).sorted().dedup().join(" "),
        "abi compile continuation memory relocation tail-call timeout trap undefined-symbol value"
    );
}

/// Some misses are expected, such as a flush where subnormals may be flushed, so it prints them for a reader.
#[test]
#[ignore = "takes minutes"]
fn survey_all_targets_with_ten_seeds() {
    for (seed, file) in (1..=10).cartesian_product(FILES) {
        for miss in misses(file, &format!("--target all --seed {seed} --timeout 0.1")) {
            println!("seed {seed}: {}", miss.lines().next().unwrap());
        }
    }
}

#[test]
#[ignore = "takes minutes"]
fn survey_all_targets_with_late_faults() {
    for miss in FILES.iter().flat_map(|file| late_misses(file, "--target all --timeout 0.1")) {
        println!("late: {}", miss.lines().next().unwrap());
    }
}
