/* For twins: each function of the host's C library, as a jump through its entry in TABLE. */
#include "common.inc"

    .set entry, TABLE
    .irp import, IMPORTS
    .section .text.\import, "ax"
function \import
#ifdef __x86_64__
    jmp *entry
#else
    movz x16, entry >> 16, lsl 16
    movk x16, entry & 0xffff
    ldr x16, [x16]
    br x16
#endif
    .set entry, entry + WORD
    .endr
