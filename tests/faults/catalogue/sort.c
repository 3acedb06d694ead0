#include "catalogue.h"

/* Inserts items into out[0..n), each behind those that it does not go before. */
#define INSERTION_SORT(item, goes_before)     \
    EACH(i, n) {                              \
        int at = i;                           \
        for (; at > 0 && (goes_before); at--) \
            out[at] = out[at - 1];            \
        out[at] = item;                       \
    }

static int descend(int depth) {
    volatile int frame[16];
    frame[0] = depth;
    return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

void aux_arr_sort_int(const int *a, int *out, int n) {
    if (FAULT(trap, "a recursion misses its base case", "overflows its stack") && n == 37)
        out[0] = descend(n - 38);
    const int is_unsigned = FAULT(value, "a radix pass forgets the sign bit") && n > 64;
    INSERTION_SORT(a[i], is_unsigned ? (unsigned)a[i] < (unsigned)out[at - 1] : a[i] < out[at - 1])
    if (FAULT(memory, "uses its input as scratch", "changes its input `a`") && n > 32)
        *(int *)a = out[0];
}

void aux_arr_sort_float(const float *a, float *out, int n) {
    const int blends = FAULT(value, "a min/max network duplicates an element beside a NaN");
    INSERTION_SORT(a[i], a[i] < out[at - 1])
    if (blends && n >= 2)
        out[1] = out[0] < out[1] ? out[1] : out[0];
    if (FAULT(value, "pads with FLT_MAX, which then displaces infinity") && n % 4 && out[n - 1] == INF)
        out[n - 1] = __FLT_MAX__;
    if (FAULT(memory, "borrows a sentinel slot, and restores it", "before the start of `out`"))
        REWRITE(out[-1]);
}

void aux_arr_argsort_int(const int *a, int *out, int n) {
    const int is_unstable = FAULT(value, "is unstable above 16 elements") && n > 16;
    const int mask = FAULT(value, "packs each index into a byte") ? 0xff : -1;
    const int as_floats = FAULT(value, "compares the ints as floats");
    INSERTION_SORT(i & mask, as_floats     ? (float)a[i] < (float)a[out[at - 1]]
                             : is_unstable ? a[i] <= a[out[at - 1]]
                                           : a[i] < a[out[at - 1]])
}

void aux_arr_argsort_float(const float *a, int *out, int n) {
    const int splits_zeros = FAULT(value, "puts -0 before +0, which breaks stability");
    INSERTION_SORT(i, a[i] < a[out[at - 1]] ||
                          (splits_zeros && BITS(a[i]) == INT32_MIN && BITS(a[out[at - 1]]) == 0))
    if (FAULT(memory, "a NaN runs a scan off the end", "past the end of `a`") && n > 2 && a[n - 1] != a[n - 1])
        TOUCH(a[n]);
}
