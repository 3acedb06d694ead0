/* What the checked calls of both x86 modes share. */
#include "../common.inc"

#define MXCSR_DEFAULT 0x1fa0 /* exceptions masked; inexact */
#define MXCSR_CONTROL 0xffc0
#define X87_STACK 0x7d00 /* its top, and whether fxam found that empty */
#define DIRECTION_FLAG 0x400

/* Moves registers from memory, or to it, at consecutive slots. */
.macro load instruction, step, base, at, registers:vararg
    .set offset, \at
    .irp register, \registers
    \instruction offset(%\base), %\register
    .set offset, offset + \step
    .endr
.endm

.macro store instruction, step, base, at, registers:vararg
    .set offset, \at
    .irp register, \registers
    \instruction %\register, offset(%\base)
    .set offset, offset + \step
    .endr
.endm

/* Four 32-bit words: MXCSR, the x87 control word, the x87 stack, the direction flag. */
.macro store_state base, at, accumulator
    stmxcsr \at(%\base)
    andl $MXCSR_CONTROL, \at(%\base)
    movl $0, \at + 4(%\base)
    fnstcw \at + 4(%\base)
    fxam
    fnstsw %ax
    and $X87_STACK, %eax
    mov %eax, \at + 8(%\base)
    pushf
    pop %\accumulator
    and $DIRECTION_FLAG, %eax
    mov %eax, \at + 12(%\base)
    cld
.endm

    .text
function _start
    call agent_main

function agent_reset
    fninit
    ldmxcsr mxcsr_default
#if WORD == 8
    .irp number, 8, 9, 10, 11, 12, 13, 14, 15
#else
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
#endif
    movups garbage, %xmm\number
    .endr
    ret

constant mxcsr_default
    .4byte MXCSR_DEFAULT
garbage:
    .fill 4, 4, GARBAGE
