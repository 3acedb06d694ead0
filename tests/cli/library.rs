//! A library as its own build leaves it: archives, compile commands, C++ and standard headers.

use serde_json::{Value, json};
use stencilcheck::test_tools::{compile, program};

use crate::common::{Folder, Outcome};
use crate::support::*;

const PASSES: [&str; 2] = ["aux_arr_max_int pass", "aux_arr_sum_int pass"];

fn archive(folder: &Folder, options: &str, name: &str, sources: &[&str]) {
    let mut ar = program("ar", "binutils");
    ar.current_dir(folder.path("")).args([options, name]);
    for source in sources {
        let object = format!("{source}.o");
        folder.write(&object, compile("arm64", &folder.path(format!("{source}.c")), &[]));
        ar.arg(object);
    }
    Outcome::of(&mut ar).exits(0);
}

/// Writes build/compile_commands.json, whose commands run in build/.
fn commands(folder: &Folder, mut entries: Value) {
    for entry in entries.as_array_mut().unwrap() {
        entry["directory"] = json!(folder.path("build"));
    }
    folder.write("build/compile_commands.json", format!("\u{feff}{entries}"));
}

fn replay(outcome: &Outcome) -> String {
    format!("replay {}", outcome.text.rsplit_once(" replay ").unwrap().1.lines().next().unwrap())
}

#[test]
fn every_member_of_an_archive_is_under_test() {
    let folder = routines();
    folder.write("one.c", "int main(void) { return 1; }").write("two.c", folder.read("one.c"));
    for (options, name) in [("rcs", "lib.a"), ("rcS", "bare.a"), ("rcT", "thin.a")] {
        archive(&folder, options, name, &["sum", "one", "two", "max"]);
        quick(&folder, &format!("--object {name}")).exits(0);
        assert_eq!(verdicts(&folder, "out"), PASSES);
    }
    archive(&folder, "rcs", "wrong.a", &["max", "wrong"]);
    quick(&folder, "--object wrong.a").exits(1).says("[value]");
    archive(&folder, "rcs", "both.a", &["sum", "wrong"]);
    quick(&folder, "--object both.a").exits(2).says("both.a(sum.o) and both.a(wrong.o)");
    folder.run("run --target x86 --object lib.a").exits(2).says("lib.a(sum.o)").says("machine");

    let whole = std::fs::read(folder.path("lib.a")).unwrap();
    let last = whole.windows(6).rposition(|it| it == b"max.o/").unwrap();
    for (length, cause) in [(8, "empty"), (last, "truncated"), (whole.len() - 9, "truncated")] {
        folder.write("cut.a", &whole[..length]);
        quick(&folder, "--object cut.a").exits(2).says("cut.a").says(cause);
    }
}

#[test]
fn a_helper_that_two_members_define_is_not_guessed() {
    let folder = routines();
    folder
        .write("a.c", "int first(void) { return 0; }")
        .write("b.c", "int first(void) { return 1; }");
    folder.write("sum.c", format!("int first(void); {}", SUM.replace("i = 0", "i = first()")));
    archive(&folder, "rcs", "lib.a", &["sum", "a", "b"]);
    quick(&folder, "--object lib.a").exits(1).says("first is defined in both");
}

#[test]
fn each_compile_command_gives_its_source_its_meaning() {
    let folder = routines();
    let with_start = |text: &str| text.replace("i = 0", "i = START").replace("i = 1", "i = START");
    folder.write("sum.c", format!("#include <start.h>\n{}", with_start(SUM)));
    folder.write("max.c", with_start(MAX) + "void other(void) { extern void lost(void); lost(); }");
    folder.write("in c/start.h", "#define START FIRST").write("tests/main.c", "#include <gtest.h>");
    folder.write("build/flags.rsp", "-I \"../in c\"\r\n@more.rsp").write("build/more.rsp", "-O2");
    let entries = |first: u32| {
        let sum = "cc @flags.rsp -march=haswell -mavx2 -fPIC -flto -Werror -o s.o -c ../sum.c";
        json!([
            {"file": "../sum.c", "command": format!("{sum} -DFIRST={first}")},
            {"file": "../sum.c", "command": format!("{sum} -DFIRST=2")},
            {"file": "../max.c", "arguments": ["ccache", "cc", "-D", "START=(0 + 1)", "../max.c"]},
            {"file": "../tests/main.c", "command": "cc -c ../tests/main.c"},
            {"file": "../fast.f90", "command": "gfortran -c ../fast.f90"},
        ])
    };
    commands(&folder, entries(0));
    let code = "--compile-commands build/compile_commands.json --exclude tests";
    let outcome = quick(&folder, code);
    outcome.exits(0).says("replace -march=haswell -mavx2 -fPIC\n").says("left out: -flto\n");
    outcome.says("fast.f90 is left out").says("only the first is tested");
    assert_eq!(verdicts(&folder, "out"), PASSES);
    quick(&folder, "--compile-commands build").exits(1).says("gtest.h");

    let suite = "format: 1\nbuilt_in_cases: [reduce]\nexclude: ['tests/*.c']\n";
    folder.write("suite/suite.yaml", format!("{suite}compile_commands: ../build"));
    quick(&folder, "--suite suite aux_arr_sum_int").exits(0);

    commands(&folder, entries(1));
    let replay = replay(quick(&folder, code).exits(1));
    let mut elsewhere = folder.command(&replay.replace("out/", "../out/"));
    Outcome::of(elsewhere.current_dir(folder.path("suite"))).exits(1).says("[value]");
    commands(&folder, entries(0));
    folder.run(&replay).exits(0);
}

