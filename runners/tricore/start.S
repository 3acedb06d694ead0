/* Start-up and traps on TriCore 1.6. agent_contexts must be 64-byte aligned and lie in the first
   4 MiB of its segment. */
#include "common.inc"

#define CONTEXTS 1024
/* What is left when the depletion trap stops a runaway recursion. Taking it needs one. */
#define SPARE_CONTEXTS 4

#define TRAP(class) .balign 32; mov %d4, class; j .Ltrapped

    .text
    .balign 256
trap_table:
    TRAP(0); TRAP(1); TRAP(2); TRAP(3); TRAP(4); TRAP(5); TRAP(6); TRAP(7)

/* The hardware leaves the trap's number in d15 and its place in a11. QEMU records no address. */
.Ltrapped:
    mov %d5, %d15
    mov.d %d6, %a11
    mov %d7, 0
    ADDRESS(%a2, agent_trapped)
    j .Lset_up_and_call

FUNCTION(_start)
    ADDRESS(%a2, agent_main)

/* Sets the machine up from nothing and calls a2, leaving d4 to d7 alone. */
.Lset_up_and_call:
    mov %d0, INITIAL_PSW
    mtcr PSW, %d0
    mov %d0, 0
    mtcr PCXI, %d0
    ADDRESS(%a3, trap_table)
    mov.d %d0, %a3
    mtcr BTV, %d0
    ADDRESS(%a10, agent_stack_top)
    mov.d %d0, %a10
    mtcr ISP, %d0

    /* A link holds a context's segment in bits 19:16 and its address bits 21:6 below. */
    ADDRESS(%a3, agent_contexts)
    mov.d %d0, %a3
    sh %d1, %d0, -28
    sh %d1, %d1, 16
    extr.u %d0, %d0, 6, 16
    or %d0, %d0, %d1
    mtcr FCX, %d0
    addi %d1, %d0, CONTEXTS-1-SPARE_CONTEXTS
    mtcr LCX, %d1
    addi %d1, %d0, CONTEXTS-1
.Llink:
    add %d0, %d0, 1
    st.w [%a3]0, %d0
    lea %a3, [%a3]64
    jne %d0, %d1, .Llink
    mov %d0, 0
    st.w [%a3]0, %d0
    isync
    calli %a2
    .size _start, .-_start
