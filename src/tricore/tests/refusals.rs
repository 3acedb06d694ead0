//! What lies outside the subset is refused by name.

use super::llvm_ir;
use crate::tricore::{assemble, translate};

#[test]
fn c_outside_the_subset_names_the_construct_and_its_owner() {
    for (source, construct) in [
        ("double culprit(double x) { return x; }", "the type `double`"),
        ("float culprit(float x) { return x * 0.1; }", "the type `double`"),
        ("double culprit = 1;", "the type `double`"),
        ("long long culprit(int x) { return x; }", "64-bit integer as an argument"),
        ("void g(long long); void culprit(int x) { g(x); }", "64-bit integer as an argument"),
        ("void culprit(long long *p) { p[0] /= p[1]; }", "64-bit division"),
        ("float culprit(long long *p) { return *p; }", "`float` and a 64-bit integer"),
        ("int culprit(int n, ...) { return n; }", "variable argument list"),
        ("void g(int, ...); void culprit(void) { g(1, 2); }", "variable argument list"),
        ("void culprit(int __attribute__((vector_size(16))) *p) { *p += *p; }", "vector type"),
        ("void culprit(void) { __asm__(\"nop\"); }", "inline assembly \"nop\""),
        ("int culprit(_Atomic int *p) { return *p; }", "atomic operation"),
        ("int culprit(int *p) { return __sync_fetch_and_add(p, 1); }", "atomic operation"),
        ("void g(int *); void culprit(int n) { int a[n]; g(a); }", "variable-length array"),
        ("void *culprit(void) { here: return &&here; }", "address of a label"),
        ("void *culprit(void) { return __builtin_return_address(0); }", "`llvm.returnaddress"),
        ("_Thread_local int culprit;", "`thread_local`"),
        ("void g(void) {} void culprit(void) __attribute__((alias(\"g\")));", "`alias`"),
    ] {
        let message = translate(&llvm_ir(source, &[])).expect_err(source).to_string();
        assert!(
            message.contains(construct) && message.contains("`culprit`"),
            "{source}: {message}"
        );
    }
}

#[test]
fn text_that_is_not_ir_for_a_32_bit_target_is_refused() {
    let message = |text| translate(text).unwrap_err().to_string();
    assert!(message("int main(void);").contains("expected LLVM IR"));
    assert!(message("target datalayout = \"e-m:e-p:64:64\"").contains("32-bit"));
}

#[test]
fn bad_assembly_names_the_line() {
    for (statement, problem) in [
        ("bisr 1", "the instruction `bisr`"),
        ("add %d1, %d2, 256", "`add` with these operands"),
        ("div %e1, %d2, %d3", "`div` with these operands"),
        ("mov %d16, 0", "expected a register"),
        ("ld.w %d0, [%d1]0", "expected an address register"),
        ("movh %d0, lo:x", "`movh` with these operands"),
        (".byte 256", "a value of 1 bytes"),
        (".balign 3", "a power of two"),
        (".space 0x7fffffff", "16 MiB"),
        (".macro m", "`.macro`"),
        ("x: x:", "defined twice"),
    ] {
        let message = assemble(&format!("nop\n{statement}")).unwrap_err().to_string();
        assert!(message.starts_with("line 2") && message.contains(problem), "{message}");
    }
    assert!(assemble("j .Lmissing").unwrap_err().to_string().contains("`.Lmissing`"));
}
