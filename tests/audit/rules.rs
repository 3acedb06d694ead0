//! Each rule finds its planted fault, and nothing in right code.

use crate::common::checkout;
use crate::*;

/// Each function of faults.c starts with the kind of its failure, or with `right`.
fn finds_what_the_names_say(options: &str) {
    let folder = Folder::new();
    let suite = checkout("tests/audit/faults");
    folder.run(&format!("audit --suite {suite} --out out {options}")).exits(1);
    for trial in folder.trials("out") {
        let symbol = trial["symbol"].as_str().unwrap();
        let kind = trial["failure"]["kind"].as_str().unwrap_or("right").replace('-', "_");
        assert!(symbol.starts_with(&kind), "{options}: {trial}");
        assert_eq!(trial["inputs"], 0);
        if symbol.ends_with("all_the_rest") {
            let mut faults = faults(&trial);
            let message = trial["failure"]["message"].as_str().unwrap();
            assert_eq!(message.lines().count(), faults.len(), "{message}");
            faults.sort();
            let expected = "relocation odd, tail-call next, tail-call next_other, \
                            undefined-symbol lost, undefined-symbol lost_too";
            assert_eq!(faults.join(", "), expected, "{options}: {}", trial["target"]);
        }
    }
}

#[test]
fn planted_faults_are_found_on_every_instruction_set() {
    finds_what_the_names_say(&format!("--target tricore,{TARGETS}"));
    finds_what_the_names_say("--target arm64,armv7,riscv64,x86_64,sparc64,s390x --toolchain clang");
}

#[test]
fn a_call_through_a_register_a_slot_or_a_literal_is_a_call() {
    for options in [
        "--target x86_64,arm64 --toolchain gcc,clang --cflag=-mcmodel=large",
        "--target x86_64 --toolchain gcc,clang --cflag=-mcmodel=large --cflag=-fpic",
        "--target x86_64,arm64,s390x --cflag=-fpic --cflag=-fno-plt",
        "--target armv7,armv7mthumb,mips --cflag=-mlong-calls",
    ] {
        finds_what_the_names_say(options);
    }
}

#[test]
fn the_built_in_code_has_no_fault() {
    let outcome = Folder::new().run("audit --target all");
    assert!(!outcome.exits(0).text.contains("not decoded"), "{}", outcome.text);
}

#[test]
fn a_relocation_type_must_be_supported_if_the_target_has_a_list() {
    let folder = suite(
        "holes: [operand]
supported:
  - {target: [x86_64, arm64], relocation_types: ['*_PLT32', '*_JUMP26']}
  - {target: 'riscv*', relocation_types: [R_RISCV_RELAX]}
  - {target: riscv64, relocation_types: ['R_RISCV_CALL*']}",
    );
    folder.write(
        "ops.c",
        "void next(long); extern long operand; __thread long own;
         void plain(long a) { next(a); } void loads(void) { next(operand); } void local(void) { next(own); }",
    );
    for (target, loads, local) in [
        ("x86_64", "R_X86_64_PC32", "R_X86_64_TPOFF32"),
        ("arm64", "R_AARCH64_ADR_PREL_PG_HI21", "R_AARCH64_TLSLE_ADD_TPREL_HI12"),
        ("riscv64", "R_RISCV_PCREL_HI20", "R_RISCV_TPREL_HI20"),
    ] {
        folder.run(&format!("audit --suite . --target {target} --out out")).exits(1);
        assert_eq!(trial(&folder, "plain")["status"], "pass");
        assert_eq!(faults(&trial(&folder, "loads"))[0], format!("relocation {loads}"));
        assert_eq!(faults(&trial(&folder, "local"))[0], format!("relocation {local}"));
    }
    folder.run("audit --suite . --target armv7").exits(0);
}

