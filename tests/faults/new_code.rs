//! Code that a routine writes to executable scratch, and then runs.

use itertools::Itertools;
use object::{Object, ObjectSection};
use stencilcheck::test_tools::compile;

use crate::common::{Folder, checkout};
use crate::run::{Verdict, fixture, run};

/// One for each instruction set, and the boards among Thumb's.
const TARGETS: [&str; 12] = [
    "arm64",
    "armv7",
    "armv7thumb",
    "armv6mthumb",
    "armv7mthumb",
    "riscv64",
    "x86",
    "x86_64",
    "tricore",
    "sparc64",
    "mips",
    "s390x",
];

fn run_on(targets: &[&str], options: &str) -> Vec<Verdict> {
    let folder = Folder::new();
    for target in targets {
        let source = checkout("tests/faults/new_code/templates.c");
        let bytes = compile(target, source.as_ref(), &[]);
        let file = object::File::parse(&*bytes).unwrap();
        let mut arrays = file.sections().filter_map(|section| {
            let name = section.name().unwrap().strip_prefix(".text.")?;
            let bytes = section.data().unwrap().iter().format(",");
            Some(format!("static const uint8_t {name}[] = {{{bytes}}};\n"))
        });
        folder.write(&format!("{target}/templates.h"), arrays.join(""));
    }
    folder.write("suite.yaml", "{format: 1, build: [{includes: ['{target}']}]}");
    folder.write("cases/new_code.yaml", include_str!("new_code/cases.yaml"));
    let (source, targets) = (fixture("new_code/copier.c"), targets.join(","));
    run(&folder, &format!("--suite . --source {source} --target {targets} {options}"))
}

#[test]
fn it_runs_on_every_instruction_set() {
    for verdict in run_on(&TARGETS, "--cases 1200 ::right") {
        verdict.must_be("pass", "");
    }
}

#[test]
fn its_instructions_count_but_its_branches_do_not() {
    let spins = |flag| {
        let verdicts = run_on(&["arm64"], &format!("--cases 20 --cflag=-DTURNS={flag} ::spins"));
        verdicts[0].must_be("pass", "").trial.clone()
    };
    let (few, many) = (spins(100), spins(200));
    let more = many["instructions"].as_f64().unwrap() - few["instructions"].as_f64().unwrap();
    assert!(more % 100.0 == 0.0 && (300.0..1000.0).contains(&more), "{more}");
    let right = &run_on(&["arm64"], "--cases 20 ::right_anywhere")[0].trial;
    let total = |trial: &serde_json::Value| trial["coverage"]["total"].as_u64().unwrap();
    // The loop that writes the template has one branch.
    assert_eq!(total(&few), total(right) + 2);
}

#[test]
fn the_checks_follow_it() {
    let faults = "writes_once reads_too_far writes_too_far runs_data";
    for verdict in run_on(&["x86_64", "armv7mthumb", "tricore"], &format!("--cases 100 {faults}")) {
        let (kind, words) = match &*verdict.symbol {
            // What the garbage does is a matter of chance.
            "writes_once" if verdict.kind != "pass" => continue,
            "reads_too_far" => ("memory", "past the end of `a` (index 2, length 2), at `code`+0x"),
            "writes_too_far" => ("memory", "past the end of `code`"),
            _ => ("trap", "an operand that is not `executable`, at `code`+0x0\n  executing"),
        };
        verdict.must_be(kind, words);
    }
    run_on(&["arm64"], "::traps")[0].must_be("trap", "(SIGSEGV), at `code`+0x10");
    run_on(&["riscv64"], "::leaks")[0].must_be("timing", "depends on `turns`, at `code`+0x");
    run_on(&["riscv64"], "::misaligns")[0].must_be("trap", "needs aligned to 4, at `code`+0x0");
}
