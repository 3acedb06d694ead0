#include "../common.inc"

    .text
function _start
    call agent_main

function agent_syscall
    push %ebx
    push %esi
    push %edi
    push %ebp
    .set offset, 20
    .irp register, ebx, ecx, edx, esi, edi, eax
    mov offset(%esp), %\register
    .set offset, offset + 4
    .endr
    xor %ebp, %ebp
    int $0x80
    pop %ebp
    pop %edi
    pop %esi
    pop %ebx
    ret

function return_from_signal
    mov $173, %eax
    int $0x80

constant agent_linux
    .4byte 3, 4, 192, 125, 174, 186, 8, 8, 76
signal_structures (SIGNAL_FLAGS | SA_RESTORER), return_from_signal
