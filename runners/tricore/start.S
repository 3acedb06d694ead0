/* Start-up, traps and the checked call on TriCore 1.6. Builds with the built-in assembler and with
   GNU as. agent_contexts must be 64-byte aligned and lie in the first 4 MiB of its segment. */

#define PCXI 0xfe00
#define PSW  0xfe04
#define BTV  0xfe24
#define ISP  0xfe28
#define FCX  0xfe38
#define LCX  0xfe3c

/* Supervisor mode, global registers writable, call depth not counted, round to nearest. */
#define INITIAL_PSW 0x9ff
#define CONTEXTS 1024
/* What is left when the depletion trap stops a runaway recursion. Taking it needs one. */
#define SPARE_CONTEXTS 4

/* The frame, in bytes. */
#define ENTRY 0
#define STACK 4
#define TAG 12
#define CONTINUED_STACK 16
#define CONTINUED_RETURN 20
#define VOLATILE 24
#define SAVED 68
#define STATE 132

/* agent_scratch, in bytes. */
#define FRAME 0
#define FCX_BEFORE 4
#define CONTINUED_ROUNDING 8

#define ADDRESS(register, symbol) movh.a register, hi:symbol; lea register, [register]lo:symbol
#define LOAD(kind, register, offset) ld.kind register, [%a3]offset
#define STORE(kind, register, offset) st.kind [%a3]offset, register

#define EACH_VOLATILE(move) \
    move(w, %d2, VOLATILE+0);  move(w, %d3, VOLATILE+4);  move(w, %d4, VOLATILE+8); \
    move(w, %d5, VOLATILE+12); move(w, %d6, VOLATILE+16); move(w, %d7, VOLATILE+20); \
    move(a, %a2, VOLATILE+24); move(a, %a4, VOLATILE+28); move(a, %a5, VOLATILE+32); \
    move(a, %a6, VOLATILE+36); move(a, %a7, VOLATILE+40)

#define EACH_SAVED(move, at) \
    move(w, %d8, at+0);   move(w, %d9, at+4);   move(w, %d10, at+8);  move(w, %d11, at+12); \
    move(w, %d12, at+16); move(w, %d13, at+20); move(w, %d14, at+24); move(w, %d15, at+28); \
    move(a, %a12, at+32); move(a, %a13, at+36); move(a, %a14, at+40); move(a, %a15, at+44); \
    move(a, %a0, at+48);  move(a, %a1, at+52);  move(a, %a8, at+56);  move(a, %a9, at+60)

#define FUNCTION(name) .global name; .type name, @function; name:
#define TRAP(class) .balign 32; mov %d4, class; j .Ltrapped

    .text
    .balign 256
trap_table:
    TRAP(0); TRAP(1); TRAP(2); TRAP(3); TRAP(4); TRAP(5); TRAP(6); TRAP(7)

/* The hardware leaves the trap's number in d15 and its place in a11. QEMU records no address. */
.Ltrapped:
    mov %d5, %d15
    mov.d %d6, %a11
    mov %d7, 0
    ADDRESS(%a2, agent_trapped)
    j .Lset_up_and_call

FUNCTION(_start)
    ADDRESS(%a2, agent_main)

/* Sets the machine up from nothing and calls a2, leaving d4 to d7 alone. */
.Lset_up_and_call:
    mov %d0, INITIAL_PSW
    mtcr PSW, %d0
    mov %d0, 0
    mtcr PCXI, %d0
    ADDRESS(%a3, trap_table)
    mov.d %d0, %a3
    mtcr BTV, %d0
    ADDRESS(%a10, agent_stack_top)
    mov.d %d0, %a10
    mtcr ISP, %d0

    /* A link holds a context's segment in bits 19:16 and its address bits 21:6 below. */
    ADDRESS(%a3, agent_contexts)
    mov.d %d0, %a3
    sh %d1, %d0, -28
    sh %d1, %d1, 16
    extr.u %d0, %d0, 6, 16
    or %d0, %d0, %d1
    mtcr FCX, %d0
    addi %d1, %d0, CONTEXTS-1-SPARE_CONTEXTS
    mtcr LCX, %d1
    addi %d1, %d0, CONTEXTS-1
.Llink:
    add %d0, %d0, 1
    st.w [%a3]0, %d0
    lea %a3, [%a3]64
    jne %d0, %d1, .Llink
    mov %d0, 0
    st.w [%a3]0, %d0
    isync
    calli %a2
    .size _start, .-_start

FUNCTION(agent_reset)
    mov %d0, INITIAL_PSW
    mtcr PSW, %d0
    isync
    ret
    .size agent_reset, .-agent_reset

/* The frame's address is an integer, so it comes in d4. `ret` gives the caller its stack and upper
   context back, so neither is saved here. */
FUNCTION(agent_call)
    mov.a %a4, %d4
    ADDRESS(%a3, agent_scratch)
    st.a [%a3]FRAME, %a4
    mfcr %d0, FCX
    st.w [%a3]FCX_BEFORE, %d0
    mov %d0, 0
    st.w [%a3]CONTINUED_ROUNDING, %d0
    ADDRESS(%a3, agent_sentinels)
    EACH_SAVED(LOAD, 0)
    mov.aa %a3, %a4
    EACH_VOLATILE(LOAD)
    ld.a %a10, [%a3]STACK
    ld.a %a3, [%a3]ENTRY
    calli %a3

    ADDRESS(%a3, agent_scratch)
    ld.w %d0, [%a3]CONTINUED_ROUNDING
    ld.w %d1, [%a3]FCX_BEFORE
    ld.a %a3, [%a3]FRAME
    st.a [%a3]STACK, %a10
    EACH_VOLATILE(STORE)
    EACH_SAVED(STORE, SAVED)
    /* Both state words are zero after a well-behaved call: the rounding mode, and how FCX moved. */
    mfcr %d2, PSW
    extr.u %d2, %d2, 24, 2
    or %d0, %d0, %d2
    st.w [%a3]STATE, %d0
    mfcr %d0, FCX
    xor %d0, %d0, %d1
    st.w [%a3]STATE+4, %d0
    /* With a context leaked, `ret` would come back here. Starting afresh keeps the evidence. */
    jne %d0, 0, .Ltrapped
    ret
    .size agent_call, .-agent_call

/* The landing's tag arrives in d0. The rounding mode is read here, as QEMU 7.2's `ret` restores it. */
FUNCTION(agent_continued)
    ADDRESS(%a3, agent_scratch)
    mfcr %d1, PSW
    extr.u %d1, %d1, 24, 2
    st.w [%a3]CONTINUED_ROUNDING, %d1
    ld.a %a3, [%a3]FRAME
    ld.w %d1, [%a3]TAG
    jne %d1, 0, .Lalready_continued
    st.w [%a3]TAG, %d0
    st.a [%a3]CONTINUED_STACK, %a10
    st.a [%a3]CONTINUED_RETURN, %a11
.Lalready_continued:
    ret
    .size agent_continued, .-agent_continued

    .section .text.agent_landing, "ax", @progbits
    .balign 2
FUNCTION(agent_landing)
    movh %d0, hi:agent_landing_tag
    addi %d0, %d0, lo:agent_landing_tag
    j agent_landing_next
    .size agent_landing, .-agent_landing
