#include "call.inc"

#define SAVED (VOLATILE + 120)
#define STATE (SAVED + 48)
#define SA_RESTORER 0x04000000 /* this port refuses a handler without it */

.macro volatile_registers direction, base
    \direction mov, 8, \base, VOLATILE, rdi, rsi, rdx, rcx, r8, r9, rax
    \direction movq, 8, \base, offset, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
.endm

.macro saved_registers direction, base, at
    \direction mov, 8, \base, \at, rbx, rbp, r12, r13, r14, r15
.endm

    .text
function agent_syscall
    mov %r9, %rax
    mov %rcx, %r10
    xor %r9d, %r9d
    syscall
    ret

function agent_call
    sub $48, %rsp
    saved_registers store, rsp, 0
    mov %rdi, agent_scratch
    mov %rsp, agent_scratch + 8
    mov $agent_sentinels, %r11d
    saved_registers load, r11, 0
    mov %rdi, %r11
    volatile_registers load, r11
    mov STACK(%r11), %rsp
    call *ENTRY(%r11)
    mov agent_scratch, %r11
    mov %rsp, STACK(%r11)
    mov agent_scratch + 8, %rsp
    volatile_registers store, r11
    saved_registers store, r11, SAVED
    store_state r11, STATE, rax
    saved_registers load, rsp, 0
    add $48, %rsp
    ret

function agent_continued
    mov agent_scratch, %r11
    cmpq $0, TAG(%r11)
    jne 1f
    store mov, 8, r11, TAG, r10, rsp
    mov (%rsp), %r10
    mov %r10, CONTINUED_RA(%r11)
1:  ret

    .section .text.agent_landing, "ax"
function agent_landing
    mov $agent_landing_tag, %r10d
    jmp agent_landing_next
    .size agent_landing, . - agent_landing

constant agent_linux
    .4byte 0, 1, 9, 10, 13, 131, 8, 8, 168
signal_structures (SIGNAL_FLAGS | SA_RESTORER)
