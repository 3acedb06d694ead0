/* Faults that only the surroundings of a call can show, for every target. */
#include "../../stencils/stencils.h"
#include <stdint.h>

#ifdef FIXED
#define WRONG 0
#else
#define WRONG 1
#endif

/* Takes a buffer that it has seen before for unchanged. */
int aux_arr_sum_int(const int *a, int n) {
    static const int *seen;
    static int seen_length;
    static unsigned sum;
    if (!WRONG || a != seen || n != seen_length)
        for (sum = 0, seen = a, seen_length = n; n > 0; n--)
            sum += (unsigned)a[n - 1];
    return (int)sum;
}

/* Counts in a table that is too short. */
int aux_arr_max_int(const int *a, int n) {
    static int counts[40];
    volatile int *volatile count = counts;
    int best = a[0];
    for (int i = 0; i < n; i++)
        best = a[i] > best ? a[i] : best, count[i % (40 + WRONG)] = i;
    return best;
}

/* Stores into a constant what it already holds. */
int aux_arr_min_int(const int *a, int n) {
    static const int start[2] = {INT32_MAX, 7};
    volatile int *volatile first = (int *)start;
    int best = *first;
    if (WRONG)
        *first = best;
    for (int i = 0; i < n; i++)
        best = a[i] < best ? a[i] : best;
    return best;
}

/* Keeps 32 bits of a buffer's address. */
int aux_arr_dot_int_int(const int *a, const int *b, int n) {
    unsigned sum = 0;
    if (WRONG)
        b = (const int *)(uintptr_t)(uint32_t)(uintptr_t)b;
    for (int i = 0; i < n; i++)
        sum += (unsigned)a[i] * (unsigned)b[i];
    return (int)sum;
}

/* Keeps 32 bits of a local's address. */
float aux_arr_sum_float(const float *a, int n) {
    float sum = 0;
    volatile uintptr_t address = (uintptr_t)&sum;
    volatile float *total = (float *)(WRONG ? (uint32_t)address : address);
    for (int i = 0; i < n; i++)
        *total += a[i];
    return *total;
}

/* Marks its input, and takes the mark out again. */
void aux_arr_sumaxis_int(const int *a, int *out, const int *p) {
    if (WRONG) {
        volatile int *first = (int *)a, kept = *first;
        *first = ~kept, *first = kept;
    }
    for (int i = 0; i < p[0] * p[2]; i++) {
        unsigned sum = 0;
        for (int k = 0; k < p[1]; k++)
            sum += (unsigned)a[(i / p[2] * p[1] + k) * p[2] + i % p[2]];
        out[i] = (int)sum;
    }
}

/* Keeps 32 bits of a hole's address. */
void sum_intarr(void) {
    volatile uintptr_t address = (uintptr_t)ref_arg0;
    const int *a = (const int *)(WRONG ? (uint32_t)address : address);
    unsigned sum = 0;
    for (int i = 0; i < ref_arg1->as_int; i++)
        sum += (unsigned)a[i];
    ref_out->as_int = (int)sum;
    result_int_ref();
}
