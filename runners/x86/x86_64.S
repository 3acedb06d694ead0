#include "../common.inc"

    .text
function _start
    call agent_main

function agent_syscall
    mov %r9, %rax
    mov %rcx, %r10
    xor %r9d, %r9d
    syscall
    ret

function return_from_signal
    mov $15, %eax
    syscall

constant agent_linux
    .4byte 0, 1, 9, 10, 13, 131, 8, 8, 168
signal_structures (SIGNAL_FLAGS | SA_RESTORER), return_from_signal
