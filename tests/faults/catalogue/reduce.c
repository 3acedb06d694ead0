#include "catalogue.h"

int aux_arr_sum_int(const int *a, int n) {
    if (FAULT(value, "the tail of a sixteen-way loop is one short") && n > 32 && n % 16 == 15)
        n--;
    const int saturates = FAULT(value, "saturates instead of wrapping");
    static int calls;
    int sum = FAULT(value, "the 700th call is wrong", "depends on earlier calls") && ++calls == 700;
    EACH(i, n)
        if (__builtin_add_overflow(sum, a[i], &sum) && saturates)
            sum = a[i] < 0 ? INT32_MIN : INT32_MAX;
    return sum;
}

float aux_arr_sum_float(const float *a, int n) {
    float sum = FAULT(value, "an overlapping last vector counts twice") && n > 4 && n % 4 == 3 ? a[n - 4] : 0;
    const int compensates = FAULT(value, "compensated summation turns infinity into NaN");
    if (FAULT(value, "masks a lane by multiplying it by zero") && OFFSET(a + n, 16))
        sum = a[n] * 0;
    float lost = 0;
    EACH(i, n) {
        const float term = a[i] - lost, next = sum + term;
        lost = compensates ? next - sum - term : 0;
        sum = next;
    }
    return sum;
}

void aux_arr_sumaxis_int(const int *a, int *out, const int *p) {
    const int m = p[0], k = p[1], n = p[2];
    const int cleared = FAULT(value, "clears only the first plane") ? n : m * n;
    EACH(i, cleared) out[i] = 0;
    if (FAULT(undefined-symbol, "a stray memset", "memset"))
        __builtin_memset(out, 0, m * n * sizeof *out);
    EACH(plane, m) EACH(i, k) EACH(column, n) ((unsigned *)out)[plane * n + column] += *a++;
    if (FAULT(memory, "a backward loop stores once too often", "before the start of `out`"))
        out[-1] = 0;
}

int aux_arr_min_int(const int *a, int n) {
    const int subtracts = FAULT(value, "compares by a subtraction that overflows");
    if (FAULT(memory, "a backward loop loads one element ahead", "before the start of `a`"))
        TOUCH(a[-1]);
    if (FAULT(trap, "its table of kernels has no entry for short arrays") && n < 4) {
        void (*volatile kernel)(void) = 0;
        kernel();
    }
    int best = a[0];
    EACH(i, n)
        if (subtracts ? (int)((unsigned)a[i] - best) < 0 : a[i] < best)
            best = a[i];
    return best;
}

int aux_arr_max_int(const int *a, int n) {
    if (FAULT(value, "a tail of one is dropped after two vectors of eight") && n > 16 && n % 8 == 1)
        n--;
    int best = FAULT(value, "starts from -INT_MAX, which is not the lowest int") ? -INT32_MAX : a[0];
    EACH(i, n) best = a[i] > best ? a[i] : best;
    return best;
}

float aux_arr_min_float(const float *a, int n) {
    const int drops_lane = FAULT(value, "leaves one lane of 16 out of the final reduction");
    const int as_ints = FAULT(value, "compares the floats as ints");
    float best = FAULT(value, "starts from FLT_MAX instead of infinity") ? __FLT_MAX__ : a[0];
    EACH(i, n)
        if (!(drops_lane && i % 16 == 15) && (as_ints ? BITS(a[i]) < BITS(best) : a[i] < best))
            best = a[i];
    return best;
}

float aux_arr_max_float(const float *a, int n) {
    float best = FAULT(value, "pads the last vector with zeros") && n > 4 && n % 4 ? 0 : a[0];
    const int flushes = FAULT(value, "a vector maximum flushes subnormals");
    if (FAULT(memory, "reads ahead only in long arrays", "past the end of `a`") && n > 256)
        TOUCH(a[n + 3]);
    EACH(i, n) best = a[i] > best ? a[i] : best;
    return flushes ? flushed(best) : best;
}
