/* MIPS o32. The assembler fills the delay slots. */
#include "../common.inc"

#define FCSR_CONTROL 0x01000f83 /* flush to zero, trap enables, rounding */
#define INEXACT 4

.macro transfer instruction, register, offset
    \instruction $\register, \offset($t0)
.endm

#define LOAD_int(register, offset) transfer lw, register, offset
#define STORE_int(register, offset) transfer sw, register, offset
#define LOAD_float(register, offset) transfer ldc1, register, offset
#define STORE_float(register, offset) transfer sdc1, register, offset
#define LOAD_stack(slot, offset) lw $t1, offset($t0); sw $t1, slot($sp)
#define STORE_stack(slot, offset) lw $t1, slot($sp); sw $t1, offset($t0)

    .text
function agent_call
    la $t0, agent_run
    STORE_OWN
    sw $sp, RUN_OWN_STACK($t0)
    sw $ra, RUN_OWN_RETURN($t0)
    li $t1, INEXACT
    ctc1 $t1, $31
    lw $t0, RUN_GARBAGE($t0)
    LOAD_ALL
    mthi $t2
    mtlo $t3
    la $t1, agent_run
    lw $t0, RUN_ROW($t1)
1:  lw $sp, RUN_STACK($t1)
    LOAD_ARGUMENTS
    lw $t9, ROW_ENTRY($t0)
    jalr $t9
function agent_returned
    la $t1, agent_run
    lw $t0, RUN_ROW($t1)
    sw $sp, ROW_RETURNED_STACK($t0)
    STORE_RESULTS
    addiu $t0, $t0, ROW_BYTES
    sw $t0, RUN_ROW($t1)
    lw $t9, RUN_END($t1)
    bne $t0, $t9, 1b

    lw $t0, RUN_AFTER($t1)
    STORE_SAVED
    cfc1 $t9, $31
    and $t9, $t9, FCSR_CONTROL
    sw $t9, 0($t0)
    move $t0, $t1
    LOAD_OWN
    lw $sp, RUN_OWN_STACK($t0)
    lw $ra, RUN_OWN_RETURN($t0)
    jr $ra

    .section .text.agent_landing, "ax"
    .balign 4
function agent_landing
    lw $t0, agent_run + RUN_ROW
    lw $t1, ROW_TAG($t0)
    bnez $t1, 1f
    la $t1, agent_tag
    sw $t1, ROW_TAG($t0)
    sw $sp, ROW_CONTINUED_STACK($t0)
    sw $ra, ROW_CONTINUED_RETURN($t0)
    STORE_PASSED
#ifdef REPEATS
    addiu $t0, $t0, ROW_BYTES
    lw $t1, agent_run + RUN_END
    beq $t0, $t1, 1f
    sw $t0, agent_run + RUN_ROW
    LOAD_ARGUMENTS
    lw $t9, ROW_ENTRY($t0)
    j agent_again
#endif
1:  jr $ra
    .size agent_landing, . - agent_landing

    .section .text.agent_forward, "ax"
    .balign 4
function agent_forward
    j agent_onward
