# Assembly that breaks each ISA's ABI in one way at a time. isas.rs makes a routine of each piece by
# adding `return`, and a stencil by adding `jump`. The register lists follow the ABIs, and are
# independent of runners/conventions.yaml.
#
#   like      the target whose entry gives the keys that this one lacks
#   return_restores   the stack pointer and the state, so only a stencil can break them
#   saved     {code that flips the top bit of register R: the registers that a callee must preserve}
#   free      code that changes what a callee may change
#   state     {the name in the message: code that changes it}
#   leak      lowers the stack pointer by 16
#   above     writes the first word of the caller's frame
#   call      a stencil's whole body, which calls `next` and then returns
#   deep      writes the lowest word of a frame of 512 bytes, return address included
#   stale     gives a scratch register that nothing has set as a float result
#   narrow    returns its 16-bit argument without extending its sign
#   illegal   traps `at` this offset. The message `shows` the instruction, and names the `cause`
#   wild      the same for a load from an `address` that nothing backs
- targets: [arm64]
  return: ret
  jump: b next
  saved:
    eor R, R, 1 << 63: x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29
    fneg R, R: d8 d9 d10 d11 d12 d13 d14 d15
  free: mov x9, 0; mov x18, 0; movi v16.2d, 0; mov v8.d[1], x0; mov x0, 0x1f; msr fpsr, x0
  state: {FPCR: "mov x9, 1 << 24; msr fpcr, x9"}
  leak: sub sp, sp, 16
  above: str wzr, [sp]
  call: str x30, [sp, -16]!; bl next; ldr x30, [sp], 16; ret
  deep: sub sp, sp, 512; str wzr, [sp]; add sp, sp, 512
  stale: fmov s0, s31
  illegal: {code: nop; udf 0, at: 4, shows: udf, cause: illegal instruction}
  wild: {code: "mov x0, 0x70000000; ldr w0, [x0]", at: 4, shows: "ldr w0, [x0]", cause: segmentation fault, address: 0x70000000}

- targets: [arm64_sve]
  like: arm64
  # Only the low 64 bits of z8 to z15 are preserved.
  free: fmov x9, d8; dup z8.d, x9; dup z16.b, 0; pfalse p4.b; ptrue p15.b; setffr
  stale: ptrue p0.b; lastb s0, p0, z0.s

- targets: [armv6]
  start: .syntax unified; .arm
  return: bx lr
  jump: b next
  saved:
    "eor R, R, #1 << 31": r4 r5 r6 r7 r8 r9 r10 r11
    "vmov r0, r1, R; eor r1, r1, #1 << 31; vmov R, r0, r1": d8 d9 d10 d11 d12 d13 d14 d15
  free: "mov ip, #0; vmov s15, ip; vmrs r0, fpscr; orr r0, r0, #0x9f; vmsr fpscr, r0"
  state: {FPSCR: "vmrs r0, fpscr; orr r0, r0, #1 << 24; vmsr fpscr, r0"}
  leak: "sub sp, sp, #16"
  above: str lr, [sp]
  call: push {r4, lr}; bl next; pop {r4, pc}
  deep: "sub sp, sp, #512; mov r0, #0; str r0, [sp]; add sp, sp, #512"
  stale: vmov.f32 s0, s15
  narrow: uxth r0, r0
  illegal: {code: "mov r0, #0x100; udf #0", at: 4, shows: udf, cause: illegal instruction}
  wild: {code: "mov r0, #0x70000000; ldr r0, [r0]", at: 4, shows: "ldr r0, [r0]", cause: segmentation fault, address: 0x70000000}

- targets: [armv7]
  like: armv6
  stale: vmov.f64 d0, d31

- targets: [armv7thumb]
  like: armv6
  start: .syntax unified; .thumb
  jump: b.w next
  stale: vmov.f64 d0, d16

- targets: [armv7mthumb, armv7mthumb_fpv5, armv81mthumb]
  like: armv6
  start: .syntax unified; .thumb
  jump: b.w next
  illegal: {code: "mov r0, #0x100; udf #0", at: 4, shows: udf, cause: undefined instruction}
  wild: {code: "mov r0, #0xf0000000; ldr r0, [r0]", at: 4, shows: "ldr r0, [r0", cause: bus error, address: 0xf0000000}

- targets: [armv7mthumb_soft]
  like: armv7mthumb
  saved:
    "eor R, R, #1 << 31": r4 r5 r6 r7 r8 r9 r10 r11
  free: "mov ip, #0; movs r3, #0"
  state: {}
  stale: mov r0, r3
  illegal: {code: ".fpu fpv4-sp-d16; nop.w; vadd.f32 s0, s0, s0", at: 4, shows: vadd, cause: missing coprocessor}

