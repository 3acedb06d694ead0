/* AArch64 stencils. With one of the macros below defined, each still passes alone. */
.macro stencil name
    .section .text.\name, "ax"
    .balign 4
    .global \name
    .type \name, %function
\name:
.endm

.macro end name
    b result_int_int
    .size \name, . - \name
.endm

/* It may leave anything in the flags and in x7. */
stencil add_int_int
    adds w0, w0, w1
    mov x7, 0
end add_int_int

stencil bwor_int_int
    orr w0, w0, w1
end bwor_int_int

stencil bwxor_int_int
#if defined FLAG /* takes the overflow flag to be clear */
    csel w0, w0, w1, vc
#elif defined REGISTER /* tests a register that it never set */
    cmp x7, 0
    csel w0, w0, w1, ne
#elif defined OPERAND /* the same, at the cost of the operand that it passes on */
    cmp x7, 0
    csel w1, w1, wzr, ne
#elif defined LEAK /* the same, at the cost of the stack */
    cbnz x7, 1f
    sub sp, sp, 16
1:
#elif defined POSITION /* fails at one address in 16, to which only other stencils push it */
    adr x9, .
    and x9, x9, 63
    cmp x9, 40
    csel w0, w0, w1, ne
#endif
    eor w0, w0, w1
end bwxor_int_int
