/* Each function relies on something that its ABI or its chip does not promise, unless it is FIXED. */
#ifdef FIXED
#define WRONG(...)
#define RIGHT(...) __VA_ARGS__
#else
#define WRONG(...) __VA_ARGS__
#define RIGHT(...)
#endif
#define FUNCTION(name) .section .text.name, "ax"; .balign 4; .globl name; .type name, %function; name:

#if defined __aarch64__
FUNCTION(upper_lane)
    WRONG(mov w2, v3.s[2]; add w0, w0, w2)
    add w0, w0, w1; ret
FUNCTION(spare_lane)
    WRONG(mov w2, v12.s[3]; add w0, w0, w2)
    add w0, w0, w1; ret
FUNCTION(float_lane)
    WRONG(faddp s0, v0.2s)
    ret
FUNCTION(carry_flag)
    RIGHT(cmn w0, wzr)
    adc w0, w0, w1; ret
FUNCTION(narrow)
    RIGHT(and w0, w0, 0xff)
    ret
FUNCTION(upper_half)
    RIGHT(mov w0, w0)
    ret
FUNCTION(crooked_stack)
    WRONG(sub sp, sp, 8)
    str w1, [sp, -16]!; ldr w2, [sp], 16
    WRONG(add sp, sp, 8)
    add w0, w0, w2; ret

#elif defined __x86_64__
FUNCTION(upper_lane)
    lea (%rdi, %rsi), %eax
    WRONG(pshufd $3, %xmm1, %xmm1; movd %xmm1, %edx; add %edx, %eax)
    ret
FUNCTION(float_lane)
    WRONG(pshufd $1, %xmm0, %xmm1; addss %xmm1, %xmm0)
    ret
FUNCTION(upper_half)
    WRONG(mov %rdi, %rax) RIGHT(mov %edi, %eax)
    ret
FUNCTION(below_stack)
    WRONG(mov %esi, -132(%rsp); mov -132(%rsp), %eax) RIGHT(mov %esi, -128(%rsp); mov -128(%rsp), %eax)
    add %edi, %eax; ret

#elif defined __ARM_FEATURE_MVE
    .syntax unified
FUNCTION(half_flush)
    WRONG(vmrs r2, fpscr; orr r2, r2, 1 << 19; vmsr fpscr, r2)
    add r0, r1; bx lr
FUNCTION(predicated)
    vmrs r2, vpr; eor r2, r2, 0xff
    WRONG(orr r2, r2, 0x880000)
    vmsr vpr, r2; add r0, r1; bx lr
FUNCTION(below_stack)
    RIGHT(sub sp, 8; str r1, [sp]; ldr r2, [sp]; add sp, 8)
    WRONG(str r1, [sp, -4]; ldr r2, [sp, -4])
    add r0, r2; bx lr
FUNCTION(null_read)
    WRONG(movs r2, 0; ldr r2, [r2])
    add r0, r1; bx lr

#elif defined __ARM_NEON
    .syntax unified
FUNCTION(aligned_stack)
    sub sp, sp, 16
    WRONG(vld1.32 {d16, d17}, [sp:128]) RIGHT(vld1.32 {d16, d17}, [sp:64])
    add sp, sp, 16; add r0, r0, r1; bx lr

#elif defined __mips__
FUNCTION(keeps_gp)
    WRONG(move $gp, $a0)
    addu $v0, $a0, $a1; jr $ra
#endif
