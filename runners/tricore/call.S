/* `ret` gives the caller its stack and upper context back. */
#include "common.inc"

#define ILLEGAL_INSTRUCTION 0xffffff3d
/* The run's record has no stack pointer or return address to keep, and keeps these instead. */
#define FCX_BEFORE RUN_OWN_RETURN
#define CONTINUED_ROUNDING RUN_SPARE

#define LOAD_data(register, offset) ld.w %register, [%a3]offset
#define STORE_data(register, offset) st.w [%a3]offset, %register
#define LOAD_address(register, offset) ld.a %register, [%a3]offset
#define STORE_address(register, offset) st.a [%a3]offset, %register
#define LOAD_stack(slot, offset) LOAD_data(d0, offset); st.w [%a10]slot, %d0
#define STORE_stack(slot, offset) ld.w %d0, [%a10]slot; STORE_data(d0, offset)

    .text
FUNCTION(agent_call)
    ADDRESS(%a3, agent_run)
    mfcr %d0, FCX
    STORE_data(d0, FCX_BEFORE)
    mov %d0, 0
    STORE_data(d0, CONTINUED_ROUNDING)
    mov %d0, INITIAL_PSW
    mtcr PSW, %d0
    isync
    LOAD_address(a3, RUN_GARBAGE)
    LOAD_ALL
    ADDRESS(%a3, agent_run)
.Lnext:
    LOAD_address(a10, RUN_STACK)
    LOAD_address(a3, RUN_ROW)
    LOAD_ARGUMENTS
    LOAD_address(a3, ROW_ENTRY)
    calli %a3
FUNCTION(agent_returned)
    ADDRESS(%a3, agent_run)
    LOAD_data(d1, RUN_ROW)
    mov.a %a3, %d1
    STORE_address(a10, ROW_RETURNED_STACK)
    STORE_RESULTS
    ADDRESS(%a3, agent_run)
    addi %d1, %d1, ROW_BYTES
    STORE_data(d1, RUN_ROW)
    LOAD_data(d0, RUN_END)
    jne %d0, %d1, .Lnext

    LOAD_data(d0, CONTINUED_ROUNDING)
    LOAD_data(d1, FCX_BEFORE)
    LOAD_address(a3, RUN_AFTER)
    STORE_SAVED
    /* Both state words are zero after well-behaved calls: the rounding mode, and how FCX moved. */
    mfcr %d2, PSW
    extr.u %d2, %d2, 24, 2
    or %d0, %d0, %d2
    STORE_data(d0, 0)
    mfcr %d0, FCX
    xor %d0, %d0, %d1
    STORE_data(d0, 4)
    jne %d0, 0, .Lleaked
    ret
/* With a context leaked, `ret` would come back here. A trap starts afresh, and keeps the evidence. */
.Lleaked:
    .word ILLEGAL_INSTRUCTION

/* The rounding mode is read here, as QEMU 7.2's `ret` restores it. */
    .section .text.agent_landing, "ax", @progbits
    .balign 2
FUNCTION(agent_landing)
    ADDRESS(%a3, agent_run)
    mfcr %d0, PSW
    extr.u %d0, %d0, 24, 2
    jeq %d0, 0, .Lrounds_to_nearest
    STORE_data(d0, CONTINUED_ROUNDING)
.Lrounds_to_nearest:
    LOAD_address(a3, RUN_ROW)
    LOAD_data(d0, ROW_TAG)
    jne %d0, 0, .Lreturn
    movh %d0, hi:agent_tag
    addi %d0, %d0, lo:agent_tag
    STORE_data(d0, ROW_TAG)
    STORE_address(a10, ROW_CONTINUED_STACK)
    STORE_address(a11, ROW_CONTINUED_RETURN)
    STORE_PASSED
#ifdef REPEATS
    ADDRESS(%a3, agent_run)
    LOAD_data(d0, RUN_ROW)
    LOAD_data(d1, RUN_END)
    addi %d0, %d0, ROW_BYTES
    jeq %d0, %d1, .Lreturn
    STORE_data(d0, RUN_ROW)
    mov.a %a3, %d0
    LOAD_ARGUMENTS
    j agent_again
#endif
.Lreturn:
    ret
    .size agent_landing, .-agent_landing

    .section .text.agent_forward, "ax", @progbits
    .balign 2
FUNCTION(agent_forward)
    j agent_onward
