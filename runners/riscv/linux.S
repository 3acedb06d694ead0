#include "../common.inc"

#if WORD == 8
#define PC_OFFSET 176
#else
#define PC_OFFSET 160
#endif

    .option norelax
    .text
function _start
    call agent_main

function agent_syscall
    mv a7, a5
    li a5, 0
    ecall
    ret

constant agent_linux
    .4byte 63, 64, 222, 226, 134, 132, 8, 8, PC_OFFSET
signal_structures SIGNAL_FLAGS
