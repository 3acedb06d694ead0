//! What suite.yaml and the options say about building and linking.

use stencilcheck::test_tools::compile;

use crate::common::Folder;
use crate::failures;

const NEGATE: &str = "
format: 1
cases:
  - name: negate_${T}
    each: {T: [int, float]}
    reference: neg
    inputs: {a: '${T}'}
    outputs: {r: '${T}'}
    routine: r = negate_${T}(a)
";

/// A suite of one source, with two cases.
fn negations(settings: &str, source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("suite.yaml", format!("format: 1\nsources: [code.c]\n{settings}"));
    folder.write("cases/negate.yaml", NEGATE).write("code.c", source);
    folder
}

pub fn init_writes_a_suite_that_passes_and_overwrites_nothing() {
    let folder = Folder::new();
    folder.run("init 'my suite'").exits(0).says("--suite 'my suite'");
    folder.run("run --suite 'my suite' --cases 100").exits(0).says("0 failed, 0 skipped");
    folder.write("my suite/src/vectors.c", "mine");
    folder.run("init 'my suite'").exits(2).says("exists");
    assert_eq!(folder.read("my suite/src/vectors.c"), "mine");
}

pub fn flags_includes_and_defines_follow_the_target() {
    let rules = "
build:
  - {includes: ['include/{target}'], defines: {SIGN: -1}}
  - {target: 'riscv*', base_flags: [-Os], defines: {SMALL: }}
  - {target: x86_64, flags: [-ffinite-math-only]}
  - {toolchain: clang, defines: {UNWANTED: }}";
    let source = "
        #include <word.h>
        #if defined UNWANTED || defined SMALL != defined __OPTIMIZE_SIZE__ \\
            || defined SMALL != defined __riscv || __FINITE_MATH_ONLY__ != defined __x86_64__
        #error wrong flags
        #endif
        int negate_int(int a) { return sizeof(long) == WORD ? SIGN * (unsigned)a : 0; }
        float negate_float(float a) { return -a; }";
    let folder = negations(rules, source);
    for (target, word) in [("riscv32", 4), ("x86_64", 8), ("armv6", 4)] {
        folder.write(&format!("include/{target}/word.h"), format!("#define WORD {word}\n"));
    }
    let line = "run negate_int --suite . --target riscv32,x86_64,armv6 --cases 50";
    folder.run(line).exits(0).says("3 passed");
    folder.run(&format!("{line} --cflag=-DUNWANTED")).exits(1).says("wrong flags");
}

pub fn memset_and_memcpy_need_an_opt_in() {
    let source = "
        int negate_int(int a) {
            volatile int count = 3;
            unsigned ones[3];
            __builtin_memset(ones, 255, count * sizeof *ones);
            unsigned factor = ones[2];
            __builtin_memset(ones, 0, count * sizeof *ones);
            return a * factor + ones[1];
        }
        float negate_float(float a) {
            volatile int size = sizeof a;
            float copy;
            __builtin_memcpy(&copy, &a, size);
            return -copy;
        }";
    let run = |allowed: &str, options: &str| {
        let folder = negations(&format!("allow: [{allowed}]"), source);
        let outcome = folder.run(&format!("run --suite . --cases 50 --out out {options}"));
        let failures = failures(&folder);
        outcome.exits((!failures.is_empty()).into());
        failures
    };
    let [copying, setting] =
        ["float", "int"].map(|it| format!("arm64 negate_{it} undefined-symbol"));
    assert_eq!(run("", "--target arm64"), [&*copying, &setting]);
    assert_eq!(run("memset", "--target arm64"), [&*copying]);
    assert_eq!(run("memcpy", "--target arm64"), [&*setting]);
    // For Arm, clang calls the EABI's own variants, whose arguments are in another order.
    let options = "--target armv6,armv7mthumb,tricore,sparc64 --toolchain clang";
    assert_eq!(run("memset, memcpy", options), [""; 0]);
}

pub fn require_notices_a_lost_symbol() {
    let folder = negations("", "int negate_int(int a) { return -(unsigned)a; }");
    let line = "run --suite . --target arm64 --cases 50 --out out";
    let run = |options: &str| folder.run(&format!("{line} {options}"));
    run("--source code.c").exits(0).says("1 passed");
    run("--source code.c --require '*_int'").exits(0);
    run("--source code.c --require 'negat_*'").exits(2).says("matches no symbol");
    // The suite's own sources must define every symbol anyway.
    for options in ["--source code.c --require 'negate_*'", ""] {
        run(options).exits(1);
        assert_eq!(failures(&folder), ["arm64 negate_float undefined-symbol"]);
    }
}

pub fn a_library_supplies_only_what_is_undefined() {
    let source = "
        unsigned complement(unsigned);
        __attribute__((noipa)) unsigned one(void) { return 1; }
        int negate_int(int a) { return complement(a) + one(); }";
    let library = "
        unsigned complement(unsigned a) { return ~a; }
        unsigned one(void) { return 2; }
        float negate_float(float a) { return -a; }";
    let folder = negations("", source);
    folder.write("library.c", library);
    folder.write("lib/arm64.o", compile("arm64", &folder.path("library.c"), &[]));

    let line = "run --suite . --source code.c --target arm64 --cases 50";
    folder.run(line).exits(1).says("undefined-symbol").says("complement");
    folder.run(&format!("{line} --library 'lib/{{target}}.o'")).exits(0).says("1 passed");
    folder.write("suite.yaml", "format: 1\nlibraries: ['lib/{target}.o']");
    folder.run(line).exits(0).says("1 passed");
}

pub fn base_flags_leave_the_code_as_its_author_builds_it() {
    let source = "
        int negate_int(int a) { return __FLT_EVAL_METHOD__ ? a : -(unsigned)a; }
        float negate_float(float a) { return -a; }";
    let run = |settings| negations(settings, source).run("run negate_int --suite . --target x86");
    run("").exits(0).says("Flags of x86::gcc: ").says(" -mfpmath=sse ");
    let replaced = run("build: [{base_flags: [-O2], defines: {A: b c}}]");
    replaced.exits(1).says("[value]").says(" -msse2 -O2 '-DA=b c'\n");
    run("build: [{base_flags: [-O2, -mfpmath=sse]}]").exits(0);
}

pub fn an_instruction_beyond_the_targets_flags_traps() {
    for (target, instruction) in [
        ("x86", "haddps %xmm7, %xmm7"),
        ("x86_64", "haddps %xmm7, %xmm7"),
        ("x86_64", "lahf"),
        ("x86_64", "cmpxchg16b -24(%rsp)"),
    ] {
        let source = format!(".globl negate_int\nnegate_int: {instruction}\nret\n");
        let folder = negations("", "");
        folder.write("code.s", source);
        let line = format!("run --suite . --source code.s --target {target} --cases 9");
        folder.run(&line).exits(1).says("[trap]");
    }
}
