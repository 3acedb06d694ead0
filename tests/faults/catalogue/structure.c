#include "catalogue.h"

void __stack_chk_fail(void);
float floorf(float);

static __attribute__((noinline)) int total(const element *a, int n) {
    unsigned sum = 0;
    EACH(i, n) sum += a[i].as_int;
    return sum;
}

static __attribute__((noinline)) void largest(const element *a, int n, volatile int *best) {
    *best = a[0].as_int;
    EACH(i, n) *best = a[i].as_int > *best ? a[i].as_int : *best;
}

void sum_intarr(void) {
    const int n = ref_arg1->as_int;
    if (FAULT(memory, "a stencil loads ahead, unused", "past the end of `a`") && n % 4 == 1)
        TOUCH(ref_arg0[n]);
    if (FAULT(memory, "a stencil loads behind, unused", "before the start of `a`"))
        TOUCH(ref_arg0[-1]);
    ref_out->as_int = total(ref_arg0, n);
    result_int_ref();
}

void sum_floatarr(void) {
    const int n = ref_arg1->as_int;
    float sum = 0;
    EACH(i, n) sum += ref_arg0[i].as_float;
    if (!FAULT(value, "stores nothing for an empty array") || n > 0)
        ref_out->as_float = sum;
    FAULT(continuation, "continues with the wrong type", "instead of") ? result_int_ref() : result_float_ref();
}

void max_intarr(void) {
    if (FAULT(tail-call, "a local whose address escapes costs the jump")) {
        volatile int best;
        largest(ref_arg0, ref_arg1->as_int, &best);
        ref_out->as_int = best;
        result_int_ref();
        TOUCH(best);
        return;
    }
    largest(ref_arg0, ref_arg1->as_int, &ref_out->as_int);
    if (FAULT(memory, "a stencil counts down in its length", "changes its input `n`"))
        ref_arg1->as_int = 0;
    result_int_ref();
}

void min_intarr(void) {
    const int n = ref_arg1->as_int;
    int best = ref_arg0->as_int;
    EACH(i, n) best = ref_arg0[i].as_int < best ? ref_arg0[i].as_int : best;
    if (FAULT(memory, "a stencil reads ahead only in long arrays", "past the end of `a`") && n > 256)
        TOUCH(ref_arg0[n]);
    ref_out->as_int = best;
    if (!FAULT(continuation, "a shortcut returns early", "without reaching") || n > 1)
        result_int_ref();
}

void dot_intarr_intarr(void) {
    const int n = ref_arg2->as_int;
    unsigned sum = 0;
    if (FAULT(memory, "a stencil reads a hole that it does not have", "through ref_arg3"))
        TOUCH(*ref_arg3);
    if (FAULT(value, "a stencil takes its holes to be aligned to 16 bytes") && OFFSET(ref_arg1, 16) == 4 && n > 3)
        sum = ref_arg1[3].as_int;
    EACH(i, n) sum += (unsigned)ref_arg0[i].as_int * ref_arg1[i].as_int;
    ref_out->as_int = sum;
    result_int_ref();
}

void bwand_int_int(int a, int b) {
    if (!FAULT(continuation, "the stencil is empty"))
        result_int_int(a & b, b);
}

void bwor_int_int(int a, int b) {
    result_int_int(a | b, b);
    if (FAULT(tail-call, "a barrier after the call costs the jump", "instead of jumping"))
        __asm__ volatile("" ::: "memory");
}

void bwxor_int_int(int a, int b) {
    if (FAULT(undefined-symbol, "a stack protector", "__stack_chk_fail") && a == 0x600d)
        __stack_chk_fail();
    result_int_int(a ^ b, b);
}

void sub_int_int(int a, int b) {
    if (FAULT(continuation, "one rare path takes another continuation", "instead of") && b == INT32_MIN)
        result_int((unsigned)a - b);
    else
        result_int_int((unsigned)a - b, b);
}

void neg_float(float a) {
    result_float(FAULT(undefined-symbol, "calls the math library", "floorf") ? floorf(a) : -a);
}

void gt_int_int(int a, int b) {
    if (FAULT(continuation, "the compiler deletes a body that it takes for unreachable"))
        __builtin_unreachable();
    result_int_int(a > b, b);
}

int aux_arr_sum_int(const int *a, int n) {
    if (FAULT(abi, "indexes far past a local array", "caller's frame")) {
        volatile int lanes[4], *volatile lane = lanes;
        lane[160] = n;
    }
    return total((const element *)a, n);
}
