//! `--object` and `--library`.

use crate::common::{Folder, checkout};
use crate::support::*;

fn compile(folder: &Folder, target: &str, source: &str) -> Vec<u8> {
    stencilcheck::test_tools::compile(target, &folder.path(source), &[])
}

#[test]
fn objects_alone_are_prebuilt_and_the_report_identifies_them() {
    let folder = routines();
    let object = compile(&folder, "arm64", "sum.c");
    folder.write("arm64.o", &object);
    quick(&folder, "--object '{target}.o' --cflag=-O0").exits(0).says("--cflag has no effect");
    let report = folder.report("out");
    assert_eq!(report["trials"][0]["toolchain"], "prebuilt");
    let listed = &report["builds"][0]["objects"][0];
    assert_eq!(listed["hash"], blake3::hash(&object).to_string());
    assert!(listed["comment"].as_str().unwrap().starts_with("GCC: "), "{listed}");

    quick(&folder, "--object arm64.o --source max.c").exits(0);
    assert!(folder.trials("out").iter().all(|trial| trial["toolchain"] == "gcc"));
}

#[test]
fn a_bad_object_is_refused_with_its_name_and_the_cause() {
    let folder = routines();
    let good = compile(&folder, "arm64", "sum.c");
    folder.write("good.o", &good).write("other.o", compile(&folder, "x86", "sum.c"));
    folder.write("short.o", &good[..good.len() / 2]).write("empty.o", "");
    let mut linked = good.clone();
    linked[16] = object::elf::ET_EXEC.0 as u8;
    folder.write("linked.o", linked).write("twice.o", &good);
    for (name, cause) in [
        ("other.o", "x86"),
        ("short.o", "truncated"),
        ("empty.o", "truncated"),
        ("max.c", "ELF"),
        ("linked.o", "linked"),
        ("twice.o", "aux_arr_sum_int"),
    ] {
        quick(&folder, &format!("--object good.o --object {name}")).exits(2).says(name).says(cause);
    }
    folder.write("a.o", compile(&folder, "armv7thumb", "sum.c"));
    folder.run("run --target armv7mthumb --object a.o").exits(2).says("a.o").says("profile");
}

#[test]
fn a_library_only_fills_gaps() {
    let folder = routines();
    let caller = "int add(const int *, int);
        int aux_arr_sum_int(const int *a, int n) { return add(a, n); }";
    folder.write("caller.c", caller).write("add.c", SUM.replace("aux_arr_sum_int", "add") + MAX);
    folder.write("add.o", compile(&folder, "arm64", "add.c"));
    folder.write("wrong.o", compile(&folder, "arm64", "wrong.c"));
    quick(&folder, "--source caller.c").exits(1).says("[undefined-symbol]");
    quick(&folder, "--source caller.c --library wrong.o --library add.o").exits(0);
    assert_eq!(verdicts(&folder, "out"), ["aux_arr_sum_int pass"]);
    quick(&folder, "--source caller.c --library add.c").exits(2).says("add.c");
}

#[test]
fn two_prebuilt_runs_compare() {
    let folder = routines();
    for name in ["sum", "wrong"] {
        folder.write("release.o", compile(&folder, "arm64", &format!("{name}.c")));
        folder.run(&format!("run --target arm64 --object release.o --out {name}"));
    }
    folder.run("compare sum sum").exits(0).says("Safe");
    folder.run("compare sum wrong").exits(1).says("arm64::prebuilt::aux_arr_sum_int");
    folder.run("compare wrong sum").exits(2).says("no trial passes in both runs");
    folder.run("upgrade gcc gcc --target arm64 --object release.o").exits(2).says("`compare`");
}

#[test]
fn a_function_that_is_not_exported_is_named_with_the_cause() {
    let folder = routines();
    for (prefix, cause) in [("static", "`static`"), ("inline", "`inline`"), ("LOCAL", "`static`")] {
        folder.write("local.c", format!("#define LOCAL static inline\n{prefix} {SUM}"));
        quick(&folder, "--source local.c").exits(2).says("aux_arr_sum_int in").says(cause);
        let both = "--source local.c --source max.c";
        quick(&folder, &format!("{both} aux_arr_sum_int")).exits(2).says(cause);
        quick(&folder, &format!("{both} --require aux_arr_sum_int")).exits(1).says(cause);
    }
    folder.write("kept.c", format!("__attribute__((used)) static {SUM}"));
    folder.write("kept.o", compile(&folder, "arm64", "kept.c"));
    quick(&folder, "--object kept.o").exits(2).says("kept.o is a local symbol");
}

#[test]
fn weak_definitions_of_a_tested_symbol_must_be_the_same() {
    let folder = routines();
    let weak = |text: &str| format!("__attribute__((weak)) {text}");
    folder.write("a.c", weak(SUM)).write("same.c", MAX.to_owned() + &weak(SUM));
    folder.write("other.c", weak(&SUM.replace("i = 0", "i = 1")));
    quick(&folder, "--source a.c --source same.c").exits(0);
    quick(&folder, "--source a.c --source other.c").exits(2).says("different weak").says("other.c");
    quick(&folder, "--source a.c --source other.c --source sum.c").exits(0);
}

#[test]
fn correct_code_passes_in_each_way_that_it_may_be_addressed() {
    let folder = Folder::new();
    for name in ["varied.c", "varied_other.c"] {
        folder.write(name, std::fs::read(checkout(&format!("tests/cli/fixtures/{name}"))).unwrap());
    }
    for (target, flags) in [
        ("arm64", "-fpic"),
        ("armv7thumb", "-fpie -Os"),
        ("riscv32", "-fPIC -falign-functions=32 -falign-loops=16"),
        ("x86", "-fPIE -fno-plt"),
        ("x86_64", "-mcmodel=medium -fcommon -mlarge-data-threshold=4"),
        ("sparc64", "-fpic"),
        ("mips", "-mabicalls"),
        ("mips", "-mabicalls -fpic -O0"),
        ("mips", "-mabicalls -fPIC -mxgot"),
        ("s390x", "-fpic"),
    ] {
        let flags: String = flags.split(' ').map(|flag| format!(" --cflag={flag}")).collect();
        let code = "--source varied.c --source varied_other.c --toolchain gcc --toolchain clang";
        folder
            .run(&format!("run --target {target} --cases 20 {code}{flags} aux_arr_sum_int"))
            .exits(0);
    }
    let code = "--source varied.c --source varied_other.c --cflag=-fpic";
    folder.run(&format!("run --target arm64 --target sparc64 --cases 20 {code}")).exits(0);
    folder.run(&format!("run --target mips --cases 20 {code} --cflag=-mabicalls")).exits(0);
}

#[test]
fn helium_code_is_disassembled() {
    let folder = routines();
    let code = ".syntax unified; .thumb; .globl aux_arr_sum_int; .type aux_arr_sum_int, %function
        aux_arr_sum_int: 1: vldrw.u32 q0, [r0], #16; b 1b\n";
    folder.write("helium.S", code);
    let code = "--target armv81mthumb --source helium.S";
    folder.run(&format!("inspect aux_arr_sum_int {code}")).exits(0).says("vldrw.u32 q0, [r0");
    folder.run(&format!("run {code}")).exits(1).says("executing vldrw.u32 q0, [r0");
}