- targets: [armv6mthumb]
  like: armv7mthumb_soft
  jump: ldr r3, =next; bx r3; .ltorg
  saved:
    "movs r0, #1; lsls r0, #31; add R, r0": r4 r5 r6 r7 r8 r9 r10 r11
  free: "movs r3, #0; mov ip, r3"
  above: str r0, [sp]
  deep: "sub sp, #256; sub sp, #256; movs r0, #0; str r0, [sp]; add sp, #256; add sp, #256"
  illegal: {code: nop; .inst.w 0xfbb0f0f1, at: 2, shows: udiv, cause: an instruction that Armv6-M lacks}
  wild: {code: "movs r0, #15; lsls r0, #28; ldr r0, [r0]", at: 4, shows: "ldr r0, [r0", cause: bus error, address: 0xf0000000}

- targets: [riscv32]
  start: .option norvc
  return: ret
  jump: tail next
  saved:
    li t0, -1; slli t0, t0, __riscv_xlen - 1; xor R, R, t0: s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 gp tp
    fneg.s R, R: &floats fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11
  free: li t6, 0; fmv.w.x ft0, t6; fsflagsi 0x1f
  state: {frm: fsrmi 1}
  leak: addi sp, sp, -16
  above: sw zero, 0(sp)
  call: addi sp, sp, -16; sw ra, 0(sp); call next; lw ra, 0(sp); addi sp, sp, 16; ret
  deep: addi sp, sp, -512; sw zero, 0(sp); addi sp, sp, 512
  stale: fmv.s fa0, ft11
  narrow: slli a0, a0, 16; srli a0, a0, 16
  illegal: {code: nop; unimp, at: 4, shows: unimp, cause: illegal instruction}
  wild: {code: "lui a0, 0x70000; lw a0, 0(a0)", at: 4, shows: "lw a0, 0(a0)", cause: segmentation fault, address: 0x70000000}

- targets: [riscv32_soft]
  like: riscv32
  saved:
    li t0, 1 << 31; xor R, R, t0: s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 gp tp
  free: li t6, 0; li a7, 0
  state: {}
  stale: mv a0, t6
  illegal: {code: "nop; .insn r 0x53, 7, 0, x0, x0, x0", at: 4, shows: fadd.s, cause: illegal instruction}

- targets: [riscv64]
  like: riscv32
  saved:
    li t0, 1 << 63; xor R, R, t0: s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 gp tp
    fneg.d R, R: *floats
  narrow: slli a0, a0, 32; srli a0, a0, 32 # the low 32 bits are right

- targets: [riscv64_v]
  like: riscv64
  free: vsetvli t0, zero, e8, m8, ta, ma; vmv.v.i v0, 0; vmv.v.i v24, 0; csrwi vxrm, 3; csrwi vxsat, 1
  state: {frm: fsrmi 1, vstart: "csrwi vstart, 1"}
  stale: vsetivli zero, 1, e32, m1, ta, ma; vfmv.f.s fa0, v31

# `ret` restores d8 to d15, a12 to a15 and the stack pointer, and floats lie in the d registers.
# In QEMU 7.2 it restores the rounding mode too.
- targets: [tricore]
  return: ret
  jump: j next
  saved:
    addih.a %R, %R, 0x8000: a0 a1 a8 a9
  free: mov %d8, 0; mov.a %a15, %d8
  return_restores: true
  state:
    rounding mode: mfcr %d0, 0xfe04; movh %d1, 0x300; or %d0, %d0, %d1; mtcr 0xfe04, %d0; isync
  leak: lea %sp, [%sp]-16
  above: mov %d0, 0; st.w [%sp]0, %d0
  call: call next; ret
  deep: lea %sp, [%sp]-512; mov %d0, 0; st.w [%sp]0, %d0; lea %sp, [%sp]512
  stale: mov %d2, %d7
  illegal: {code: nop; .word 0xffffff3d, at: 4, shows: "", cause: class 2 (instruction error)}

- targets: [x86]
  return: ret
  jump: jmp next
  saved:
    btc $31, %R: ebx esi edi ebp
  free: xor %ecx, %ecx; xorps %xmm7, %xmm7; pxor %mm0, %mm0; emms; fldz; fld1; fdiv %st(1); fcompp
  state:
    MXCSR: push $0x9fc0; ldmxcsr (%esp); pop %eax
    x87 control word: push $0xf7f; fldcw (%esp); pop %eax
    x87 stack: pxor %mm0, %mm0
    direction flag: std
  leak: pop %eax; sub $16, %esp; push %eax
  above: movl $0, 8(%esp)
  call: call next; ret
  deep: sub $508, %esp; movl $0, (%esp); add $508, %esp
  stale: push %eax; movss %xmm7, (%esp); flds (%esp); pop %eax
  illegal: {code: nop; ud2, at: 1, shows: ud2, cause: illegal instruction}
  wild: {code: "mov $0x70000000, %eax; mov (%eax), %eax", at: 5, shows: mov, cause: segmentation fault, address: 0x70000000}

