#include "state.inc"

#define FPSCR_CONTROL 0x07ff9f00
#define VPR_MASKS 0x00ff0000 /* the predicate below them is scratch */
#ifdef __ARM_FEATURE_MVE
#define FPSCR_DEFAULT 0x00040010 /* no tail predication; inexact */
#else
#define FPSCR_DEFAULT 0x00000010 /* inexact */
#endif

.macro transfer instruction, register, base, offset
    \instruction \register, [\base, #\offset]
.endm

/* Under QEMU, a load from the literal pool is the slower. */
.macro address register, symbol
#if __ARM_ARCH_ISA_THUMB == 2
    movw \register, #:lower16:\symbol
    movt \register, #:upper16:\symbol
#else
    ldr \register, =\symbol
#endif
.endm

#define LOAD_r(register, offset) transfer ldr, register, ip, offset
#define STORE_r(register, offset) transfer str, register, ip, offset
#ifdef __ARM_FP
#define LOAD_float(register, offset) transfer vldr, register, ip, offset
#define STORE_float(register, offset) transfer vstr, register, ip, offset
#else
#define LOAD_float(register, offset)
#endif
#define LOAD_stack(slot, offset) LOAD_r(lr, offset); transfer str, lr, sp, slot
#define STORE_stack(slot, offset) transfer ldr, r0, sp, slot; STORE_r(r0, offset)

    .text
function agent_call
    ldr ip, =agent_run
    STORE_OWN
    mov r0, sp
    str r0, [ip, #RUN_OWN_STACK]
    str lr, [ip, #RUN_OWN_RETURN]
#ifdef __ARM_FP
    ldr r0, =FPSCR_DEFAULT
    vmsr fpscr, r0
#endif
    ldr ip, [ip, #RUN_GARBAGE]
    add r0, ip, #MORE_GARBAGE
#if defined __ARM_NEON
    vldm r0, {d16-d31}
#elif defined __ARM_FEATURE_MVE
    ldrh r0, [r0]
    vmsr vpr, r0
#endif
    LOAD_ALL
    cmp r2, r3
    ldr lr, =agent_run
    ldr ip, [lr, #RUN_ROW]
1:  ldr lr, [lr, #RUN_STACK]
    mov sp, lr
    LOAD_ARGUMENTS
    ldr ip, [ip, #ROW_ENTRY]
    blx ip
function agent_returned
    address lr, agent_run
    ldr ip, [lr, #RUN_ROW]
    str sp, [ip, #ROW_RETURNED_STACK]
    STORE_RESULTS
    add ip, ip, #ROW_BYTES
    str ip, [lr, #RUN_ROW]
    ldr r3, [lr, #RUN_END]
    cmp ip, r3
    bne 1b

    ldr ip, [lr, #RUN_AFTER]
    STORE_SAVED
#ifdef __ARM_FP
    vmrs r0, fpscr
    ldr r1, =FPSCR_CONTROL
    and r0, r0, r1
#else
    movs r0, #0
#endif
#ifdef __ARM_FEATURE_MVE
    vmrs r1, vpr
    and r1, r1, #VPR_MASKS
#else
    movs r1, #0
#endif
    stm ip, {r0, r1}
    mov ip, lr
    LOAD_OWN
    ldr r0, [ip, #RUN_OWN_STACK]
    mov sp, r0
    ldr lr, [ip, #RUN_OWN_RETURN]
    bx lr
    .ltorg

    .section .text.agent_landing, "ax"
    .balign 4
function agent_landing
#ifdef __ARM_ARCH_6M__
/* It lies among the code under test, so it keeps to that chip. Only r0 to r7 can address memory, and
 * no jump reaches far enough to forward. */
function agent_forward
    .arch armv6-m
#undef STORE_r
#define STORE_r(register, offset) ldr r5, =offset; str register, [r4, r5]
    mov ip, r4
    ldr r4, =agent_run
    str r5, [r4, #RUN_SPARE]
    ldr r4, [r4, #RUN_ROW]
    ldr r5, [r4, #ROW_TAG]
    cmp r5, #0
    bne 1f
    ldr r5, =agent_tag
    str r5, [r4, #ROW_TAG]
    mov r5, sp
    str r5, [r4, #ROW_CONTINUED_STACK]
    mov r5, lr
    str r5, [r4, #ROW_CONTINUED_RETURN]
    STORE_PASSED
1:  ldr r4, =agent_run
    ldr r5, [r4, #RUN_SPARE]
    mov r4, ip
    bx lr
    .ltorg
    .size agent_forward, . - agent_forward
#else
/* Only ip is free, so r0 is parked while the tag passes through it. */
    address ip, agent_run
    ldr ip, [ip, #RUN_ROW]
    str r0, [ip, #ROW_ENTRY]
    ldr r0, [ip, #ROW_TAG]
    cmp r0, #0
    bne 1f
    address r0, agent_tag
    str r0, [ip, #ROW_TAG]
    str sp, [ip, #ROW_CONTINUED_STACK]
    str lr, [ip, #ROW_CONTINUED_RETURN]
    ldr r0, [ip, #ROW_ENTRY]
    STORE_PASSED
#ifdef REPEATS
    add ip, ip, #ROW_BYTES
    address r0, agent_run
    ldr r1, [r0, #RUN_END]
    cmp ip, r1
    beq 1f
    str ip, [r0, #RUN_ROW]
    LOAD_ARGUMENTS
    b agent_again
#endif
1:  bx lr
#endif
    .ltorg
    .size agent_landing, . - agent_landing

#ifndef __ARM_ARCH_6M__
    .section .text.agent_forward, "ax"
    .balign 4
function agent_forward
    b agent_onward
#endif
