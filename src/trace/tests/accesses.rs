//! What is refused, and what only looks as if it should be.

use super::support::{Bench, TARGETS};
use crate::trace::Reason::{self, *};

/// Each body is followed by `back`.
fn check(target: &str, back: &str, rows: &[(&str, Option<Reason>)]) {
    let bench = Bench::new(target);
    for (body, reason) in rows {
        let calls = bench.run(&format!("{body}; {back}"), &[32]);
        let refusal = calls.traces()[0].refusal();
        assert_eq!(refusal.map(|it| it.reason), *reason, "{target}: {body}: {refusal:x?}");
    }
}

#[test]
fn operands_and_static_data_keep_their_bounds_and_roles() {
    let text = "static const volatile int table[3] = {1, 2, 3};
        const int fixed[3] = {4, 5, 6};
        int *volatile launder;
        void f(volatile int *in, volatile int *out, int n) {
            launder = (int *)fixed;
            volatile int *constant = launder;
            if (n == 0) out[15] = in[15] + in[0] + table[2] + constant[2];
            if (n == 1) out[0] = in[16];
            if (n == 2) out[-1] = 0;
            if (n == 3) in[3] = in[3];
            if (n == 4) (ON_BOARD ? constant : in)[1] = 5;
            if (n == 5) { launder = (int *)table; out[0] = launder[64] * 3; }
            if (n == 6) ((volatile char *)out)[64] = 0;
        }";
    for target in TARGETS {
        let bench = Bench::new(target);
        // Elsewhere the constants of these programs are write-protected.
        let flags = format!("-DON_BOARD={}", u8::from(bench.toolset.target.runner.board.is_some()));
        let calls = bench.run_c(text, &flags, &[0, 1, 2, 3, 4, 5, 6]);
        let traces = calls.traces();
        let found =
            traces.iter().map(|it| it.refusal().map(|it| (it.reason, it.is_store, it.size)));
        let wanted = [
            None,
            Some((Outside, false, 4)),
            Some((Outside, true, 4)),
            Some((ReadOnly, true, 4)),
            Some((ReadOnly, true, 4)),
            Some((Outside, false, 4)),
            Some((Outside, true, 1)),
        ];
        assert_eq!(found.collect::<Vec<_>>(), wanted, "{target}");
        let refusal = traces[1].refusal().unwrap();
        assert_eq!(refusal.address, calls.image.address_of("memory").unwrap() + 0x140);
        assert!(calls.image.locate(refusal.pc).unwrap().starts_with("f+"));
    }
}

/// The dead frame is reached through a pointer, so only the stack pointer's history shows it.
#[test]
fn a_frame_lives_until_its_function_returns() {
    let text = "#define CALLED __attribute__((noinline)) static
        volatile int *volatile kept;
        CALLED void fill(volatile int *to, int n) { while (n--) to[n] = n; }
        CALLED int local(int n) { volatile int cells[100]; fill(cells, 100); kept = cells; return cells[n]; }
        #ifndef __tricore__
        CALLED int varying(int n) { volatile int cells[n]; fill(cells, n); cells[0] = 1; return cells[n - 1]; }
        #endif
        void f(int *in, volatile int *out, int n) {
            volatile int own[4];
        #ifndef __tricore__
            if (n == 0) out[1] = varying(n + 300) + varying(in[0] + 3);
        #endif
            out[0] = local(n);
            fill(own, 4);
            if (n == 1) *kept = 0;
            out[2] = own[n];
        }";
    for target in TARGETS {
        let toolchains = if target == "tricore" { &["clang"][..] } else { &["gcc", "clang"] };
        for toolchain in toolchains {
            let bench = Bench::with(target, &[toolchain]);
            for flags in ["-O0", "-Os", "-O2 -fno-omit-frame-pointer"] {
                let calls = bench.run_c(text, flags, &[0, 1]);
                let found: Vec<_> =
                    calls.traces().iter().map(|it| it.refusal().map(|it| it.reason)).collect();
                assert_eq!(found, [None, Some(BelowStack)], "{target} {toolchain} {flags}");
            }
        }
    }
}

#[test]
fn arm64() {
    check(
        "arm64",
        "ret",
        &[
            ("stp x19, x20, [sp, #-32]!; str q0, [sp, #16]; ldp x19, x20, [sp], #32", None),
            ("sub sp, sp, #1, lsl #12; mov x3, sp; str x0, [x3]; add sp, sp, #1, lsl #12", None),
            ("str x0, [sp, #-8]", Some(BelowStack)),
            ("str x0, [sp, #-16]!; mov x3, sp; ldr x0, [sp], #16; ldr x0, [x3]", Some(BelowStack)),
            ("ldr x0, [sp]", Some(AboveFrame)),
            ("str x0, [sp, #-8]!; ldr x0, [sp], #8", Some(MisalignedStack)),
            ("sub sp, sp, #24; str x0, [sp, #8]; add sp, sp, #24", Some(MisalignedStack)),
            ("sub sp, sp, #8; add sp, sp, #8; ldr q0, [x0, #1]", None),
            ("ldr q0, [x0, #49]", Some(Outside)),
        ],
    );
}

