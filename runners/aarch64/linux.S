#include "../common.inc"

    .text
function _start
    bl agent_main

function agent_syscall
    mov x8, x5
    mov x5, 0
    svc 0
    ret

constant agent_linux
    .4byte 63, 64, 222, 226, 134, 132, 8, 8, 440
signal_structures SIGNAL_FLAGS
