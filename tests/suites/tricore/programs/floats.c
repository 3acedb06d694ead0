#include "program.h"

/* Kept apart so that each becomes a comparison of its own, once as a value and once as a branch. */
#define COMPARISON(name, test) \
    APART u32 name(float a, float b) { return test; } \
    APART void name##_branch(float a, float b, volatile u32 *out) { if (test) *out += 2; }
#define EACH_COMPARISON(do) \
    do(equal, a == b) do(unequal, a != b) do(less, a < b) do(at_most, a <= b) do(greater, a > b) \
    do(at_least, a >= b) do(not_less, !(a < b)) do(not_at_most, !(a <= b)) \
    do(not_greater, !(a > b)) do(not_at_least, !(a >= b)) do(apart, a < b || a > b) \
    do(not_apart, !(a < b || a > b)) do(unordered, a != a || b != b) do(ordered, a == a && b == b)
EACH_COMPARISON(COMPARISON)

PROGRAM(float_comparisons) {
    float a = any_float(in[0]), b = in[2] % 4 ? any_float(in[1]) : a;
#define RECORD(name, test) *out = name(a, b); name##_branch(a, b, out++);
    EACH_COMPARISON(RECORD)
    float raw = in[3] % 2 ? a : float_of(in[4] & 0x80ffffff);
    *out++ = !!__builtin_isnan(raw);
    *out++ = !!__builtin_isinf(raw);
    *out++ = !!__builtin_isfinite(raw);
    *out++ = !!__builtin_isnormal(raw);
    *out++ = !!__builtin_signbit(raw);
}

/* gcc would call the C library. Of two zeros either may come back, so 0 is added below. */
#ifdef __clang__
#define MIN __builtin_fminf
#define MAX __builtin_fmaxf
#else
#define MIN(a, b) (a < b || b != b ? a : b)
#define MAX(a, b) (a > b || b != b ? a : b)
#endif

PROGRAM(float_arithmetic) {
    float a = any_float(in[0]), b = any_float(in[1]), c = any_float(in[2]);
    const float results[] = {
        a + b, a - b, a * b, a / b, -a, __builtin_fabsf(a), __builtin_copysignf(a, b),
        __builtin_fmaf(a, b, c), MIN(a, b) + 0.0f, MAX(a, b) + 0.0f, a < b ? a : b,
        (float)(i32)in[3], (float)in[3], (float)(i8)in[4], (float)(u16)in[4], (float)(in[5] > 9),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        *out++ = bits_of(tame(results[i]));
    *out++ = (u32)to_signed(a);
    *out++ = to_unsigned(a);
    *out++ = to_unsigned((float)in[6]);
    *out++ = a > -100.0f && a < 100.0f ? (u32)(i8)a : 0;
    *out++ = b > -1.0f && b < 60000.0f ? (u16)b : 0;
}
