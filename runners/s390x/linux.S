/* z/Architecture. A callee saves registers in the 160 bytes above its caller's stack pointer. */
#include "../common.inc"

#define MMAP 90

    .text
    .balign 2
function _start
    aghi %r15, -160
    brasl %r14, agent_main

function agent_syscall
    lg %r1, 160(%r15)
    cghi %r1, MMAP
    jne 1f
    /* mmap takes its arguments in memory. */
    stmg %r2, %r6, 16(%r15)
    xc 56(8, %r15), 56(%r15)
    la %r2, 16(%r15)
1:  svc 0
    br %r14

constant agent_linux
    .4byte 3, 4, MMAP, 125, 174, 186, 8, 8, 48
signal_structures SIGNAL_FLAGS
