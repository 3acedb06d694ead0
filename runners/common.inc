/* Shared by the assembly files. docs/adding-a-target.md describes what each must define. */

#define WORD __SIZEOF_POINTER__
#if WORD == 8
#define POINTER .8byte
#else
#define POINTER .4byte
#endif

#define SIGNAL_STACK_BYTES 0x10000
/* SA_SIGINFO, SA_ONSTACK and SA_NODEFER on most ports. The handler seldom returns. */
#define SIGNAL_FLAGS 0x48000004
#define SA_RESTORER 0x04000000

.macro function name
    .globl \name
    .type \name, %function
\name:
.endm

.macro constant name
    .section .rodata
    .balign 8
    .globl \name
\name:
.endm

/* struct sigaction and stack_t as most ports lay them out. */
.macro signal_structures flags, restorer=0
constant agent_sigaction
    POINTER agent_on_signal, \flags, \restorer, 0, 0
constant agent_sigaltstack
    POINTER agent_signal_stack, 0, SIGNAL_STACK_BYTES
.endm
