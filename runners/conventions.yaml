# Calling conventions, and the frame that each ISA's assembly file loads and stores.
# docs/adding-a-target.md explains the keys. A register is one word wide unless it says `name:bytes`.
format: 1

conventions:
  aarch64:
    volatile: x0 x1 x2 x3 x4 x5 x6 x7 d0 d1 d2 d3 d4 d5 d6 d7
    saved: x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 d8 d9 d10 d11 d12 d13 d14 d15
    state: FPCR
    arguments: {int: x0 x1 x2 x3 x4 x5 x6 x7, float: d0 d1 d2 d3 d4 d5 d6 d7}
    results: {int: x0, float: d0}
    upper_half: garbage

  arm:
    volatile: r0 r1 r2 r3 s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s12 s13 s14 s15
    saved: r4 r5 r6 r7 r8 r9 r10 r11 d8:8 d9:8 d10:8 d11:8 d12:8 d13:8 d14:8 d15:8
    state: FPSCR
    arguments:
      int: r0 r1 r2 r3
      long: r0 r2
      float: s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s12 s13 s14 s15
      double: s0 s2 s4 s6 s8 s10 s12 s14
    results: {int: r0, float: s0}
    order: ints-ascend
    requires_extension: true
    board_traps:
      - {cause: 0, means: instruction fetch refused by the MPU}
      - {cause: 1, means: access refused by the MPU, has_address: true}
      - {cause: 4, means: MPU fault while stacking an exception}
      - {cause: 8, means: bus error on an instruction fetch}
      - {cause: 9, means: bus error, has_address: true}
      - {cause: 12, means: bus error while stacking an exception}
      - {cause: 16, means: undefined instruction}
      - {cause: 17, means: "invalid state, such as a jump to an even address"}
      - {cause: 18, means: invalid exception return}
      - {cause: 19, means: instruction of a missing coprocessor}
      - {cause: 24, means: misaligned access}
      - {cause: 25, means: division by zero}
      - {cause: 32, detail: 11, means: supervisor call}
      - {cause: 32, means: hard fault or breakpoint}

  riscv32:
    volatile: &riscv_volatile a0 a1 a2 a3 a4 a5 a6 a7 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7
    saved: &riscv_saved s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 gp tp
      fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11
    state: frm
    arguments:
      int: a0 a1 a2 a3 a4 a5 a6 a7
      long: a0 a1 a2 a3 a4 a5 a6 a7
      float: &riscv_floats fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 a0 a1 a2 a3 a4 a5 a6 a7
      double: a0 a1 a2 a3 a4 a5 a6 a7
    results: {int: a0, float: fa0, double: a0}
    requires_extension: true

  riscv64:
    volatile: *riscv_volatile
    saved: *riscv_saved
    state: frm
    arguments: {int: a0 a1 a2 a3 a4 a5 a6 a7, float: *riscv_floats}
    results: {int: a0, float: fa0}
    upper_half: sign
    requires_extension: true

  x86:
    volatile: eax edx st0:8
    saved: ebx esi edi ebp
    state: &x86_state MXCSR:4 x87_control_word:4 x87_stack:4 direction_flag:4
    arguments: {int: "", float: ""}
    results: {int: eax, float: st0}
    stack: {long_alignment: 4}

  x86_64:
    volatile: rdi rsi rdx rcx r8 r9 rax xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7
    saved: rbx rbp r12 r13 r14 r15
    state: *x86_state
    arguments: {int: rdi rsi rdx rcx r8 r9, float: xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7}
    results: {int: rax, float: xmm0}
    upper_half: garbage

  tricore:
    volatile: d2 d3 d4 d5 d6 d7 a2 a4 a5 a6 a7
    saved: d8 d9 d10 d11 d12 d13 d14 d15 a12 a13 a14 a15 a0 a1 a8 a9
    state: rounding_mode FCX
    arguments: {int: d4 d5 d6 d7, long: d4 d6, pointer: a4 a5 a6 a7, float: d4 d5 d6 d7, double: d4 d6}
    results: {int: d2, pointer: a2, float: d2}
    stack: {long_alignment: 4}
    board_traps:
      - {cause: 0, means: class 0 (memory management) trap}
      - {cause: 1, means: class 1 (protection) trap}
      - {cause: 2, detail: 1, means: "class 2 (instruction error) trap: illegal opcode"}
      - {cause: 2, detail: 4, means: "class 2 (instruction error) trap: misaligned data"}
      - {cause: 2, means: class 2 (instruction error) trap}
      - {cause: 3, detail: 1, means: "class 3 (context management) trap: calls nest too deeply"}
      - {cause: 3, means: class 3 (context management) trap}
      - {cause: 4, means: class 4 (bus error) trap}
      - {cause: 5, means: class 5 (assertion) trap}
      - {cause: 6, means: class 6 (system call) trap}
      - {cause: 7, means: class 7 (non-maskable interrupt) trap}

  sparc64:
    volatile: o0 o1 o2 o3 o4 o5
      f0:4 f1:4 f2:4 f3:4 f4:4 f5:4 f6:4 f7:4 f8:4 f9:4 f10:4 f11:4 f12:4 f13:4 f14:4 f15:4
      f16:4 f17:4 f18:4 f19:4 f20:4 f21:4 f22:4 f23:4 f24:4 f25:4 f26:4 f27:4 f28:4 f29:4 f30:4 f31:4
    saved: l0 l1 l2 l3 l4 l5 l6 l7 i0 i1 i2 i3 i4 i5 g6 g7
    state: fp i7 FSR
    arguments:
      int: o0 o1 o2 o3 o4 o5
      float: f1 f3 f5 f7 f9 f11 f13 f15 f17 f19 f21 f23 f25 f27 f29 f31
      double: f0 f2 f4 f6 f8 f10 f12 f14 f16 f18 f20 f22 f24 f26 f28 f30
    results: {int: o0, float: f0}
    order: by-position
    requires_extension: true
    stack: {bias: 2047, arguments: 128, reserved: 176}

  mips:
    # A double is stored with its odd register first.
    volatile: v0 v1 a0 a1 a2 a3 f1 f0 f13 f12 f15 f14
    saved: f20:8 f22:8 f24:8 f26:8 f28:8 f30:8 s0 s1 s2 s3 s4 s5 s6 s7 fp
    state: FCSR
    arguments: {int: a0 a1 a2 a3, float: f12 f14, double: f13 f15}
    results: {int: v0, float: f0, double: f1}
    order: by-position-with-leading-floats
    requires_extension: true
    stack: {reserved: 16}

  s390x:
    # A float is the high half of its register.
    volatile: r2 r3 r4 r5 r6 f0:4 f0_low:4 f2:4 f2_low:4 f4:4 f4_low:4 f6:4 f6_low:4
    saved: r7 r8 r9 r10 r11 r12 r13 f8 f9 f10 f11 f12 f13 f14 f15
    state: r6 FPC
    arguments: {int: r2 r3 r4 r5 r6, float: f0 f2 f4 f6}
    results: {int: r2, float: f0}
    requires_extension: true
    stack: {arguments: 160, reserved: 160}

# Under qemu-user the cause is a signal and the detail its si_code.
signals:
  - {cause: 4, means: illegal instruction (SIGILL)}
  - {cause: 5, means: breakpoint or trap instruction (SIGTRAP)}
  - {cause: 7, means: misaligned access (SIGBUS), has_address: true}
  - {cause: 10, means: misaligned access (SIGBUS), has_address: true}
  - {cause: 8, detail: 1, means: integer division by zero or overflow (SIGFPE)}
  - {cause: 8, means: arithmetic or trap instruction (SIGFPE)}
  - {cause: 11, detail: 128, means: "general protection fault, such as a misaligned vector operand (SIGSEGV)"}
  - {cause: 11, means: segmentation fault (SIGSEGV), has_address: true}