#[test]
fn arm() {
    for target in ["armv7", "armv7mthumb"] {
        check(
            target,
            "bx lr",
            &[
                (
                    "push {r4-r7}; vpush {d8-d9}; mov r3, sp; str r0, [r3]; vpop {d8-d9}; pop {r4-r7}",
                    None,
                ),
                ("vpush {s16}; mov r3, sp; vpop {s16}; ldr r0, [r3]", Some(BelowStack)),
                ("str r0, [sp, #-8]", Some(BelowStack)),
                (
                    "push {r4}; mov r3, sp; cmp r2, #0; it eq; popeq {r4}; str r0, [r3]; pop {r4}",
                    None,
                ),
                (
                    "push {r4}; mov r3, sp; cmp r2, #0; it eq; addeq sp, #4; str r0, [r3]; pop {r4}",
                    None,
                ),
                ("sub r3, sp, r2; mov sp, r3; str r0, [r3]; add sp, r2", None),
                (
                    "sub r3, sp, r2; mov sp, r3; str r0, [sp]; str r0, [r3, #-4]; add sp, r2",
                    Some(BelowStack),
                ),
                ("ldr r3, =0x12345678; ldr r3, [r0, #1]", None),
            ],
        );
    }
    check("armv7mthumb", "bx lr", &[("movs r3, #0; ldr r3, [r3]", Some(Outside))]);
}

#[test]
fn mve() {
    check(
        "armv81mthumb",
        "bx lr",
        &[
            ("adds r0, #1; vldrb.u8 q0, [r0]; vldrb.u32 q0, [r0]", None),
            ("adds r0, #2; vldrh.u16 q0, [r0]; vldrh.u32 q0, [r0]; vld20.16 {q0, q1}, [r0]", None),
            ("adds r0, #1; vld20.8 {q0, q1}, [r0]", None),
            ("adds r0, #2; vldrw.u32 q0, [r0]", Some(Misaligned)),
            ("adds r1, #1; vstrh.16 q0, [r1]", Some(Misaligned)),
            ("adds r0, #2; vld20.32 {q0, q1}, [r0]", Some(Misaligned)),
            ("movs r3, #1; vctp.32 r3; vpst; vldrwt.u32 q0, [r0, #60]", None),
            ("movs r3, #2; vctp.32 r3; vpst; vldrwt.u32 q0, [r0, #60]", Some(Outside)),
            ("sub sp, #16; vstrw.32 q0, [sp]; vldrw.u32 q0, [sp]; add sp, #16", None),
            ("vadd.i32 q0, q0, q0; vstrw.32 q0, [sp, #-16]", Some(BelowStack)),
        ],
    );
}

#[test]
fn x86() {
    check(
        "x86_64",
        "ret",
        &[
            (
                "mov [rsp-128], rax; push [rdi]; pop [rsi]; pushfq; popfq; call 1f; jmp 2f; 1: ret; 2:",
                None,
            ),
            ("mov [rsp-129], al", Some(BelowStack)),
            ("1: add [rsi+rdx], al; add [rsp-8], al; dec edx; jnz 1b", None),
            ("1: add byte ptr [rsi], 0; mov rsi, rdi; dec edx; jnz 1b", Some(ReadOnly)),
            ("push rbp; mov rbp, rsp; sub rsp, rdx; mov [rbp-160], rax; leave", None),
            ("push rbp; mov rbp, rsp; mov [rbp-160], rax; leave", Some(BelowStack)),
            ("mov rax, [rsp+8]", Some(AboveFrame)),
            (
                "addps xmm0, [rdi+16]; movups xmm0, [rdi+4]; movdqu [rsi+1], xmm0; movlps xmm0, [rdi+4]",
                None,
            ),
            (
                "addss xmm0, [rdi+60]; comiss xmm0, [rdi+60]; comisd xmm0, [rdi+4]; cvtps2pd xmm0, [rdi+56]",
                None,
            ),
            (
                "cvtdq2pd xmm0, [rdi+4]; cvtss2sd xmm0, [rdi+60]; cvtsd2ss xmm0, [rdi+56]; cvtsi2sd xmm0, dword ptr [rdi+60]",
                None,
            ),
            ("cvtsd2ss xmm0, [rdi+60]", Some(Outside)),
            ("cvtsi2ss xmm0, qword ptr [rdi+60]", Some(Outside)),
            ("xorps xmm0, [rdi+8]", Some(Misaligned)),
            ("cvtdq2ps xmm0, [rdi+4]", Some(Misaligned)),
        ],
    );
    check(
        "x86_64_avx2",
        "ret",
        &[
            ("vfmadd231ss xmm0, xmm1, [rdi+60]; vfnmsub132sd xmm0, xmm1, [rdi+56]", None),
            (
                "vcvtdq2pd xmm0, [rdi+56]; vcvtdq2pd ymm0, [rdi+48]; vpslld ymm0, ymm0, [rdi+48]",
                None,
            ),
            (
                "vpxor xmm1, xmm1, xmm1; vmaskmovps ymm0, ymm1, [rdi+60]; vaddps ymm0, ymm0, [rdi+4]",
                None,
            ),
            ("vfmadd231sd xmm0, xmm1, [rdi+60]", Some(Outside)),
            ("vcvtdq2pd ymm0, [rdi+52]", Some(Outside)),
            ("vfmadd231ps ymm0, ymm1, [rdi+36]", Some(Outside)),
        ],
    );
    check(
        "x86",
        "ret",
        &[
            (
                "call 1f; 1: pop eax; push [esp+4]; push 5; mov eax, esp; mov [eax], eax; add esp, 8",
                None,
            ),
            ("mov [esp-4], eax", Some(BelowStack)),
            ("mov [esp+12], eax", None),
            ("mov [esp+16], eax", Some(AboveFrame)),
        ],
    );
}

