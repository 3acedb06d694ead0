/* The checked call of every 32-bit Arm target, in the state that the target compiles for. */
#include "../common.inc"

#define SAVED (VOLATILE + 80)
#define STATE (SAVED + 96)
#define FPSCR_CONTROL 0x07f79f00
#ifdef __ARM_FEATURE_MVE
#define FPSCR_DEFAULT 0x00040010 /* no tail predication; inexact */
#else
#define FPSCR_DEFAULT 0x00000010 /* inexact */
#endif

    .syntax unified
#ifdef __thumb__
    .thumb
#else
    .arm
#endif

    .text
function agent_reset
    ldr r0, =FPSCR_DEFAULT
    vmsr fpscr, r0
#ifdef __ARM_NEON
    .irp register, q8, q9, q10, q11, q12, q13, q14, q15
    vmov.i8 \register, #GARBAGE & 0xff
    .endr
#endif
    bx lr

function agent_call
    push {r4-r11, ip, lr}
    vpush {d8-d15}
    ldr r1, =agent_scratch
    mov r2, sp
    stm r1, {r0, r2}
    ldr r1, =agent_sentinels
    ldm r1!, {r4-r11}
    vldm r1, {d8-d15}
    ldr ip, [r0, #ENTRY]
    ldr r1, [r0, #STACK]
    mov sp, r1
    add lr, r0, #VOLATILE
    ldm lr!, {r0-r3}
    vldm lr, {d0-d7}
    blx ip
    ldr lr, =agent_scratch
    ldr ip, [lr]
    add ip, ip, #VOLATILE
    stm ip!, {r0-r3}
    vstm ip!, {d0-d7}
    stm ip!, {r4-r11}
    vstm ip!, {d8-d15}
    ldm lr, {r0, r2}
    mov r1, sp
    str r1, [r0, #STACK]
    mov sp, r2
    vmrs r1, fpscr
    ldr r2, =FPSCR_CONTROL
    and r1, r1, r2
    str r1, [r0, #STATE]
    vpop {d8-d15}
    pop {r4-r11, ip, pc}

/* ip is the only free register, so two more are parked in the cell that the tag points at. */
function agent_continued
    stm ip, {r0, r1}
    ldr r0, =agent_scratch
    ldr r0, [r0]
    ldr r1, [r0, #TAG]
    cmp r1, #0
    bne 1f
    mov r1, sp
    str ip, [r0, #TAG]
    str r1, [r0, #CONTINUED_SP]
    str lr, [r0, #CONTINUED_RA]
1:  ldm ip, {r0, r1}
    bx lr
    .ltorg

    .section .text.agent_landing, "ax"
    .balign 4
function agent_landing
    ldr ip, 1f
    ldr pc, 2f
    .balign 4
1:  .word agent_landing_tag
2:  .word agent_landing_next
    .size agent_landing, . - agent_landing
