/* SPARC V9. What a callee must preserve is the caller's register window, and %g6 and %g7. */
#include "../common.inc"

#define SAVED (VOLATILE + 48 + 128)
#define STATE (SAVED + 128)
#define FSR_CONTROL 0xcfc00000 /* rounding, trap enables, non-standard mode */
#define INEXACT 0x20
#define SPARC_SIGNAL_FLAGS 0x221

.macro load instruction, base, at, registers:vararg
    .set offset, \at
    .irp register, \registers
    \instruction [%\base + offset], %\register
    .set offset, offset + 8
    .endr
.endm

.macro store instruction, base, at, registers:vararg
    .set offset, \at
    .irp register, \registers
    \instruction %\register, [%\base + offset]
    .set offset, offset + 8
    .endr
.endm

.macro volatile_registers direction, int, float, base
    \direction \int, \base, VOLATILE, o0, o1, o2, o3, o4, o5
    \direction \float, \base, offset, f0, f2, f4, f6, f8, f10, f12, f14
    \direction \float, \base, offset, f16, f18, f20, f22, f24, f26, f28, f30
.endm

.macro saved_registers direction, instruction, base, at
    \direction \instruction, \base, \at, l0, l1, l2, l3, l4, l5, l6, l7
    \direction \instruction, \base, offset, i0, i1, i2, i3, i4, i5, g6, g7
.endm

    .register %g6, #ignore
    .register %g7, #ignore
    .text
    .balign 4
function _start
    call agent_main
     nop

function agent_syscall
    mov %o5, %g1
    clr %o5
    ta 0x6d
    retl
     nop

function agent_reset
    set agent_scratch, %g1
    set GARBAGE, %g4
    st %g4, [%g1]
    st %g4, [%g1 + 4]
    .irp number, 32, 34, 36, 38, 40, 42, 44, 46, 48, 50, 52, 54, 56, 58, 60, 62
    ldd [%g1], %f\number
    .endr
    mov INEXACT, %g4
    st %g4, [%g1]
    retl
     ld [%g1], %fsr

function agent_call
    save %sp, -176, %sp
    set agent_scratch, %g1
    store stx, g1, 0, i0, sp, fp, i7
    mov %i0, %g4
    set agent_sentinels, %g1
    saved_registers load, ldx, g1, 0
    volatile_registers load, ldx, ldd, g4
    load ldx, g4, ENTRY, g1, sp
    call %g1
     nop
    set agent_scratch, %g1
    ldx [%g1], %g4
    stx %sp, [%g4 + STACK]
    volatile_registers store, stx, std, g4
    saved_registers store, stx, g4, SAVED
    /* %fp and %i7 must stay valid for window spills, so they hold no sentinels. */
    load ldx, g1, 8, sp, l0, l1
    xor %l0, %fp, %l2
    xor %l1, %i7, %l3
    st %fsr, [%g1 + 32]
    lduw [%g1 + 32], %l4
    sethi %hi(FSR_CONTROL), %l5
    and %l4, %l5, %l4
    store stx, g4, STATE, l2, l3, l4
    mov %l0, %fp
    mov %l1, %i7
    ret
     restore

function agent_continued
    set agent_scratch, %g1
    ldx [%g1], %g1
    ldx [%g1 + TAG], %g5
    brnz %g5, 1f
     nop
    store stx, g1, TAG, g4, sp, o7
1:  retl
     nop

    .section .text.agent_landing, "ax"
    .balign 4
function agent_landing
    set agent_landing_tag, %g4
    sethi %hi(agent_landing_next), %g1
    jmp %g1 + %lo(agent_landing_next)
     nop
    .size agent_landing, . - agent_landing

constant agent_linux
    .4byte 3, 4, 71, 74, 102, 28, 8, 8, 264
signal_structures SPARC_SIGNAL_FLAGS