#[test]
fn bad_compile_commands_are_refused_with_their_place() {
    let folder = routines();
    folder.write("build/loop.rsp", "@loop.rsp");
    let sum = |command: &str| json!([{"file": "../sum.c", "command": command}]);
    for (entries, cause) in [
        (json!([]), "lists no source"),
        (json!([{"command": "cc"}]), "missing field `file` at line 1"),
        (json!([{"file": "../sum.c"}]), "entry 1 (../sum.c): it has neither `command` nor"),
        (json!([{"file": "gone.c", "command": "cc"}]), "gone.c does not exist"),
        (sum("cc -DA='"), "quote"),
        (sum("cc -I"), "`-I` has no value"),
        (sum("cc @gone.rsp"), "gone.rsp"),
        (sum("cc @loop.rsp"), "response files"),
        (sum("cl.exe /Iinclude"), "MSVC"),
    ] {
        commands(&folder, entries);
        quick(&folder, "--compile-commands build")
            .exits(2)
            .says("compile_commands.json")
            .says(cause);
    }
}

#[test]
fn paths_in_flags_start_at_the_suite() {
    let folder = Folder::new();
    let suite = "format: 1\nsources: [sum.c]\nbuilt_in_cases: [reduce]\n\
        build: [{base_flags: [-O2, -I, 'for/{target}'], flags: [-include, b.h, -isystemc]}]";
    folder.write("s/suite.yaml", suite).write("s/for/arm64/a.h", "#include <c.h>");
    folder.write("s/b.h", "#define B 1").write("s/c/c.h", "#define C 1");
    folder.write("s/sum.c", format!("#include <a.h>\n{}", SUM.replace("i = 0", "i = B - C")));
    quick(&folder, "--suite s aux_arr_sum_int").exits(0);
}

#[test]
fn cxx_files_share_their_inline_functions() {
    let folder = routines();
    let header = "#include <algorithm>\n#include <cmath>\n#include <cstdint>\n#include <cstring>
        inline int &zero() { static int value; return value; }
        template <class T> [[gnu::noinline]] T larger(T a, T b) { return std::max(a, b); }";
    let cxx = |text: &str| format!("#include \"shared.h\"\nextern \"C\" {text}");
    let sum = SUM.replace("i = 0", "i = larger(zero(), -n)");
    let max = MAX.replace("if (a[i] > best) best = a[i]", "best = larger(best, a[i]) + zero()");
    folder
        .write("src/shared.h", header)
        .write("src/sum.cpp", cxx(&sum))
        .write("src/max.cc", cxx(&max));
    folder.write("src/plain.c", "int class;");
    let options = "--toolchain gcc,clang --cflag=-std=c++17 --cflag=-std=c11 --source src";
    folder.run(&format!("run --target armv7mthumb,x86_64 --cases 20 --out out {options}")).exits(0);
    assert_eq!(verdicts(&folder, "out"), PASSES.repeat(4));
    assert_eq!(folder.report("out")["builds"][0]["without_case"], json!([]));

    folder.write("mangled.cpp", SUM);
    folder.run("run --target x86_64 --source mangled.cpp").exits(2).says("`extern \"C\"`");
}

#[test]
fn standard_headers_declare_on_every_target_and_define_nothing() {
    let folder = Folder::new();
    let headers = ["math", "string", "stdlib", "stdint", "limits", "errno", "assert"];
    let headers: String = headers.map(|name| format!("#include <{name}.h>\n")).concat();
    let checks = "_Static_assert(sizeof(size_t) == sizeof(void *) && sizeof(int64_t) == 8, \"\");
        int aux_arr_max_int(const int *a, int n) { return strspn((char *)a, (char *)&n) + FP_NAN; }";
    folder.write("f.c", format!("{headers}{checks}"));
    for toolchain in ["", "--toolchain clang"] {
        folder.run(&format!("run --target all {toolchain} --source f.c --out out")).exits(1);
        let verdicts = verdicts(&folder, "out");
        assert!(verdicts.len() >= 15, "{verdicts:?}");
        assert!(verdicts.iter().all(|it| it.ends_with("fail undefined-symbol")), "{verdicts:?}");
    }
}
