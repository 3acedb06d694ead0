/* MIPS o32. The assembler fills the delay slots. */
#include "../common.inc"

#define MIPS_SIGNAL_FLAGS 0x48000008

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

constant agent_linux
    .4byte 4003, 4004, 4210, 4125, 4194, 4206, 16, 4, 36
/* This port orders both structures in its own way. */
constant agent_sigaction
    POINTER MIPS_SIGNAL_FLAGS, agent_on_signal, 0, 0, 0, 0
constant agent_sigaltstack
    POINTER agent_signal_stack, SIGNAL_STACK_BYTES, 0
