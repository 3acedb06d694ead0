/* RV32 with the ilp32f ABI, and RV64 with lp64d: a float register, if any, is one word in both. */
#include "../common.inc"

#if WORD == 8
#define LOAD ld
#define STORE sd
#define LOAD_FLOAT fld
#define STORE_FLOAT fsd
#else
#define LOAD lw
#define STORE sw
#define LOAD_FLOAT flw
#define STORE_FLOAT fsw
#endif
#define INEXACT 1
#define VALID_VTYPES 0xdb /* any policy and element width, and groups of 1 to 8 registers */

#define LOAD_int(register, offset) LOAD register, offset(t0)
#define STORE_int(register, offset) STORE register, offset(t0)
#ifdef __riscv_flen
#define LOAD_float(register, offset) LOAD_FLOAT register, offset(t0)
#define STORE_float(register, offset) STORE_FLOAT register, offset(t0)
#else
#define LOAD_float(register, offset)
#endif
#define LOAD_stack(slot, offset) LOAD t1, offset(t0); STORE t1, slot(sp)
#define STORE_stack(slot, offset) LOAD t1, slot(sp); STORE t1, offset(t0)

.macro address register, symbol
    lui \register, %hi(\symbol)
    addi \register, \register, %lo(\symbol)
.endm

    .option norelax
    .text
function agent_call
    address t0, agent_run
    STORE_OWN
    STORE sp, RUN_OWN_STACK(t0)
    STORE ra, RUN_OWN_RETURN(t0)
#ifdef __riscv_flen
    li t1, INEXACT
    fscsr t1
#endif
    LOAD t0, RUN_GARBAGE(t0)
#ifdef __riscv_vector
    /* They overlap, since the longest vectors would not fit side by side. */
    vsetivli zero, 0, e8, m1, ta, ma
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    addi t1, t0, MORE_GARBAGE + 8 * \number
    vl1re64.v v\number, (t1)
    .endr
    lbu t1, MORE_GARBAGE + 1(t0)
    csrw vxrm, t1
    srli t1, t1, 2
    csrw vxsat, t1
    lbu t1, MORE_GARBAGE + 5(t0)
    andi t1, t1, VALID_VTYPES
    lbu t2, MORE_GARBAGE + 9(t0)
    andi t2, t2, 15
    vsetvl zero, t2, t1
#endif
    LOAD_ALL
    address t1, agent_run
    LOAD t0, RUN_ROW(t1)
1:  LOAD sp, RUN_STACK(t1)
    LOAD_ARGUMENTS
    LOAD t1, ROW_ENTRY(t0)
    jalr t1
function agent_returned
    address t1, agent_run
    LOAD t0, RUN_ROW(t1)
    STORE sp, ROW_RETURNED_STACK(t0)
    STORE_RESULTS
    addi t0, t0, ROW_BYTES
    STORE t0, RUN_ROW(t1)
    LOAD ra, RUN_END(t1)
    bne t0, ra, 1b

    LOAD t0, RUN_AFTER(t1)
    STORE_SAVED
#ifdef __riscv_flen
    frrm ra
#else
    li ra, 0
#endif
    STORE ra, 0(t0)
#ifdef __riscv_vector
    csrrw t2, vstart, zero
    csrr t3, vlenb
#else
    li t2, 0
    li t3, 0
#endif
    STORE t2, WORD(t0)
    STORE t3, 2 * WORD(t0)
    mv t0, t1
    LOAD_OWN
    LOAD sp, RUN_OWN_STACK(t0)
    LOAD ra, RUN_OWN_RETURN(t0)
    ret

    .section .text.agent_landing, "ax"
    .balign 2
function agent_landing
    address t0, agent_run
    LOAD t0, RUN_ROW(t0)
    LOAD t1, ROW_TAG(t0)
    bnez t1, 1f
    address t1, agent_tag
    STORE t1, ROW_TAG(t0)
    STORE sp, ROW_CONTINUED_STACK(t0)
    STORE ra, ROW_CONTINUED_RETURN(t0)
    STORE_PASSED
#ifdef REPEATS
    addi t0, t0, ROW_BYTES
    address t1, agent_run
    LOAD t2, RUN_END(t1)
    beq t0, t2, 1f
    STORE t0, RUN_ROW(t1)
    LOAD_ARGUMENTS
    j agent_again
#endif
1:  ret
    .size agent_landing, . - agent_landing

    .section .text.agent_forward, "ax"
    .balign 2
function agent_forward
    j agent_onward
