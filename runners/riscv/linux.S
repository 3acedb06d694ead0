/* RV32 with the ilp32f ABI, and RV64 with lp64d: a float register is saved as one word in both. */
#include "../common.inc"

#if WORD == 8
#define LOAD ld
#define STORE sd
#define PC_OFFSET 176
#else
#define LOAD lw
#define STORE sw
#define PC_OFFSET 160
#endif
#define SAVED (VOLATILE + 16 * WORD)
#define STATE (SAVED + 26 * WORD)
#define OWN_FRAME (28 * WORD)
#define INEXACT 1

.macro transfer instruction, base, at, registers:vararg
    .set offset, \at
    .irp register, \registers
    \instruction \register, offset(\base)
    .set offset, offset + WORD
    .endr
.endm

.macro volatile_registers op, base
    transfer \op, \base, VOLATILE, a0, a1, a2, a3, a4, a5, a6, a7
    transfer f\op, \base, offset, fa0, fa1, fa2, fa3, fa4, fa5, fa6, fa7
.endm

.macro saved_registers op, base, at
    transfer \op, \base, \at, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, gp, tp
    transfer f\op, \base, offset, fs0, fs1, fs2, fs3, fs4, fs5, fs6, fs7, fs8, fs9, fs10, fs11
.endm

    .option norelax
    .text
function _start
    call agent_main

function agent_syscall
    mv a7, a5
    li a5, 0
    ecall
    ret

function agent_reset
    li a0, INEXACT
    fscsr a0
    .irp register, t2, t3, t4, t5, t6
    li \register, GARBAGE
    .endr
    .irp register, ft0, ft1, ft2, ft3, ft4, ft5, ft6, ft7, ft8, ft9, ft10, ft11
    fmv.w.x \register, t2
    .endr
    ret

function agent_call
    addi sp, sp, -OWN_FRAME
    STORE ra, 0(sp)
    saved_registers STORE, sp, WORD
    lla t0, agent_scratch
    transfer STORE, t0, 0, a0, sp
    lla t0, agent_sentinels
    saved_registers LOAD, t0, 0
    mv t0, a0
    volatile_registers LOAD, t0
    transfer LOAD, t0, ENTRY, t1, sp
    jalr t1
    lla t1, agent_scratch
    LOAD t0, 0(t1)
    STORE sp, STACK(t0)
    LOAD sp, WORD(t1)
    volatile_registers STORE, t0
    saved_registers STORE, t0, SAVED
    frrm t1
    STORE t1, STATE(t0)
    saved_registers LOAD, sp, WORD
    LOAD ra, 0(sp)
    addi sp, sp, OWN_FRAME
    ret

function agent_continued
    lla t0, agent_scratch
    LOAD t0, 0(t0)
    LOAD t1, TAG(t0)
    bnez t1, 1f
    transfer STORE, t0, TAG, t2, sp, ra
1:  ret

    .section .text.agent_landing, "ax"
    .balign 2
function agent_landing
    lla t2, agent_landing_tag
    tail agent_landing_next
    .size agent_landing, . - agent_landing

constant agent_linux
    .4byte 63, 64, 222, 226, 134, 132, 8, 8, PC_OFFSET
signal_structures SIGNAL_FLAGS
