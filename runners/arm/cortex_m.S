/* Bare-metal start-up. Threads run on the process stack, so that a fault can be taken whatever
 * the code under test did to sp. */
#define CFSR 0xe000ed28
#define MMFAR (0xe000ed34 - CFSR)
#define BFAR (0xe000ed38 - CFSR)
#define CFSR_STACKING_ERRORS 0x101010
#define CFSR_BFAR_VALID 0x8000
#define CCR 0xe000ed14
#define CCR_TRAPS_MISALIGNED 8
#define CPACR 0xe000ed88
#define FPCCR 0xe000ef34
#define MPU_CTRL 0xe000ed94
#define MPU_RNR 4
#define MPU_RBAR 8
#define MPU_RASR_RLAR 12
#define MPU_ON_WITH_DEFAULT_MAP 5
#define THREAD_ON_PROCESS_STACK 0xfffffffd
#define THUMB_STATE 0x01000000
#define CACHED_BYTES 0x280000

/* The vector table comes first: the agent is linked at the board's reset address. */
    .text
    .balign 4
    .word agent_signal_stack + 0x100, _start
    .rept 14
    .word on_exception
    .endr

#include "state.inc"

    .text
function _start
#ifdef __ARM_FP
    ldr r0, =CPACR
    mov r1, #0xf00000
    str r1, [r0]
    ldr r0, =FPCCR /* no float state in exception frames */
    movs r1, #0
    str r1, [r0]
#endif
#ifdef __ARM_ARCH_6M__
    ldr r0, =CCR
    ldr r1, [r0]
    orr r1, r1, #CCR_TRAPS_MISALIGNED
    str r1, [r0]
#endif
    ldr r0, =agent_stack_top
    msr psp, r0
    movs r0, #2
    msr control, r0
    isb
    bl agent_main

/* The cause is the lowest bit of CFSR that is set, or 32; the detail is the exception number. */
function on_exception
    ldr ip, =CFSR
    ldr r4, [ip]
    ldr r3, [ip, #MMFAR]
    tst r4, #CFSR_BFAR_VALID
    it ne
    ldrne r3, [ip, #BFAR]
    str r4, [ip]
    rbit r0, r4
    clz r0, r0
    mrs r1, ipsr
    mrs r5, psp
    ldr r6, =CFSR_STACKING_ERRORS
    ands r6, r4
    ite eq
    ldreq r2, [r5, #24]
    movne r2, #0
    /* Return into agent_trapped through a made-up exception frame on a fresh stack. */
    ldr r8, =agent_stack_top - 32
    ldr r6, =agent_trapped
    bic r6, r6, #1
    mov r7, #THUMB_STATE
    stm r8, {r0-r7}
    msr psp, r8
    ldr lr, =THREAD_ON_PROCESS_STACK
    bx lr

/* Takes the next free MPU region. The size is a power of two and the address a multiple of it. */
function agent_guard
    /* QEMU caches the addresses of 256 pages of 1 KiB, far less than a script takes. It doubles
     * that whenever it has to empty a full cache, as it does for each new region. */
    ldr r2, =agent_ram
    add r3, r2, #CACHED_BYTES
1:  ldr ip, [r2]
    add r2, r2, #1024
    cmp r2, r3
    bne 1b
    ldr r2, =MPU_CTRL
#if __ARM_ARCH >= 8
    /* Armv8-M has no "no access" for privileged code, but faults where two regions overlap. */
    add r1, r1, r0
    subs r1, #31
    .rept 2
#else
    rbit r1, r1
    clz r1, r1
    lsls r1, #1
    subs r1, #1
    .rept 1
#endif
    str r0, [r2, #MPU_RBAR]
    str r1, [r2, #MPU_RASR_RLAR]
    ldr r3, [r2, #MPU_RNR]
    adds r3, #1
    str r3, [r2, #MPU_RNR]
    .endr
    movs r3, #MPU_ON_WITH_DEFAULT_MAP
    str r3, [r2]
    dsb
    isb
    bx lr
    .ltorg
