#include "../common.inc"

#define SPARC_SIGNAL_FLAGS 0x221

    .text
    .balign 4
function _start
    call agent_main
     nop

function agent_syscall
    mov %o5, %g1
    clr %o5
    ta 0x6d
    retl
     nop

constant agent_linux
    .4byte 3, 4, 71, 74, 102, 28, 8, 8, 264
signal_structures SPARC_SIGNAL_FLAGS
