//! Instructions and branch directions of assembly, counted by reading it.

use itertools::Itertools;

use super::support::Bench;

/// The counts for n = 0, 1 and 5, which take every direction of the `branches`.
#[track_caller]
fn check(bench: &Bench, body: &str, counts: [u64; 3], branches: usize) {
    let calls = bench.run(body, &[0, 1, 5]);
    assert_eq!(calls.traces().iter().map(|it| it.instructions()).collect_vec(), counts, "{body}");
    assert_eq!(calls.traces().iter().find_map(|it| it.refusal()), None, "{body}");
    let coverage = calls.coverage();
    assert_eq!((coverage.reached(), coverage.total()), (2 * branches, 2 * branches), "{body}");
}

/// Each skips its loop for n = 0, and else goes round n times.
#[test]
fn a_loop_on_every_isa() {
    let arm = "cmp r2, #0; beq 2f; 1: subs r2, #1; bne 1b; 2: bx lr";
    let riscv = "beqz a2, 2f; 1: addi a2, a2, -1; bgtz a2, 1b; 2: ret";
    for (target, body, counts) in [
        ("arm64", "cbz w2, 2f; 1: subs w2, w2, #1; b.ne 1b; 2: ret", [2, 4, 12]),
        ("armv6", arm, [3, 5, 13]),
        ("armv7thumb", arm, [3, 5, 13]),
        ("armv7mthumb", arm, [3, 5, 13]),
        ("riscv32", riscv, [2, 4, 12]),
        ("riscv64", riscv, [2, 4, 12]),
        ("x86", "mov ecx, [esp+12]; jecxz 2f; 1: nop; loop 1b; 2: ret", [3, 5, 13]),
        ("x86_64", "test edx, edx; jz 2f; 1: dec edx; jnz 1b; 2: ret", [3, 5, 13]),
        ("s390x", "cije %r4, 0, 2f; 1: nopr; brct %r4, 1b; 2: br %r14", [2, 4, 12]),
        (
            "mips",
            "beqz $a2, 2f; nop; 1: addiu $a2, -1; bnez $a2, 1b; nop; 2: jr $ra; nop",
            [4, 7, 19],
        ),
        (
            "sparc64",
            "brz %o2, 2f; nop; 1: subcc %o2, 1, %o2; bne 1b; nop; 2: retl; nop",
            [4, 7, 19],
        ),
        (
            "tricore",
            "jeq %d4, 0, .L2; .L1: add %d4, %d4, -1; jne %d4, 0, .L1; .L2: ret",
            [2, 4, 12],
        ),
    ] {
        check(&Bench::new(target), body, counts, 2);
    }
}

#[test]
fn an_annulled_delay_slot_does_not_count() {
    let body = "1: bnezl $a2, 1b; addiu $a2, -1; jr $ra; nop";
    check(&Bench::new("mips"), body, [3, 5, 13], 1);
    let body = "1: brnz,a %o2, 1b; dec %o2; ba,a 2f; nop; 2: retl; nop";
    check(&Bench::new("sparc64"), body, [4, 6, 14], 1);
}

#[test]
fn conditional_returns_are_branches() {
    let body = "cmp r2, #0; it eq; bxeq lr; push {r4, lr}; cmp r2, #1; it eq; popeq {r4, pc}; \
                ite gt; movgt r0, #1; movle r0, #0; pop {r4, pc}";
    check(&Bench::new("armv7thumb"), body, [3, 7, 11], 2);
    check(&Bench::new("armv7"), body, [2, 5, 8], 2);
    check(&Bench::new("s390x"), "ltr %r4, %r4; ber %r14; br %r14", [2, 3, 3], 1);
}

#[test]
fn loops_that_the_processor_counts() {
    let bench = Bench::new("armv81mthumb");
    check(&bench, "push {lr}; wls lr, r2, 2f; 1: nop; le lr, 1b; 2: pop {pc}", [3, 5, 13], 2);
    let body =
        "push {lr}; wlstp.32 lr, r2, 2f; 1: vldrw.u32 q0, [r0], #16; letp lr, 1b; 2: pop {pc}";
    check(&bench, body, [3, 5, 7], 2);
    // `loop %a2, .-4`, which the assembler lacks.
    check(&Bench::new("tricore"), "mov.a %a2, %d4; nop; .word 0x7ffe20fd; ret", [4, 6, 14], 1);
}

#[test]
fn an_instruction_that_qemu_enters_again_counts_once() {
    let body = "xchg rdi, rsi; mov ecx, edx; rep movsb; mov ecx, edx; rep stosb; ret";
    check(&Bench::new("x86_64"), body, [6; 3], 0);
    let body = "exrl %r4, 1f; br %r14; 1: mvc 0(1,%r3), 0(%r2)";
    check(&Bench::new("s390x"), body, [2; 3], 0);
}

#[test]
fn code_that_crosses_a_page_or_outgrows_a_block() {
    for (target, long, back) in
        [("x86_64", "mov rax, 0x123456789a", "ret"), ("armv7thumb", "nop.w", "bx lr")]
    {
        let bench = Bench { position: 0x2ff0, ..Bench::new(target) };
        check(&bench, &format!("nop; .rept 1200; {long}; .endr; {back}"), [1202; 3], 0);
    }
}
