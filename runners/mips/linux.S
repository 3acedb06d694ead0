/* MIPS o32. The assembler fills the delay slots. */
#include "../common.inc"

#define SAVED (VOLATILE + 48)
#define STATE (SAVED + 84)
#define OWN_FRAME 88
#define FCSR_CONTROL 0x01000f83 /* flush to zero, trap enables, rounding */
#define INEXACT 4
#define MIPS_SIGNAL_FLAGS 0x48000008

.macro transfer instruction, step, base, at, registers:vararg
    .set offset, \at
    .irp register, \registers
    \instruction \register, offset(\base)
    .set offset, offset + \step
    .endr
.endm

.macro volatile_registers int, float, base
    transfer \int, 4, \base, VOLATILE, $v0, $v1, $a0, $a1, $a2, $a3
    transfer \float, 8, \base, offset, $f0, $f12, $f14
.endm

.macro saved_registers int, float, base, at
    transfer \float, 8, \base, \at, $f20, $f22, $f24, $f26, $f28, $f30
    transfer \int, 4, \base, offset, $s0, $s1, $s2, $s3, $s4, $s5, $s6, $s7, $fp
.endm

    .text
function _start
    addiu $sp, $sp, -16
    jal agent_main

/* The fifth and sixth arguments are on the stack, where the kernel wants them too. */
function agent_syscall
    lw $v0, 20($sp)
    sw $zero, 20($sp)
    syscall
    jr $ra

function agent_reset
    li $t0, INEXACT
    ctc1 $t0, $31
    .irp register, $t2, $t3, $t4, $t5, $t6, $t7, $t8
    li \register, GARBAGE
    .endr
    mthi $t2
    mtlo $t2
    .irp register, $f2, $f4, $f6, $f8, $f10, $f16, $f18
    mtc1 $t2, \register
    mthc1 $t2, \register
    .endr
    jr $ra

function agent_call
    addiu $sp, $sp, -OWN_FRAME
    saved_registers sw, sdc1, $sp, 0
    sw $ra, OWN_FRAME - 4($sp)
    la $t0, agent_scratch
    transfer sw, 4, $t0, 0, $a0, $sp
    la $t0, agent_sentinels
    saved_registers lw, ldc1, $t0, 0
    move $t0, $a0
    volatile_registers lw, ldc1, $t0
    transfer lw, 4, $t0, ENTRY, $t9, $sp
    jalr $t9
    la $t1, agent_scratch
    lw $t0, 0($t1)
    sw $sp, STACK($t0)
    lw $sp, 4($t1)
    volatile_registers sw, sdc1, $t0
    saved_registers sw, sdc1, $t0, SAVED
    cfc1 $t1, $31
    and $t1, $t1, FCSR_CONTROL
    sw $t1, STATE($t0)
    saved_registers lw, ldc1, $sp, 0
    lw $ra, OWN_FRAME - 4($sp)
    addiu $sp, $sp, OWN_FRAME
    jr $ra

function agent_continued
    lw $t0, agent_scratch
    lw $t1, TAG($t0)
    bnez $t1, 1f
    transfer sw, 4, $t0, TAG, $t2, $sp, $ra
1:  jr $ra

    .section .text.agent_landing, "ax"
    .balign 4
function agent_landing
    la $t2, agent_landing_tag
    j agent_landing_next
    .size agent_landing, . - agent_landing

constant agent_linux
    .4byte 4003, 4004, 4210, 4125, 4194, 4206, 16, 4, 36
/* This port orders both structures in its own way. */
constant agent_sigaction
    POINTER MIPS_SIGNAL_FLAGS, agent_on_signal, 0, 0, 0, 0
constant agent_sigaltstack
    POINTER agent_signal_stack, SIGNAL_STACK_BYTES, 0