- targets: [x86_64]
  like: x86
  saved:
    btc $63, %R: rbx rbp r12 r13 r14 r15
  state:
    MXCSR: push $0x9fc0; ldmxcsr (%rsp); pop %rax
    x87 control word: push $0xf7f; fldcw (%rsp); pop %rax
    x87 stack: fld1
    direction flag: std
  leak: pop %rax; sub $16, %rsp; push %rax
  above: movl $0, 8(%rsp)
  deep: sub $504, %rsp; movl $0, (%rsp); add $504, %rsp
  stale: movaps %xmm15, %xmm0

- targets: [x86_64_avx2]
  like: x86_64
  free: vzeroall; vpcmpeqd %ymm15, %ymm15, %ymm15
  stale: vextractf128 $1, %ymm0, %xmm0

# No float register is callee-saved.
- targets: [sparc64]
  start: ".register %g6, #ignore; .register %g7, #ignore"
  return: retl; nop
  jump: mov %o7, %g1; call next; mov %g1, %o7
  saved:
    mov 1, %g1; sllx %g1, 63, %g1; xor %R, %g1, %R: l0 l1 l2 l3 l4 l5 l6 l7 i0 i1 i2 i3 i4 i5 fp i7 g6 g7
  free: clr %g5; clr %o5; fsubd %f62, %f62, %f62; stx %o0, [%sp + 2047 + 168]
  state: {FSR: "sethi %hi(1 << 30), %g1; st %g1, [%sp + 2047 + 128]; ld [%sp + 2047 + 128], %fsr"}
  leak: add %sp, -16, %sp
  above: clr [%sp + 2047 + 176]
  call: save %sp, -176, %sp; call next; nop; ret; restore
  deep: add %sp, -512, %sp; clr [%sp + 2047]; add %sp, 512, %sp
  stale: fmovd %f62, %f0
  narrow: srl %o0, 0, %o0
  illegal: {code: nop; illtrap 0, at: 4, shows: "", cause: illegal instruction}
  wild: {code: "sethi %hi(0x70000000), %o0; ld [%o0], %o0", at: 4, shows: "ld [%o0], %o0", cause: segmentation fault, address: 0x70000000}

- targets: [mips]
  return: jr $ra
  jump: j next
  saved:
    lui $t0, 0x8000; xor $R, $R, $t0: s0 s1 s2 s3 s4 s5 s6 s7 fp gp
    mfhc1 $t0, $R; lui $t1, 0x8000; xor $t0, $t1; mthc1 $t0, $R: f20 f22 f24 f26 f28 f30
  free: li $t8, 0; mtc1 $t8, $f18; sw $t8, 12($sp); li $t0, 0x7c; ctc1 $t0, $31
  state: {FCSR: "li $t0, 1; ctc1 $t0, $31"}
  leak: addiu $sp, $sp, -16
  above: sw $zero, 16($sp)
  call: addiu $sp, $sp, -24; sw $ra, 20($sp); jal next; lw $ra, 20($sp); addiu $sp, $sp, 24; jr $ra
  deep: addiu $sp, $sp, -512; sw $zero, 0($sp); addiu $sp, $sp, 512
  stale: mov.s $f0, $f18
  narrow: andi $v0, $a0, 0xffff
  illegal: {code: nop; break, at: 4, shows: break, cause: breakpoint or trap instruction}
  wild: {code: "lui $a0, 0x7000; lw $a0, 0($a0); nop", at: 4, shows: "lw $a0, ", cause: segmentation fault, address: 0x70000000}

- targets: [s390x]
  return: br %r14
  jump: jg next
  saved:
    xihf %R, 1 << 31: r6 r7 r8 r9 r10 r11 r12 r13
    ear %r0, %R; xilf %r0, 1 << 31; sar %R, %r0: a0 a1
    lcdfr %R, %R: f8 f9 f10 f11 f12 f13 f14 f15
  free: lghi %r5, 0; lzdr %f7; stg %r5, 152(%r15); llilf %r0, 0xf80000; sfpc %r0
  state: {FPC: srnm 1}
  leak: aghi %r15, -16
  above: mvhi 160(%r15), 0
  call: stmg %r14, %r15, 112(%r15); aghi %r15, -160; brasl %r14, next; lmg %r14, %r15, 272(%r15); br %r14
  deep: aghi %r15, -512; mvhi 0(%r15), 0; aghi %r15, 512
  stale: ler %f0, %f7
  narrow: llgfr %r2, %r2
  illegal: {code: nopr; .short 1, at: 2, shows: "", cause: illegal instruction}
  wild: {code: "llilh %r2, 0x7000; l %r2, 0(%r2)", at: 4, shows: "l %r2, 0(%r2)", cause: segmentation fault, address: 0x70000000}
