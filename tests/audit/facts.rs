//! What is recorded of each function.

use serde_json::json;

use crate::*;

const SWITCH: &str = "void next(int); int runtime(int); extern int operand;
    static const char text[] = \"some text\";
    void plain(int a) { next(a); }
    void framed(int a) { next(runtime(a) + text[a]); }
    void dispatch(void (*handler)(int), int a) { if (a != operand) handler(a); }";

#[test]
fn every_instruction_set_gives_the_same_facts() {
    let folder = suite("holes: [operand]\nexterns: [runtime]");
    folder
        .write("ops.c", SWITCH)
        .run(&format!("audit --suite . --target {TARGETS} --out out"))
        .exits(0);
    for trial in folder.trials("out") {
        let code = &trial["code"];
        let facts = json!([
            code["imports"],
            code["holes"],
            code["conditional_branches"],
            code["indirect_jumps"]
        ]);
        let expected = match trial["symbol"].as_str().unwrap() {
            "plain" => json!([[], ["next"], 0, 0]),
            "framed" => json!([["runtime"], ["next"], 0, 0]),
            // gcc makes no tail call through a register there.
            _ if trial["target"] == "sparc64" => json!([[], ["operand"], 1, 0]),
            _ => json!([[], ["operand"], 1, 1]),
        };
        assert_eq!(facts, expected, "{trial}");
        assert_eq!(code["section"], format!(".text.{}", trial["symbol"].as_str().unwrap()));
        assert_eq!(
            code["sections"].as_array().unwrap().len(),
            1 + usize::from(trial["symbol"] == "framed")
        );
        assert_eq!(code["landing_pads"], 0);
    }
}

#[test]
fn frame_pointers_and_landing_pads_follow_the_flags() {
    let folder = suite("holes: [operand]\nexterns: [runtime]");
    folder.write("ops.c", SWITCH);
    let fact = |options: &str, key: &str| {
        folder.run(&format!("audit --suite . --out out {options} ::framed")).exits(0);
        folder.trials("out").iter().map(|trial| trial["code"][key].clone()).collect::<Vec<_>>()
    };
    let targets = TARGETS.replace("sparc64,", "");
    for (flag, is_set) in [("-fno-omit-frame-pointer", true), ("-fomit-frame-pointer", false)] {
        let found = fact(&format!("--target {targets} --cflag={flag}"), "sets_frame_pointer");
        assert_eq!(found, vec![is_set; 9], "{flag}");
    }
    for options in [
        "--target x86,x86_64 --cflag=-fcf-protection",
        "--target arm64 --cflag=-mbranch-protection=bti",
        "--target arm64 --cflag=-mbranch-protection=standard",
        "--target armv81mthumb --toolchain clang --cflag=-mbranch-protection=bti",
    ] {
        assert!(fact(options, "starts_with_landing_pad").iter().all(|it| it == true), "{options}");
    }
}

#[test]
fn a_final_jump_is_judged_by_its_own_function() {
    let folder = suite("externs: [runtime]\nbuild: [{base_flags: [-O2, -fno-pic]}]");
    let code = "void next(int), runtime(int); void first(int a) { next(a + 1); }
        void leaves(int a) { if (__builtin_expect(a, 1)) next(a); else runtime(a); } void last(int a) { next(a); }";
    folder
        .write("ops.c", code)
        .run("audit --suite . --target x86_64,arm64,armv7 --out out")
        .exits(0);
    for trial in folder.trials("out") {
        assert_eq!(trial["code"]["final_jump_droppable"], trial["symbol"] != "leaves", "{trial}");
    }
}

#[test]
fn a_run_records_what_an_audit_does_for_every_function() {
    let folder = suite("built_in_cases: [add_int_int]");
    let code = "void result_int_int(int, int), lost(void); void other(void) { lost(); }
        void add_int_int(unsigned a, unsigned b) { result_int_int(a + b, b); }";
    folder.write("ops.c", code).run("audit --suite . --target arm64 --out audit").exits(1);
    let run = folder.run("run --suite . --target arm64 --cases 9 --out run ::add ::other");
    run.exits(2).says("no trial's name contains `::other`");
    let run = folder.run("run --suite . --target arm64 --cases 9 --out run");
    run.exits(0).says("`audit` finds faults in 1 function: other.");
    let (audit, run) = (folder.trials("audit"), folder.report("run"));
    assert_eq!(
        (&run["trials"][0]["code"], &run["read"][0]["code"]),
        (&audit[0]["code"], &audit[1]["code"])
    );
    folder.run("compare audit run").exits(0).says("1 only read");
    folder.run("compare run audit").exits(1).says("now only read");
    folder
        .run("inspect other --suite . --target arm64")
        .exits(1)
        .says("imports: lost")
        .says("<- link lost");
}
