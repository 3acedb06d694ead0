/* Both modes. The loop has one register of its own, BASE. */
#include "../common.inc"

#if WORD == 8
#define BASE %r10
#define SP %rsp
#define AX %rax
#define VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define SPARE_VECTOR %xmm15
#define MOVE_WORD movq
#else
#define BASE %ecx
#define SP %esp
#define AX %eax
#define VECTORS 0, 1, 2, 3, 4, 5, 6, 7
#define SPARE_VECTOR %xmm7
#define MOVE_WORD movd
#endif

#ifdef AGENT_FLUSHES
#define MXCSR_DEFAULT 0x9fe0 /* as below, and subnormals count as zero */
#else
#define MXCSR_DEFAULT 0x1fa0 /* exceptions masked; inexact */
#endif
#define MXCSR_CONTROL 0xffc0
#define X87_STACK 0x7d00 /* its top, and whether fxam found that empty */
#define DIRECTION_FLAG 0x400

#define LOAD_int(register, offset) mov offset(BASE), %register
#define STORE_int(register, offset) mov %register, offset(BASE)
/* Unlike its VEX form, this leaves all upper lanes as they are. */
#define LOAD_xmm(register, offset) movlps offset(BASE), %register
#define STORE_xmm(register, offset) movlps %register, offset(BASE)
/* A float result is popped, and rounded, as a caller would. */
#define LOAD_x87(register, offset)
#define STORE_x87(register, offset) POP_##register offset(BASE)
/* So a continuation must leave one, where its stencil might have returned one instead. */
#define MAKE_x87(register, offset) fldz
#define MAKE_int(register, offset)
#define MAKE_xmm(register, offset)
#define POP_st0 fstps
#define POP_st0_double fstpl
/* This passes through the slot that the return address is about to take. */
#define LOAD_stack(slot, offset) push offset(BASE); pop slot(SP)
#define STORE_stack(slot, offset) MOVE_WORD slot(SP), SPARE_VECTOR; MOVE_WORD SPARE_VECTOR, offset(BASE)

    .text
function agent_call
    mov $(agent_run), BASE
    STORE_OWN
    mov SP, RUN_OWN_STACK(BASE)
    fninit
    movl $(MXCSR_DEFAULT), RUN_SPARE(BASE)
    ldmxcsr RUN_SPARE(BASE)
    mov RUN_GARBAGE(BASE), BASE
    .irp number, VECTORS
#ifdef __AVX__
    vmovups MORE_GARBAGE + 32 * \number(BASE), %ymm\number
#else
    movups MORE_GARBAGE + 16 * \number(BASE), %xmm\number
#endif
    .endr
    LOAD_ALL
    cmp %eax, %edx
    mov agent_run + RUN_ROW, BASE
1:  mov agent_run + RUN_STACK, SP
    LOAD_ARGUMENTS
    call *ROW_ENTRY(BASE)
function agent_returned
    mov agent_run + RUN_ROW, BASE
    mov SP, ROW_RETURNED_STACK(BASE)
    STORE_RESULTS
    add $(ROW_BYTES), BASE
    mov BASE, agent_run + RUN_ROW
    cmp agent_run + RUN_END, BASE
    jne 1b

    mov agent_run + RUN_OWN_STACK, SP
    mov agent_run + RUN_AFTER, BASE
    STORE_SAVED
    stmxcsr (BASE)
    andl $(MXCSR_CONTROL), (BASE)
    movl $0, 4(BASE)
    fnstcw 4(BASE)
    fxam
    fnstsw %ax
    and $(X87_STACK), %eax
    mov %eax, 8(BASE)
    pushf
    pop AX
    and $(DIRECTION_FLAG), %eax
    mov %eax, 12(BASE)
    cld
    mov $(agent_run), BASE
    LOAD_OWN
    ret

    .section .text.agent_landing, "ax"
function agent_landing
    mov agent_run + RUN_ROW, BASE
    cmpl $0, ROW_TAG(BASE)
    jne 1f
    movl $(agent_tag), ROW_TAG(BASE)
    mov SP, ROW_CONTINUED_STACK(BASE)
    STORE_stack(0, ROW_CONTINUED_RETURN)
    STORE_PASSED
#ifdef REPEATS
    add $(ROW_BYTES), BASE
    cmp agent_run + RUN_END, BASE
    je 1f
    mov BASE, agent_run + RUN_ROW
    LOAD_ARGUMENTS
    jmp agent_again
#endif
1:  MAKE_RESULTS
    ret
    .size agent_landing, . - agent_landing

    .section .text.agent_forward, "ax"
function agent_forward
    jmp agent_onward
