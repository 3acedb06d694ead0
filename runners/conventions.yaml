# The registers of each architecture, and the calling conventions on it. The checked call is made from
# these lists. docs/adding-a-target.md explains the keys.
format: 1

# A register is one word wide unless it says `name:bytes`. Each gets garbage before a call.
architectures:
  aarch64:
    caller: aarch64/call.S
    registers:
      x: x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15
        x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29
      d: d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 d12 d13 d14 d15
    state: FPCR vector_length

  arm:
    caller: arm/call.S
    registers:
      r: r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11
      float: s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s12 s13 s14 s15
        d8:8 d9:8 d10:8 d11:8 d12:8 d13:8 d14:8 d15:8
    state: FPSCR VPR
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

  riscv:
    caller: riscv/call.S
    registers:
      int: a0 a1 a2 a3 a4 a5 a6 a7 t2 t3 t4 t5 t6 s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 gp tp
      float: fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 ft8 ft9 ft10 ft11
        fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11
    state: frm vstart vector_length

  x86:
    caller: x86/call.S
    registers: {int: eax edx ebx esi edi ebp, x87: "st0 st0_double:8", xmm: "xmm0:8"}
    state: &x86_state MXCSR:4 x87_control_word:4 x87_stack:4 direction_flag:4

  x86_64:
    caller: x86/call.S
    registers:
      int: rdi rsi rdx rcx r8 r9 rax r11 rbx rbp r12 r13 r14 r15
      xmm: xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7
    state: *x86_state

  tricore:
    caller: tricore/call.S
    registers:
      data: d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 d12 d13 d14 d15
      address: a2 a4 a5 a6 a7 a12 a13 a14 a15 a0 a1 a8 a9
    state: rounding_mode FCX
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
    caller: sparc/call.S
    registers:
      int: o0 o1 o2 o3 o4 o5 g2 g3 g5 l0 l1 l2 l3 l4 l5 l6 l7 i0 i1 i2 i3 i4 i5 g6 g7
      float: f0:4 f1:4 f2:4 f3:4 f4:4 f5:4 f6:4 f7:4 f8:4 f9:4 f10:4 f11:4 f12:4 f13:4 f14:4 f15:4
        f16:4 f17:4 f18:4 f19:4 f20:4 f21:4 f22:4 f23:4 f24:4 f25:4 f26:4 f27:4 f28:4 f29:4 f30:4 f31:4
    state: FSR fp i7

  mips:
    caller: mips/call.S
    registers:
      float: f0:8 f2:8 f4:8 f6:8 f8:8 f10:8 f12:8 f14:8 f16:8 f18:8 f20:8 f22:8 f24:8 f26:8 f28:8 f30:8
      int: v0 v1 a0 a1 a2 a3 t2 t3 t4 t5 t6 t7 t8 s0 s1 s2 s3 s4 s5 s6 s7 fp gp
    state: FCSR

  s390x:
    caller: s390x/call.S
    registers:
      int: r0 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13
      float: f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15
      access: a0:4 a1:4
    state: FPC:4

