#include "../common.inc"

#define FPC_CONTROL 0xf8000077 /* trap enables, rounding */
#define INEXACT 0x00080000

#define LOAD_int(register, offset) lg %register, offset(%r1)
#define STORE_int(register, offset) stg %register, offset(%r1)
#define LOAD_float(register, offset) ld %register, offset(%r1)
#define STORE_float(register, offset) std %register, offset(%r1)
#define LOAD_access(register, offset) lam %register, %register, offset(%r1)
#define STORE_access(register, offset) stam %register, %register, offset(%r1)
#define LOAD_stack(slot, offset) mvc slot(8, %r15), offset(%r1)
#define STORE_stack(slot, offset) mvc offset(8, %r1), slot(%r15)

    .text
    .balign 2
function agent_call
    larl %r1, agent_run
    STORE_OWN
    stg %r15, RUN_OWN_STACK(%r1)
    stg %r14, RUN_OWN_RETURN(%r1)
    llilf %r0, INEXACT
    sfpc %r0
    lg %r1, RUN_GARBAGE(%r1)
    LOAD_ALL
    cgr %r2, %r3
    larl %r14, agent_run
    lg %r1, RUN_ROW(%r14)
1:  lg %r15, RUN_STACK(%r14)
    LOAD_ARGUMENTS
    lg %r14, ROW_ENTRY(%r1)
    basr %r14, %r14
function agent_returned
    larl %r14, agent_run
    lg %r1, RUN_ROW(%r14)
    stg %r15, ROW_RETURNED_STACK(%r1)
    STORE_RESULTS
    la %r1, ROW_BYTES(%r1)
    stg %r1, RUN_ROW(%r14)
    cg %r1, RUN_END(%r14)
    jne 1b

    lg %r1, RUN_AFTER(%r14)
    STORE_SAVED
    efpc %r0
    nilf %r0, FPC_CONTROL
    st %r0, 0(%r1)
    lgr %r1, %r14
    LOAD_OWN
    lg %r15, RUN_OWN_STACK(%r1)
    lg %r14, RUN_OWN_RETURN(%r1)
    br %r14

/* It may lie too far from the run's record for a relative address. */
    .section .text.agent_landing, "ax"
    .balign 2
function agent_landing
    larl %r1, 1f
    llgf %r0, 4(%r1)
    llgf %r1, 0(%r1)
    lg %r1, RUN_ROW(%r1)
    cghsi ROW_TAG(%r1), 0
    bner %r14
    stg %r0, ROW_TAG(%r1)
    stg %r15, ROW_CONTINUED_STACK(%r1)
    stg %r14, ROW_CONTINUED_RETURN(%r1)
    STORE_PASSED
#ifdef REPEATS
    la %r1, ROW_BYTES(%r1)
    larl %r2, 1f
    llgf %r2, 0(%r2)
    cg %r1, RUN_END(%r2)
    ber %r14
    stg %r1, RUN_ROW(%r2)
    LOAD_ARGUMENTS
    jg agent_again
#endif
    br %r14
1:  .4byte agent_run, agent_tag
    .size agent_landing, . - agent_landing

    .section .text.agent_forward, "ax"
    .balign 2
function agent_forward
    jg agent_onward
