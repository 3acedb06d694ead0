#include "call.inc"

#define ST0 (VOLATILE + 8)
#define SAVED (VOLATILE + 16)
#define STATE (SAVED + 16)

.macro saved_registers direction, base, at
    \direction mov, 4, \base, \at, ebx, esi, edi, ebp
.endm

    .text
function agent_syscall
    sub $16, %esp
    saved_registers store, esp, 0
    load mov, 4, esp, 20, ebx, ecx, edx, esi, edi, eax
    xor %ebp, %ebp
    int $0x80
    saved_registers load, esp, 0
    add $16, %esp
    ret

function agent_call
    mov 4(%esp), %ecx
    sub $16, %esp
    saved_registers store, esp, 0
    mov %ecx, agent_scratch
    mov %esp, agent_scratch + 4
    mov $agent_sentinels, %eax
    saved_registers load, eax, 0
    mov STACK(%ecx), %esp
    call *ENTRY(%ecx)
    mov agent_scratch, %ecx
    mov %esp, STACK(%ecx)
    mov agent_scratch + 4, %esp
    store mov, 4, ecx, VOLATILE, eax, edx
    /* A float result is popped, and rounded, as a caller would. */
    cmpl $4, FLOAT_RESULT(%ecx)
    jb 2f
    ja 1f
    fstps ST0(%ecx)
    jmp 2f
1:  fstpl ST0(%ecx)
2:  saved_registers store, ecx, SAVED
    store_state ecx, STATE, eax
    saved_registers load, esp, 0
    add $16, %esp
    ret

function agent_continued
    mov agent_scratch, %ecx
    cmpl $0, TAG(%ecx)
    jne 1f
    store mov, 4, ecx, TAG, eax, esp
    mov (%esp), %eax
    mov %eax, CONTINUED_RA(%ecx)
1:  ret

    .section .text.agent_landing, "ax"
function agent_landing
    mov $agent_landing_tag, %eax
    jmp agent_landing_next
    .size agent_landing, . - agent_landing

constant agent_linux
    .4byte 3, 4, 192, 125, 174, 186, 8, 8, 76
signal_structures SIGNAL_FLAGS