conventions:
  aarch64:
    architecture: aarch64
    saved: x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 d8 d9 d10 d11 d12 d13 d14 d15
    arguments: {int: x0 x1 x2 x3 x4 x5 x6 x7, float: d0 d1 d2 d3 d4 d5 d6 d7}
    results: {int: x0, float: d0}
    has_halves: true
    extension: none
    stack: {alignment: 16}

  arm:
    architecture: arm
    saved: r4 r5 r6 r7 r8 r9 r10 r11 d8 d9 d10 d11 d12 d13 d14 d15
    arguments:
      int: r0 r1 r2 r3
      long: r0 r2
      float: s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s12 s13 s14 s15
      double: s0 s2 s4 s6 s8 s10 s12 s14
    results: {int: r0, float: s0}
    has_halves: true
    order: ints-ascend
    requires_extension: true

  arm_soft:
    architecture: arm
    saved: r4 r5 r6 r7 r8 r9 r10 r11
    arguments: {int: r0 r1 r2 r3, long: r0 r2, float: r0 r1 r2 r3, double: r0 r2}
    results: {int: r0, float: r0}
    order: ints-ascend
    requires_extension: true
    has_halves: true

  riscv32:
    architecture: riscv
    saved: &riscv_saved s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 gp tp
      fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11
    arguments:
      int: a0 a1 a2 a3 a4 a5 a6 a7
      long: a0 a1 a2 a3 a4 a5 a6 a7
      float: &riscv_floats fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 a0 a1 a2 a3 a4 a5 a6 a7
      double: a0 a1 a2 a3 a4 a5 a6 a7
    results: {int: a0, float: fa0, double: a0}
    has_halves: true
    boxes_floats: true
    requires_extension: true
    stack: {alignment: 16}

  riscv32_soft:
    architecture: riscv
    saved: s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 gp tp
    arguments: {int: a0 a1 a2 a3 a4 a5 a6 a7, float: a0 a1 a2 a3 a4 a5 a6 a7}
    results: {int: a0, float: a0}
    requires_extension: true
    has_halves: true
    stack: {alignment: 16}

  riscv64:
    architecture: riscv
    saved: *riscv_saved
    arguments: {int: a0 a1 a2 a3 a4 a5 a6 a7, float: *riscv_floats}
    results: {int: a0, float: fa0}
    has_halves: true
    extension: sign-from-32
    requires_extension: true
    boxes_floats: true
    stack: {alignment: 16}

  x86:
    architecture: x86
    saved: ebx esi edi ebp
    arguments: {int: "", float: ""}
    results: {int: eax, half: xmm0, float: st0, double: st0_double}
    pushes_floats: fld fild
    has_halves: true
    stack: {alignment: 16, long_alignment: 4, pushed: 4}

  x86_64:
    architecture: x86_64
    saved: rbx rbp r12 r13 r14 r15
    arguments: {int: rdi rsi rdx rcx r8 r9, float: xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7}
    results: {int: rax, float: xmm0}
    has_halves: true
    # The ABI does not promise it, but every compiler does it, and clang's code relies on it.
    extension: to-32
    stack: {alignment: 16, pushed: 8}

  tricore:
    architecture: tricore
    saved: d8 d9 d10 d11 d12 d13 d14 d15 a12 a13 a14 a15 a0 a1 a8 a9
    arguments: {int: d4 d5 d6 d7, long: d4 d6, pointer: a4 a5 a6 a7, float: d4 d5 d6 d7, double: d4 d6}
    results: {int: d2, pointer: a2, float: d2}
    stack: {long_alignment: 4}

  sparc64:
    architecture: sparc64
    saved: l0 l1 l2 l3 l4 l5 l6 l7 i0 i1 i2 i3 i4 i5 g6 g7
    arguments:
      int: o0 o1 o2 o3 o4 o5
      float: f1 f3 f5 f7 f9 f11 f13 f15 f17 f19 f21 f23 f25 f27 f29 f31
      double: f0 f2 f4 f6 f8 f10 f12 f14 f16 f18 f20 f22 f24 f26 f28 f30
    results: {int: o0, float: f0}
    order: by-position
    requires_extension: true
    stack: {alignment: 16, bias: 2047, return_offset: 8, arguments: 128, reserved: 176}

  mips:
    architecture: mips
    saved: f20 f22 f24 f26 f28 f30 s0 s1 s2 s3 s4 s5 s6 s7 fp gp
    # EF_MIPS_PIC and EF_MIPS_CPIC: in such code the caller restores gp.
    unsaved: {elf_flags: 0x6, registers: gp}
    arguments: {int: a0 a1 a2 a3, float: f12.low f14.low, double: f12 f14}
    results: {int: v0, float: f0.low, double: f0}
    order: by-position-with-leading-floats
    requires_extension: true
    stack: {reserved: 16}

  s390x:
    architecture: s390x
    saved: r6 r7 r8 r9 r10 r11 r12 r13 f8 f9 f10 f11 f12 f13 f14 f15 a0 a1
    arguments: {int: r2 r3 r4 r5 r6, float: f0.high f2.high f4.high f6.high, double: f0 f2 f4 f6}
    results: {int: r2, float: f0.high, double: f0}
    requires_extension: true
    stack: {arguments: 160, reserved: 160}

  # A suite asks for these by `name`. Clang passes ints of 8 and 16 bits where C would.
  aarch64_preserve_none:
    like: aarch64
    name: preserve_none
    saved: x29
    arguments:
      int: x20 x21 x22 x23 x24 x25 x26 x27 x28 x0 x1 x2 x3 x4 x5 x6 x7 x10 x11 x12 x13 x14 x9 x15
      narrow: x0 x1 x2 x3 x4 x5 x6 x7

  x86_64_preserve_none:
    like: x86_64
    name: preserve_none
    saved: rbp
    arguments:
      int: r12 r13 r14 r15 rdi rsi rdx rcx r8 r9 r11 rax
      narrow: rdi rsi rdx rcx r8 r9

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
