//! The shape of the objects: what a patcher and another compiler's code rely on.

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use super::{listing, llvm_ir};
use crate::tricore::translate;

fn code_of_f(source: &str, flags: &[&str]) -> Vec<String> {
    listing(translate(&llvm_ir(source, flags)).unwrap(), "f")
}

/// How the code reaches each of `callees`: `j` or `call`.
fn transfers(code: &[String], callees: &[&str]) -> Vec<String> {
    let reaching = |callee| code.iter().find(|line| line.ends_with(callee)).unwrap();
    callees.iter().map(|callee| reaching(callee).split(' ').next().unwrap().into()).collect()
}

#[test]
fn each_definition_has_its_own_section_and_a_size() {
    let source = "const short table[3] = {1, 2, 3}; int counter = 1, zeroed[5];
                  __attribute__((weak)) int f(int i) { return table[i]; }";
    let bytes = translate(&llvm_ir(source, &[])).unwrap();
    let file = object::File::parse(&bytes[..]).unwrap();
    assert_eq!(file.architecture(), object::Architecture::TriCore);
    for (name, section_name, kind) in [
        ("f", ".text.f", SectionKind::Text),
        ("table", ".rodata.table", SectionKind::ReadOnlyData),
        ("counter", ".data.counter", SectionKind::Data),
        ("zeroed", ".bss.zeroed", SectionKind::UninitializedData),
    ] {
        let symbol = file.symbol_by_name(name).unwrap();
        let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
        assert_eq!((section.name().unwrap(), section.kind()), (section_name, kind));
        assert!(symbol.size() > 0 && symbol.size() == section.size(), "{name}");
        assert_eq!(symbol.is_weak(), name == "f");
    }
    let comment =
        String::from_utf8_lossy(file.section_by_name(".comment").unwrap().data().unwrap());
    assert!(comment.contains("TriCore back end") && comment.contains("clang version"), "{comment}");
}

#[test]
fn a_stencil_ends_with_the_jump_to_its_continuation() {
    let source = "void next(int); void f(int *a, int n) {
                      int sum = 0; for (int i = 0; i < n; i++) sum += a[i]; next(sum); }";
    let code = code_of_f(source, &[]);
    assert_eq!(transfers(&code[code.len() - 1..], &["next"]), ["j"]);
    for flags in ["-O0", "-fno-optimize-sibling-calls"] {
        assert_eq!(transfers(&code_of_f(source, &[flags]), &["next"]), ["call"], "{flags}");
    }
}

#[test]
fn every_continuation_is_a_jump() {
    for returns in ["void", "int"] {
        let source = format!(
            "{returns} yes(int), no(int, int); {returns} f(int x) {{ return x ? yes(x) : no(x, 1); }}"
        );
        assert_eq!(transfers(&code_of_f(&source, &[]), &["yes", "no"]), ["j", "j"]);
    }
}

#[test]
fn musttail_gives_the_frame_back_before_it_jumps() {
    let source = "void next(int); void f(int x) { __attribute__((musttail)) return next(x); }";
    let code = code_of_f(source, &["-O0"]);
    let moves: Vec<_> = code.iter().filter(|line| line.starts_with("lea sp")).collect();
    assert_eq!(moves, ["lea sp, [sp]#-8", "lea sp, [sp]#8"]);
    assert_eq!(transfers(&code, &["next"]), ["j"]);
}

#[test]
fn arguments_go_where_the_eabi_puts_them() {
    let source = "struct pair { int x, y; }; void g(int, void *, struct pair, int, int);
                  void f(void) { g(1, (void *)2, (struct pair){3, 4}, 5, 6); }";
    let code = code_of_f(source, &[]).join("; ");
    for expected in [
        "mov d4, #1",
        "lea a4, [a3]#2",
        "mov d6, #3; mov d7, #4",
        "mov d5, #5",
        "mov d0, #6; st.w [sp]#0, d0",
    ] {
        assert!(code.contains(expected), "no `{expected}` in {code}");
    }
}

#[test]
fn an_unused_volatile_load_stays() {
    let code = code_of_f("void f(volatile short *p) { (void)*p; }", &[]);
    assert!(code[0].starts_with("ld.hu"), "{code:?}");
}

#[test]
fn a_packed_member_is_read_by_bytes() {
    let source =
        "struct __attribute__((packed)) s { char c; int i; }; int f(struct s *p) { return p->i; }";
    let code = code_of_f(source, &[]);
    assert_eq!(code.iter().filter(|line| line.starts_with("ld.bu")).count(), 4, "{code:?}");
}

#[test]
fn only_short_copies_are_inline() {
    let calls = |size: u32| {
        let source = format!(
            "struct s {{ int w[{size}]; }}; void f(struct s *a, struct s *b) {{ *a = *b; }}"
        );
        code_of_f(&source, &[]).iter().any(|line| line.ends_with("memcpy"))
    };
    assert!(!calls(16) && calls(17));
}
