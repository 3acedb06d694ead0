#include "../common.inc"

#define SAVED (VOLATILE + 128)
#define STATE (SAVED + 152)
#define INEXACT 0x10

.macro address register, symbol
    adrp \register, \symbol
    add \register, \register, :lo12:\symbol
.endm

.macro volatile_registers pair, base
    \pair x0, x1, [\base, VOLATILE]
    \pair x2, x3, [\base, VOLATILE + 16]
    \pair x4, x5, [\base, VOLATILE + 32]
    \pair x6, x7, [\base, VOLATILE + 48]
    \pair d0, d1, [\base, VOLATILE + 64]
    \pair d2, d3, [\base, VOLATILE + 80]
    \pair d4, d5, [\base, VOLATILE + 96]
    \pair d6, d7, [\base, VOLATILE + 112]
.endm

.macro saved_registers pair, single, base, at
    \pair x19, x20, [\base, \at]
    \pair x21, x22, [\base, \at + 16]
    \pair x23, x24, [\base, \at + 32]
    \pair x25, x26, [\base, \at + 48]
    \pair x27, x28, [\base, \at + 64]
    \single x29, [\base, \at + 80]
    \pair d8, d9, [\base, \at + 88]
    \pair d10, d11, [\base, \at + 104]
    \pair d12, d13, [\base, \at + 120]
    \pair d14, d15, [\base, \at + 136]
.endm

    .text
function _start
    bl agent_main

function agent_syscall
    mov x8, x5
    mov x5, 0
    svc 0
    ret

function agent_reset
    msr fpcr, xzr
    mov x0, INEXACT
    msr fpsr, x0
    .irp number, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    movi v\number\().16b, GARBAGE & 0xff
    .endr
    .irp number, 8, 12, 13, 14, 15, 17, 18
    fmov x\number, d16
    .endr
    ret

function agent_call
    sub x10, sp, 160
    saved_registers stp, str, x10, 0
    str x30, [x10, 152]
    address x9, agent_scratch
    stp x0, x10, [x9]
    address x9, agent_sentinels
    saved_registers ldp, ldr, x9, 0
    mov x9, x0
    volatile_registers ldp, x9
    ldp x16, x10, [x9, ENTRY]
    mov sp, x10
    blr x16
    address x9, agent_scratch
    ldp x9, x10, [x9]
    mov x11, sp
    str x11, [x9, STACK]
    volatile_registers stp, x9
    saved_registers stp, str, x9, SAVED
    mrs x11, fpcr
    str x11, [x9, STATE]
    saved_registers ldp, ldr, x10, 0
    ldr x30, [x10, 152]
    add sp, x10, 160
    ret

function agent_continued
    address x9, agent_scratch
    ldr x9, [x9]
    ldr x10, [x9, TAG]
    cbnz x10, 1f
    mov x10, sp
    stp x17, x10, [x9, TAG]
    str x30, [x9, CONTINUED_RA]
1:  ret

    .section .text.agent_landing, "ax"
    .balign 4
function agent_landing
    address x17, agent_landing_tag
    b agent_landing_next
    .size agent_landing, . - agent_landing

constant agent_linux
    .4byte 63, 64, 222, 226, 134, 132, 8, 8, 440
signal_structures SIGNAL_FLAGS
