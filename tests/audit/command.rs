//! `audit` as a command: known failures, shards, reports and bad input.

use std::collections::BTreeSet;

use serde_json::json;

use crate::common::{Outcome, checkout};
use crate::*;

const OPS: &str = "int next(int), lost(int); int right(int a) { return next(a); }
    int both(int a) { return next(lost(a)) + 1; } int calls(int a) { return next(a) + 1; }";
const AUDIT: &str = "audit --suite . --target arm64,x86_64";

#[test]
fn a_known_failure_must_cover_every_fault() {
    let folder = suite("");
    folder.write("ops.c", OPS);
    let with = |rule: &str| {
        folder.write("known.yaml", format!("format: 1\nknown_failures: [{{{rule}, reason: old}}]"));
        folder.run(&format!("{AUDIT} --known-failures known.yaml"))
    };
    with("symbol: [both, calls], kind: undefined-symbol").exits(1).says("both [tail-call]");
    with("symbol: [both, calls], kind: [undefined-symbol, tail-call]")
        .exits(0)
        .says("4 known failures");
    with("kind: [undefined-symbol, tail-call]")
        .exits(1)
        .says("unexpected pass: the audit finds no");
    with("symbol: right, kind: value").says("2 passed, 4 failed");
}

#[test]
fn shards_merge_into_the_whole_with_all_its_files() {
    let folder = suite("");
    folder.write("ops.c", OPS).run(&format!("{AUDIT} --out whole")).exits(1);
    folder.run(&format!("{AUDIT} --shard 1/2 --out one"));
    folder.run(&format!("{AUDIT} --shard 2/2 --out two"));
    folder.run("merge one --out out").exits(2).says("missing shard 2/2");
    folder.run("merge one two --out out").exits(1).says("6 functions read, and none run");
    assert_eq!(folder.trials("out"), folder.trials("whole"));
    assert_eq!(folder.read("out/junit.xml").matches("<failure").count(), 4);
    assert!(folder.read("out/index.html").contains("nothing defines it"));
    folder.run("summary out").exits(0).says("2 passed, 4 failed");
    folder.run(&format!("{AUDIT} --out out nothing")).exits(2).says("contains `nothing`");
    assert!(!folder.path("out/report.json").exists());
}

#[test]
fn it_needs_no_emulator_and_no_reference() {
    let folder = Folder::new();
    folder.write("none/README", "");
    let options = format!("--suite {} --target arm64", checkout("examples/mean"));
    let run = |command: &str| {
        let mut command = folder.command(&format!("{command} {options} --emulator none"));
        Outcome::of(command.env_remove("STENCILCHECK_INSTALL"))
    };
    run("audit").exits(0).says("1 passed");
    run("inspect mean").exits(0);
    run("run").exits(2);
}

#[test]
fn broken_code_and_wrong_keys_are_named() {
    let folder = suite("entry: op");
    folder.write("good.c", "void op(void) {}").write("bad.c", "void op(void) {");
    folder
        .run(&format!("{AUDIT} good"))
        .exits(1)
        .says("::bad [compile]")
        .says("2 passed, 2 failed");
    folder.run("run --suite .").exits(2).says("has no cases").says("audit");
    folder.run("inspect goo --suite . --target arm64").exits(2).says("the nearest is `good`");
    suite("").write("data.c", "int data;").run(AUDIT).exits(2).says("defines no function");
    for (keys, words) in [
        ("entry: a b", "`entry`"),
        ("holes: ['[']", "holes"),
        ("reserved_registers: {aarch64: [x18]}", "unknown target `aarch64`"),
        ("supported: [{target: arm64}]", "limits nothing"),
        ("supported: [{target: amd64, sections: []}]", "unknown target `amd64`"),
        ("supported: [{relocations: []}]", "`relocation_types`"),
    ] {
        suite(keys).write("ops.c", OPS).run(AUDIT).exits(2).says("suite.yaml").says(words);
    }
}

#[test]
fn a_name_with_two_definitions_is_skipped_and_the_rest_is_read() {
    let folder = suite("");
    let weak = |value| format!("__attribute__((weak)) int twice(void) {{ return {value}; }}");
    folder.write("a.c", weak(1) + "void once(void) {}").write("b.c", weak(2));
    folder
        .run(AUDIT)
        .exits(0)
        .says("different weak definitions")
        .says("2 passed, 0 failed, 2 skipped");
}

/// Whatever order the workers take them in, each sum is that of a plain walk.
#[test]
fn each_function_gets_the_imports_and_the_size_of_all_that_it_reaches() {
    const COUNT: usize = 200;
    let callees = |it: usize| [it * 7 % COUNT, it * it % 61, it / 2].into_iter().take(it % 4);
    let bodies = (0..COUNT).map(|it| {
        let calls = callees(it).map(|callee| format!("bl f{callee}; ")).collect::<String>();
        (format!("f{it}"), format!("{calls}b import{it}"))
    });
    let (bodies, folder) = (bodies.collect::<Vec<_>>(), suite("externs: [import*]"));
    folder.write("ops.s", assembly("arm64", bodies.iter().map(|(name, it)| (&**name, &**it))));
    folder.run("audit --suite . --target arm64 --out out").exits(0);
    for trial in folder.trials("out") {
        let root: usize = trial["symbol"].as_str().unwrap()[1..].parse().unwrap();
        let (mut reached, mut pending) = (BTreeSet::from([root]), vec![root]);
        while let Some(next) = pending.pop() {
            pending.extend(callees(next).filter(|&it| reached.insert(it)));
        }
        let imports: BTreeSet<_> = reached.iter().map(|it| format!("import{it}")).collect();
        assert_eq!(trial["code"]["imports"], json!(imports));
        assert_eq!(
            trial["code"]["total_size"],
            reached.iter().map(|it| 4 + it % 4 * 4).sum::<usize>()
        );
    }
}

#[test]
fn functions_that_all_reach_each_other_are_each_told_once() {
    let folder = suite("");
    let names = (0..80).map(|it| format!("op{it}")).collect::<Vec<_>>();
    let function = |name| {
        format!(
            "void {name}_lost(void); void {name}(char *p) {{ {name}_lost(); all[*p](p + 1); }}\n"
        )
    };
    let functions = names.iter().map(function).collect::<String>();
    let table = format!("void (*all[])(char *) = {{{}}};", names.join(", "));
    folder.write("ops.c", format!("extern void (*all[])(char *);\n{functions}{table}"));
    folder.run("audit --suite . --target x86_64 --out out").exits(1);
    for trial in folder.trials("out") {
        let faults = faults(&trial);
        assert_eq!(
            faults[0],
            format!("undefined-symbol {}_lost", trial["symbol"].as_str().unwrap())
        );
        assert!(faults.len() < names.len());
    }
}
