//! `reserved_registers`.

use crate::*;

/// A target, a register, instructions that write it, and instructions that only look as if they did.
const TABLE: [(&str, &str, &str, &str); 14] = [
    (
        "arm64",
        "x18",
        "mov w18, 1 | ldp x0, x18, [sp] | ldr x0, [x18, 8]! | st1 {v0.s}[1], [x18], 4 | cntd x18 \
         | stxr w18, x0, [x1] | ldadd x0, x18, [x1] | movk x18, 1 | umov w18, v0.b[1]",
        "str x18, [sp] | cmp x18, 1 | ldr x0, [x18, 8] | cbz x18, . | stp x18, x0, [sp] | br x18 \
         | ldadd x18, x0, [x1] | fmov d18, x18",
    ),
    (
        "arm64",
        "D9",
        "ld1 {v8.4s-v11.4s}, [x0] | fadd s9, s0, s0 | mov z9.s, 0",
        "st1 {v9.4s}, [x0]",
    ),
    (
        "armv7",
        "r9",
        "moveq r9, #1 | pop {r4-r10} | ldrd r8, r9, [r0] | umull r0, r9, r1, r2 | ldr r0, [r9], #4 \
         | stmia r9!, {r0, r1} | vmov r0, r9, d0 | mrc p15, 0, r9, c13, c0, 3",
        "push {r4-r10} | tst r9, r9 | str r9, [r0] | ldm r9, {r0, r1} | vmov d0, r0, r9 | bx r9 \
         | lslls r0, r9, #1",
    ),
    (
        "armv7",
        "d8",
        "vmov s17, r0 | vadd.i32 q4, q0, q0 | vpop {d7-d9}",
        "vmov s18, r0 | vpush {d8}",
    ),
    (
        "armv81mthumb",
        "r9",
        "vaddv.u32 r0, q0; mov r9, r0 | vldrw.u32 q0, [r9], #16 | vmlaldav.u32 r0, r9, q0, q1 | lsll r0, r9, #1",
        "vldrw.u32 q0, [r9] | vdup.32 q0, r9 | vctp.32 r9 | mov r9, r9",
    ),
    (
        "riscv64",
        "x9",
        "li s1, 1 | ld s1, 0(sp) | add s1, s1, a0 | amoadd.w s1, a0, (a1) | jalr s1, a0",
        "sd s1, 0(sp) | beqz s1, . | jr s1 | jalr s1 | sw s1, 100(a0) | amoadd.w a0, s1, (a1)",
    ),
    (
        "x86_64",
        "r12",
        "mov r12b, 1 | pop r12 | xchg rax, r12 | xchg [rax], r12 | lock xadd [rax], r12d | sete r12b \
         | lea r12, [r12 + 8] | movq r12, xmm0 | mulx rax, r12, rbx",
        "push r12 | cmp r12, 1 | mov [r12], r12 | call r12 | div r12 | add [rax], r12 | imul r12",
    ),
    ("x86_64", "%rdx", "mul rcx | cqo | idiv ecx | cpuid | mov dh, 1", "imul rax, rcx | mul cl"),
    (
        "x86",
        "esi",
        "rep movsb | lodsb | popa | inc si",
        "movsd xmm0, [esi] | lea esi, [esi] | stosb",
    ),
    (
        "sparc64",
        "g5",
        "mov 1, %g5 | ldx [%o0], %g5 | clr %g5 | sethi 1, %g5 | casx [%o0], %g1, %g5",
        "stx %g5, [%o0] | cmp %g1, %g5 | jmp %g5 | add %g5, 1, %g1 | brz %g5, .",
    ),
    (
        "mips",
        "s7",
        "li $23, 1 | lw $s7, 0($sp) | mflo $s7 | mfc1 $s7, $f0 | sc $s7, 0($a0)",
        "sw $s7, 0($sp) | mult $s7, $a0 | mtc1 $s7, $f0 | beqz $s7, . | jalr $s7 | teq $s7, $0",
    ),
    (
        "s390x",
        "r11",
        "lghi %r11, 1 | lmg %r6, %r15, 48(%r15) | dsgr %r10, %r2 | cgdbr %r11, 5, %f0 | brctg %r11, .",
        "stmg %r11, %r15, 88(%r15) | cgr %r11, %r2 | ltgr %r11, %r11 | br %r11 | lmg %r12, %r15, 0(%r11)",
    ),
    ("s390x", "r1", "lmg %r14, %r3, 0(%r2)", "lmg %r14, %r0, 0(%r2)"),
    ("arm64", "lr", "bl . | blr x0 | paciasp", "ret"),
];

#[test]
fn every_way_to_write_one_is_found_and_no_way_to_read_one() {
    for (target, register, writes, reads) in TABLE {
        let lines = [("abi", writes), ("right", reads)];
        let lines = lines.iter().flat_map(|(kind, all)| all.split(" | ").map(move |it| (kind, it)));
        let named: Vec<_> =
            lines.zip(0..).map(|((kind, it), n)| (format!("{kind}_{n}"), it)).collect();
        let folder = suite(&format!("reserved_registers: {{{target}: '{register}'}}"));
        folder.write("ops.s", assembly(target, named.iter().map(|(name, it)| (&**name, *it))));
        let outcome = folder.run(&format!("audit --suite . --target {target} --out out"));
        outcome.exits(1).says(&format!("writes the reserved register {register}: `"));
        for (name, line) in &named {
            let trial = trial(&folder, name);
            let kind = trial["failure"]["kind"].as_str().unwrap_or("right");
            assert!(name.starts_with(kind), "{target}: {line}: {}", trial["code"]["disassembly"]);
        }
    }
}

#[test]
fn a_run_holds_its_trials_to_them_too() {
    let folder = suite("built_in_cases: [add_int_int]\nreserved_registers: {'arm64*': [x18]}");
    let code = |statement: &str| {
        format!(
            "void result_int_int(int, int);
             static __attribute__((noinline)) int helper(int a) {{ {statement}; return a; }}
             void add_int_int(unsigned a, unsigned b) {{ result_int_int(helper(a) + b, b); }}"
        )
    };
    let run = "run --suite . --target arm64 --cases 20 ::add";
    folder.write("add.c", code("__asm__ volatile(\"\" : \"+r\"(a))")).run(run).exits(0);
    folder
        .write("add.c", code("__asm__ volatile(\"mov x18, 0\")"))
        .run(run)
        .exits(1)
        .says("helper+0x");
}

#[test]
fn tricore_has_them_and_a_wrong_name_is_refused() {
    let folder = suite("reserved_registers: {'*': [e2]}");
    folder.write(
        "ops.c",
        "int sum(int a, int b) { return a + b; } void store(int *p, int a) { *p = a; }",
    );
    folder.run("audit --suite . --target tricore").exits(1).says("::sum [abi]").says("1 passed");
    folder.run("audit --suite . --target arm64").exits(2).says("arm64 has no register `e2`");
}
