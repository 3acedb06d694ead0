//! Code that cannot be tested as it would run is refused, with the cause.

use super::support::{Builder, is_hole};
use crate::link::{Library, Linker};
use crate::testing::assert_mentions;

const TARGETS: [&str; 8] =
    ["arm64", "armv7thumb", "riscv64", "x86", "x86_64", "sparc64", "mips", "s390x"];

fn builders() -> impl Iterator<Item = Builder> {
    TARGETS.into_iter().flat_map(|target| ["gcc", "clang"].map(|it| Builder::new(target, it)))
}

#[test]
fn a_constructor_matters_only_to_code_that_shares_a_variable_with_it() {
    let text = "int table[4]; void missing(void);
        __attribute__((noinline)) static void fill(void) { table[1] = 5; }
        __attribute__((constructor, noinline)) void prepare(void) { fill(); }
        __attribute__((constructor(200))) static void greet(void) { missing(); }
        int uses(int i) { return table[i]; }
        int calls(int i) { prepare(); return table[i]; }
        int unrelated(void) { static int count; return count++; }";
    for builder in builders() {
        let linker = builder.linker(&[builder.compile(text, "")]);
        let fault = linker.unit("uses", &is_hole).err().unwrap();
        assert_mentions(fault, &["constructor", "`table`", "compiled.o"]);
        linker.unit("calls", &is_hole).unwrap();
        linker.unit("unrelated", &is_hole).unwrap();
    }
    let builder = Builder::gcc("x86_64");
    for list in [".ctors", ".preinit_array", ".init_array.00100"] {
        let body = format!(
            r#"incb x; .section .text.g, "ax"; g: incb x; .section {list}, "aw"; .quad g; .bss; x: .byte 0"#
        );
        assert_mentions(builder.unit(&body).err().unwrap(), &["constructor", list]);
    }
}

#[test]
fn libgcc_s_atomics_need_no_constructor() {
    let builder = Builder::gcc("arm64");
    let text = "int f(int *p) { return __atomic_fetch_add(p, 1, 5); }";
    let libgcc = Library::open(builder.toolset.compiler.libgcc().unwrap().unwrap(), builder.isa);
    let objects = vec![builder.compile(text, "-moutline-atomics")];
    let linker = Linker::new(builder.isa, objects, vec![libgcc.unwrap().into()]).unwrap();
    assert!(linker.unit("f", &is_hole).unwrap().has_writable_data());
}

#[test]
fn an_ifunc_is_refused_whether_it_is_tested_or_called() {
    let text = r#"static void real(void) {} static void (*choose(void))(void) { return real; }
        void f(void) __attribute__((ifunc("choose"))); void g(void) { f(); }"#;
    for builder in ["arm64", "x86", "x86_64", "sparc64", "s390x"].map(Builder::gcc) {
        let linker = builder.linker(&[builder.compile(text, "")]);
        for name in ["f", "g"] {
            assert_mentions(linker.unit(name, &is_hole).err().unwrap(), &["is an ifunc"]);
        }
    }
}

#[test]
fn soft_float_code_is_named() {
    let text = "float f(float a, float b) { return a + b; }";
    for toolchain in ["gcc", "clang"] {
        let mips = Builder::new("mips", toolchain);
        let refusal = mips.compile(text, "-msoft-float").check_compatible(&mips.compile(text, ""));
        assert_mentions(refusal.unwrap_err(), &["float ABI is soft", "hard"]);
    }
    for (target, flags) in [("s390x", ""), ("sparc64", ""), ("x86", "-mno-sse -mfpmath=387")] {
        let builder = Builder::gcc(target);
        let libgcc =
            Library::open(builder.toolset.compiler.libgcc().unwrap().unwrap(), builder.isa);
        let objects = vec![builder.compile(text, &format!("-msoft-float {flags}"))];
        let linker = Linker::new(builder.isa, objects, vec![libgcc.unwrap().into()]).unwrap();
        assert_mentions(linker.unit("f", &is_hole).err().unwrap(), &["__addsf3", "soft-float"]);
    }
}

#[test]
fn small_data_is_refused_with_the_flag_that_avoids_it() {
    let builder = Builder::gcc("mips");
    let object = builder.compile("int x; int f(void) { return x; }", "-G8");
    assert_mentions(builder.linker(&[object]).unit("f", &is_hole).err().unwrap(), &["-G0"]);
}

#[test]
fn weak_copies_differ_by_what_they_reach_and_not_by_their_neighbours() {
    let text = r#"const char *g(float, const char *); int h(int);
        static const int table[] = {1, 2, TABLE};
        __attribute__((noinline)) static int helper(int i) { return table[i] + HELPER; }
        __attribute__((weak)) int f(float x, int i) { return *g(x * FACTOR, TEXT) + helper(CALLEE(i)); }"#;
    let neighbour = r#"const char *g(float, const char *);
        int neighbour(float x) { return *g(x * 9.1f, "another text"); }"#;
    let usual =
        [("TABLE", "3"), ("HELPER", "4"), ("FACTOR", "1.7f"), ("TEXT", "\"a\""), ("CALLEE", "h")];
    let changed = ["5", "6", "1.7000002f", "\"b\"", "-h"];
    for builder in builders() {
        let complete =
            |text: &str| usual.iter().fold(text.to_owned(), |it, (a, b)| it.replace(a, b));
        let first = builder.compile(&complete(text), "");
        let check = |text: &str| {
            let objects = [first.clone(), builder.compile(&complete(text), "")];
            builder.linker(&objects).check_unambiguous("f")
        };
        check(&format!("{neighbour}{text}")).expect(&builder.toolset.target.name);
        for ((name, _), value) in usual.iter().zip(changed) {
            assert_mentions(
                check(&text.replace(name, value)).expect_err(name),
                &["different weak"],
            );
        }
    }
}
