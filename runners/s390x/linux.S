/* z/Architecture. A callee saves registers in the 160 bytes above its caller's stack pointer. */
#include "../common.inc"

#define R6 (VOLATILE + 32)
#define SAVED (VOLATILE + 72)
#define STATE (SAVED + 120)
#define FPC_CONTROL 0xf8000077 /* trap enables, rounding */
#define INEXACT 0x00080000
#define MMAP 90

.macro transfer instruction, base, at, registers:vararg
    .set offset, \at
    .irp register, \registers
    \instruction %\register, offset(%\base)
    .set offset, offset + 8
    .endr
.endm

.macro volatile_registers ints, float, base
    \ints %r2, %r6, VOLATILE(%\base)
    transfer \float, \base, (VOLATILE + 40), f0, f2, f4, f6
.endm

.macro saved_registers ints, float, base, at
    \ints %r7, %r13, \at(%\base)
    transfer \float, \base, (\at + 56), f8, f9, f10, f11, f12, f13, f14, f15
.endm

    .text
    .balign 2
function _start
    aghi %r15, -160
    brasl %r14, agent_main

function agent_syscall
    lg %r1, 160(%r15)
    cghi %r1, MMAP
    jne 1f
    /* mmap takes its arguments in memory. */
    stmg %r2, %r6, 16(%r15)
    xc 56(8, %r15), 56(%r15)
    la %r2, 16(%r15)
1:  svc 0
    br %r14

function agent_reset
    llilf %r0, INEXACT
    sfpc %r0
    iilf %r0, GARBAGE
    iihf %r0, GARBAGE
    .irp register, f1, f3, f5, f7
    ldgr %\register, %r0
    .endr
    br %r14

function agent_call
    transfer stg, r15, 0, r6, r14
    saved_registers stmg, std, r15, 16
    larl %r1, agent_scratch
    transfer stg, r1, 0, r2, r15
    mvc 16(8, %r1), R6(%r2)
    larl %r1, agent_sentinels
    saved_registers lmg, ld, r1, 0
    lgr %r1, %r2
    volatile_registers lmg, ld, r1
    transfer lg, r1, ENTRY, r14, r15
    basr %r14, %r14
    larl %r14, agent_scratch
    lg %r1, 0(%r14)
    stg %r15, STACK(%r1)
    lg %r15, 8(%r14)
    volatile_registers stmg, std, r1
    saved_registers stmg, std, r1, SAVED
    /* %r6 carries an argument and is callee-saved too: its change is recorded. */
    xg %r6, 16(%r14)
    lghi %r7, 0
    efpc %r7
    nilf %r7, FPC_CONTROL
    stmg %r6, %r7, STATE(%r1)
    saved_registers lmg, ld, r15, 16
    transfer lg, r15, 0, r6, r14
    br %r14

function agent_continued
    larl %r1, agent_scratch
    lg %r1, 0(%r1)
    clc TAG(8, %r1), FLOAT_RESULT(%r1) /* zero for a stencil */
    bner %r14
    transfer stg, r1, TAG, r0, r15, r14
    br %r14

    .section .text.agent_landing, "ax"
    .balign 2
function agent_landing
    larl %r0, agent_landing_tag
    jg agent_landing_next
    .size agent_landing, . - agent_landing

constant agent_linux
    .4byte 3, 4, MMAP, 125, 174, 186, 8, 8, 48
signal_structures SIGNAL_FLAGS