#[test]
fn a_stencil_may_not_branch_out_of_its_symbol() {
    for (target, branch, jump) in [
        ("arm64", "cbz x0, 1f", "b next"),
        ("armv7", "bleq 1f", "b next"),
        ("armv7mthumb", "cbz r0, 1f", "b next"),
        // The assembler would give a branch a relocation.
        ("riscv64", ".insn 4, 0x00050663", "tail next"),
        ("x86", "je 1f", "jmp next"),
        ("x86_64", "call 1f", "jmp next"),
        ("sparc64", "be 1f; nop", "ba next; nop"),
        ("mips", "beqz $a0, 1f; nop", "j next; nop"),
        ("s390x", "je 1f", "jg next"),
    ] {
        let folder = suite("");
        let (leaves, within) =
            (format!("{branch}; {jump}"), format!("{branch}; {jump}; 1: {jump}"));
        let routine = format!("{branch}; nop; nop; nop; nop");
        let functions = [
            ("leaves", &*leaves),
            ("shared", &*format!("1: {jump}")),
            ("within", &within),
            ("routine", &routine),
            ("end", "1: nop"),
        ];
        folder.write("ops.s", assembly(target, functions));
        let outcome = folder.run(&format!("audit --suite . --target {target} --out out"));
        outcome
            .exits(1)
            .says("leads to shared+0x0 without a relocation")
            .says("4 passed, 1 failed");
        assert_eq!(faults(&trial(&folder, "leaves")), ["relocation shared"], "{target}");
    }
}

#[test]
fn a_function_is_not_blamed_for_its_neighbours() {
    let folder = suite("build: [{base_flags: [-O2, -fno-pic]}]");
    let switch = |name: &str, callee: &str| {
        let cases = (0..9).map(|it| format!("case {it}: next(a * {callee}({it}) + {it}); return;"));
        format!("void {name}(int a) {{ switch (a) {{ {} }} }}\n", cases.collect::<String>())
    };
    let head =
        "void next(int); int lost(int); __attribute__((noipa)) int found(int a) { return a; }";
    folder
        .write("ops.c", [head.into(), switch("wrong", "lost"), switch("right", "found")].concat());
    let outcome = folder.run("audit --suite . --target x86_64,arm64,riscv64 --out out ::right");
    outcome.exits(0).says("3 passed");
    folder.run("audit --suite . --target x86_64,arm64,riscv64 ::wrong").says("0 passed, 3 failed");
}

#[test]
fn an_empty_stencil_fails() {
    let folder = suite("entry: op");
    folder.write("never.c", "void op(void) { __builtin_unreachable(); }");
    folder.run("audit --suite . --target arm64").exits(1).says("never [continuation]");
}

#[test]
fn handlers_that_are_each_other_s_continuations_are_all_read() {
    let folder = Folder::new();
    folder.write("suite.yaml", "format: 1\nsources: [ops.c]\ncontinuations: [op_*]");
    let code = "int op_b(int); __attribute__((noipa)) int op_a(int a) { return op_b(a); }
        __attribute__((noipa)) int op_b(int a) { return op_a(a) + 1; }";
    let outcome = folder.write("ops.c", code).run("audit --suite . --target arm64");
    outcome.exits(1).says("op_b [tail-call]").says("1 passed, 1 failed");
}

#[test]
fn a_static_function_has_a_trial_unless_code_calls_it() {
    let folder = suite("");
    let code = |table: &str, rest: &str| {
        format!(
            "int next(int); static __attribute__((noipa)) int helper(int a) {{ return a * a; }}
             static int handler(int a) {{ return next(helper(a)){rest}; }} int (*{table}[])(int) = {{handler}};"
        )
    };
    let kept = "static __attribute__((used)) int kept(int a) { return next(a); }";
    folder.write("a.c", code("one", "")).write("b.c", code("other", " + 1") + kept);
    folder
        .run("audit --suite . --target x86_64 --out out")
        .exits(1)
        .says("handler@b.c [tail-call]");
    let names = folder.trials("out").into_iter().map(|trial| trial["symbol"].clone());
    assert_eq!(names.collect::<Vec<_>>(), ["handler@a.c", "handler@b.c", "kept"]);
    folder.run("inspect helper@a.c --suite . --target x86_64").exits(0).says("imul");
}
