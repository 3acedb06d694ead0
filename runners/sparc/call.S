/* SPARC V9. What a callee must preserve is the caller's register window, and %g6 and %g7. */
#include "../common.inc"

#define FSR_CONTROL 0xcfc00000 /* rounding, trap enables, non-standard mode */
#define INEXACT 0x20

#define LOAD_int(register, offset) ldx [%g1 + offset], %register
#define STORE_int(register, offset) stx %register, [%g1 + offset]
#define LOAD_float(register, offset) ld [%g1 + offset], %register
#define STORE_float(register, offset) st %register, [%g1 + offset]
#define LOAD_stack(slot, offset) LOAD_int(g4, offset); stx %g4, [%sp + slot]
#define STORE_stack(slot, offset) ldx [%sp + slot], %g4; STORE_int(g4, offset)

    .register %g2, #scratch
    .register %g3, #scratch
    .register %g6, #ignore
    .register %g7, #ignore
    .text
    .balign 4
function agent_call
    save %sp, -176, %sp
    set agent_run, %g1
    STORE_OWN
    stx %sp, [%g1 + RUN_OWN_STACK]
    stx %i7, [%g1 + RUN_OWN_RETURN]
    mov INEXACT, %g4
    st %g4, [%g1 + RUN_SPARE]
    ld [%g1 + RUN_SPARE], %fsr
    stx %fp, [%g1 + RUN_SPARE]
    ldx [%g1 + RUN_GARBAGE], %g1
    .irp number, 32, 34, 36, 38, 40, 42, 44, 46, 48, 50, 52, 54, 56, 58, 60, 62
    ldd [%g1 + MORE_GARBAGE + 4 * \number], %f\number
    .endr
    LOAD_ALL
    wr %g2, 0, %y
    cmp %g2, %g3
    set agent_run, %g4
    ldx [%g4 + RUN_ROW], %g1
1:  ldx [%g4 + RUN_STACK], %sp
    LOAD_ARGUMENTS
    ldx [%g1 + ROW_ENTRY], %g1
    call %g1
     nop
function agent_returned
    set agent_run, %g4
    ldx [%g4 + RUN_ROW], %g1
    stx %sp, [%g1 + ROW_RETURNED_STACK]
    STORE_RESULTS
    add %g1, ROW_BYTES, %g1
    ldx [%g4 + RUN_END], %o7
    cmp %g1, %o7
    bne %xcc, 1b
     stx %g1, [%g4 + RUN_ROW]

    ldx [%g4 + RUN_OWN_STACK], %sp
    ldx [%g4 + RUN_AFTER], %g1
    STORE_SAVED
    /* %fp and %i7 must stay valid for window spills, so they hold no garbage. */
    ldx [%g4 + RUN_SPARE], %l0
    ldx [%g4 + RUN_OWN_RETURN], %l1
    st %fsr, [%g1]
    lduw [%g1], %l2
    sethi %hi(FSR_CONTROL), %l3
    and %l2, %l3, %l2
    stx %l2, [%g1]
    xor %l0, %fp, %l2
    stx %l2, [%g1 + 8]
    xor %l1, %i7, %l2
    stx %l2, [%g1 + 16]
    mov %l0, %fp
    mov %l1, %i7
    mov %g4, %g1
    LOAD_OWN
    ret
     restore

    .section .text.agent_landing, "ax"
    .balign 4
function agent_landing
    set agent_run, %g1
    ldx [%g1 + RUN_ROW], %g1
    ldx [%g1 + ROW_TAG], %g4
    brnz %g4, 1f
     nop
    set agent_tag, %g4
    stx %g4, [%g1 + ROW_TAG]
    stx %sp, [%g1 + ROW_CONTINUED_STACK]
    stx %o7, [%g1 + ROW_CONTINUED_RETURN]
    STORE_PASSED
#ifdef REPEATS
    add %g1, ROW_BYTES, %g1
    set agent_run, %g4
    ldx [%g4 + RUN_END], %g5
    cmp %g1, %g5
    be %xcc, 1f
     nop
    stx %g1, [%g4 + RUN_ROW]
    LOAD_ARGUMENTS
    ba agent_again
     nop
#endif
1:  retl
     nop
    .size agent_landing, . - agent_landing

    .section .text.agent_forward, "ax"
    .balign 4
function agent_forward
    ba agent_onward
     nop
