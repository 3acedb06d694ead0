#include "state.inc"

    .text
function _start
    bl agent_main

function agent_syscall
    push {r4, r5, r7, lr}
    ldr r4, [sp, #16]
    ldr r7, [sp, #20]
    movs r5, #0
    svc #0
    pop {r4, r5, r7, pc}

constant agent_linux
    .4byte 3, 4, 192, 125, 174, 186, 8, 8, 92
signal_structures SIGNAL_FLAGS
