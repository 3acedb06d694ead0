#include "../common.inc"

#define INEXACT 0x10

#define LOAD_x(register, offset) ldr register, [x16, offset]
#define STORE_x(register, offset) str register, [x16, offset]
/* A plain load would clear the upper lanes, and `ins` those beyond 128 bits. */
#ifdef __ARM_FEATURE_SVE
#define LOAD_d(register, offset) ldr x17, [x16, offset]; insr SCALABLE_##register.d, x17
#else
#define LOAD_d(register, offset) ldr x17, [x16, offset]; ins VECTOR_##register.d[0], x17
#endif
#define STORE_d STORE_x
#define LOAD_stack(slot, offset) ldr x17, [x16, offset]; str x17, [sp, slot]
#define STORE_stack(slot, offset) ldr x17, [sp, slot]; str x17, [x16, offset]

.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
VECTOR_d\number .req v\number
#ifdef __ARM_FEATURE_SVE
SCALABLE_d\number .req z\number
#endif
.endr

.macro address register, symbol
    movz \register, #:abs_g1:\symbol
    movk \register, #:abs_g0_nc:\symbol
.endm

    .text
function agent_call
    address x16, agent_run
    STORE_OWN
    mov x17, sp
    stp x17, x30, [x16, RUN_OWN_STACK]
#ifdef AGENT_FLUSHES
    mov x17, 1 << 24 /* subnormals count as zero */
    msr fpcr, x17
#else
    msr fpcr, xzr
#endif
    mov x17, INEXACT
    msr fpsr, x17
    ldr x16, [x16, RUN_GARBAGE]
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#ifdef __ARM_FEATURE_SVE
    /* They overlap, since the longest vectors would not fit side by side. */
    add x17, x16, MORE_GARBAGE + 8 * \number
    ldr z\number, [x17]
    .if \number < 16
    add x17, x16, MORE_GARBAGE + 29 * \number
    ldr p\number, [x17]
    .endif
#else
    ldr q\number, [x16, MORE_GARBAGE + 16 * \number]
#endif
    .endr
#ifdef __ARM_FEATURE_SVE
    /* FFR takes only a row of ones and then zeros. */
    ptrue p0.b
    brkb p0.b, p0/z, p1.b
    wrffr p0.b
    add x17, x16, MORE_GARBAGE
    ldr p0, [x17]
#endif
    LOAD_ALL
    cmp x8, x9
    address x17, agent_run
1:  ldr x30, [x17, RUN_STACK]
    mov sp, x30
    ldr x16, [x17, RUN_ROW]
    LOAD_ARGUMENTS
    ldr x16, [x16, ROW_ENTRY]
    blr x16
function agent_returned
    address x17, agent_run
    ldr x16, [x17, RUN_ROW]
    mov x30, sp
    str x30, [x16, ROW_RETURNED_STACK]
    STORE_RESULTS
    add x16, x16, ROW_BYTES
    str x16, [x17, RUN_ROW]
    ldr x30, [x17, RUN_END]
    cmp x16, x30
    b.ne 1b

    ldr x16, [x17, RUN_AFTER]
    STORE_SAVED
    mrs x30, fpcr
#ifdef __ARM_FEATURE_SVE
    rdvl x9, 1
#else
    mov x9, 0
#endif
    stp x30, x9, [x16]
    mov x16, x17
    LOAD_OWN
    ldp x17, x30, [x16, RUN_OWN_STACK]
    mov sp, x17
    ret

    .section .text.agent_landing, "ax"
    .balign 4
function agent_landing
    address x16, agent_run
    ldr x16, [x16, RUN_ROW]
    ldr x17, [x16, ROW_TAG]
    cbnz x17, 1f
    address x17, agent_tag
    str x17, [x16, ROW_TAG]
    mov x17, sp
    stp x17, x30, [x16, ROW_CONTINUED_STACK]
    STORE_PASSED
#ifdef REPEATS
    add x16, x16, ROW_BYTES
    address x8, agent_run
    ldr x17, [x8, RUN_END]
    cmp x16, x17
    b.eq 1f
    str x16, [x8, RUN_ROW]
    LOAD_ARGUMENTS
    b agent_again
#endif
1:  ret
    .size agent_landing, . - agent_landing

    .section .text.agent_forward, "ax"
    .balign 4
function agent_forward
    b agent_onward
