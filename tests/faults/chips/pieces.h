/* Each routine has one fault, which -DFIXED takes away. */
#ifdef FIXED
#define EITHER(wrong, right) right
#define RIGHT(...) __VA_ARGS__
#else
#define EITHER(wrong, right) wrong
#define RIGHT(...)
#endif

.macro routine name
    .section .text.\name, "ax"
    .balign 4
    .global \name
    .type \name, %function
\name:
.endm