#[test]
fn riscv() {
    for target in ["riscv32", "riscv64"] {
        check(
            target,
            "ret",
            &[
                (
                    "addi sp, sp, -16; sw ra, 12(sp); lh a3, 2(a0); lb a3, 1(a0); addi sp, sp, 16",
                    None,
                ),
                (
                    "addi sp, sp, -1024; mv a3, sp; addi sp, sp, 1024; sw a0, 0(a3)",
                    Some(BelowStack),
                ),
                ("lw a3, 2(a0)", Some(Misaligned)),
                ("fsw fa0, 1(a1)", Some(Misaligned)),
            ],
        );
    }
}

#[test]
fn scalable_vectors() {
    check(
        "riscv64_v",
        "ret",
        &[
            ("vsetivli zero, 4, e32, m1, ta, ma; addi a0, a0, 52; vle32ff.v v1, (a0)", None),
            (
                "vsetivli zero, 4, e32, m1, ta, ma; addi a0, a0, 64; vle32ff.v v1, (a0)",
                Some(Outside),
            ),
            ("vsetivli zero, 4, e32, m1, ta, ma; addi a0, a0, 52; vle32.v v1, (a0)", Some(Outside)),
            (
                "vsetivli zero, 4, e32, m1, ta, ma; addi a0, a0, 2; vle32.v v1, (a0)",
                Some(Misaligned),
            ),
            ("csrr t0, vlenb; sub sp, sp, t0; vs1r.v v1, (sp); add sp, sp, t0", None),
            ("addi sp, sp, -64; mv a3, sp; addi sp, sp, 64; vs1r.v v1, (a3)", Some(BelowStack)),
        ],
    );
    check(
        "arm64_sve",
        "ret",
        &[
            ("addvl sp, sp, #-2; str z0, [sp, #1, mul vl]; ldr p0, [sp]; addvl sp, sp, #2", None),
            ("str z0, [sp, #-1, mul vl]", Some(BelowStack)),
            ("ptrue p0.s; add x0, x0, #64; ld1rw z0.s, p0/z, [x0]", Some(Outside)),
        ],
    );
}

#[test]
fn tricore() {
    check(
        "tricore",
        "ret",
        &[
            ("ld.w %d0, [%a4]2; call .L1; ret; .L1: lea %a10, [%a10]-8; st.w [%a10]0, %d0", None),
            ("call .L1; st.w [%a10]-8, %d0; ret; .L1: lea %a10, [%a10]-8", Some(BelowStack)),
            // `sub.a %a10, 200` and a short `nop`.
            (".word 0xc820; st.w [%a10]0, %d0", None),
            (".word 0xc820; st.w [%a10]-4, %d0", Some(BelowStack)),
            ("ld.w %d0, [%a4]1", Some(Misaligned)),
            ("ld.a %a2, [%a4]2", Some(Misaligned)),
            ("mov %d0, 0; mov.a %a2, %d0; ld.w %d0, [%a2]0", Some(Outside)),
        ],
    );
}

#[test]
fn the_other_isas() {
    check(
        "sparc64",
        "retl; nop",
        &[
            (
                "save %sp, -192, %sp; stx %i0, [%fp+2047-192]; flushw; restore; stx %o0, [%sp+2047+128]",
                None,
            ),
            ("save %sp, -192, %sp; restore; stx %o0, [%sp+2047-8]", Some(BelowStack)),
            ("mov -400, %g1; save %sp, %g1, %sp; stx %i0, [%fp+2047-200]; restore", None),
            ("stx %o0, [%sp+2047+176]", Some(AboveFrame)),
        ],
    );
    check(
        "mips",
        "jr $ra; nop",
        &[
            (
                "lwl $t0, 57($a0); lwr $t0, 60($a0); swl $t0, 1($a1); swr $t0, 4($a1); sw $a0, 12($sp)",
                None,
            ),
            ("lwl $t0, 61($a0); lwr $t0, 64($a0)", Some(Outside)),
            ("sw $a0, -4($sp)", Some(BelowStack)),
        ],
    );
    check(
        "s390x",
        "br %r14",
        &[
            (
                "stmg %r6, %r15, 48(%r15); aghi %r15, -168; stg %r2, 160(%r15); lmg %r6, %r15, 216(%r15)",
                None,
            ),
            ("stg %r2, -8(%r15)", Some(BelowStack)),
        ],
    );
}
