/* The yardstick: a harness inside the guest that generates, computes a reference and compares, in
 * the manner of checkasm. It checks values only. Each function runs INPUTS inputs of size n in the
 * scratch memory `w`, and returns how many results were wrong. */
#include "../../stencils/stencils.h"

enum { INPUTS = 16, SCALAR_INPUTS = 1024 };

#ifdef __tricore__
typedef float wide; /* no doubles there, which makes this harness cheaper */
#define ABS __builtin_fabsf
#else
typedef double wide;
#define ABS __builtin_fabs
#endif

/* The classes of the built-in cases, in the same shares. */
enum class { ORDINARY, EXACT, WIDE, CANCELLING, SUBNORMAL, SPECIAL, EXTREMES, TIES, SAME_SIGN, SORTED, REVERSED, CLASSES };

static inline unsigned next(unsigned *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    return *state ^= *state << 5;
}

static inline float from_bits(unsigned bits) {
    return (union { unsigned bits; float value; }){bits}.value;
}

/* Either sign, in `binades` binades from 2^lowest up. */
static inline void floats(float *a, int n, int lowest, unsigned binades, unsigned *state) {
    for (int i = 0; i < n; i++)
        a[i] = from_bits((next(state) & (0x80000000 | ((binades << 23) - 1))) + ((127u + (unsigned)lowest) << 23));
}

/* Classes that only reorder or relate ordinary values are left ordinary, in this harness's favour. */
static void fill(float *a, int n, enum class class, unsigned *state) {
    static const unsigned specials[] = {0x7fc00000, 0x7f800000, 0xff800000, 0x80000000};
    unsigned choice = next(state) >> 8;
    if (class == EXACT)
        for (int i = 0; i < n; i++)
            a[i] = (float)((int)(next(state) & 7) - 4);
    else if (class == WIDE)
        floats(a, n, -32, 64, state);
    else if (class == SUBNORMAL && choice % 5 < 3)
        floats(a, n, choice % 5 == 2 ? -69 : -127, choice % 5 == 2 ? 8 : choice % 5 + 1, state);
    else
        floats(a, n, -2, 4, state);
    if (class == SPECIAL && choice % 4)
        a[next(state) % (unsigned)n] = from_bits(specials[choice / 4 % 4]);
}

static inline int is_wrong(float result, wide sum, wide magnitude, int roundings) {
    return ABS((wide)result - sum) > (wide)(roundings + 2) * ((wide)0x1p-23f * magnitude + (wide)0x1p-90f);
}

static inline int is_wrong_dot(float result, const float *a, const float *b, int n, int b_stride) {
    wide sum = 0, magnitude = 0;
    for (int i = 0; i < n; i++) {
        wide term = (wide)a[i] * (wide)b[i * b_stride];
        sum += term;
        magnitude += ABS(term);
    }
    return is_wrong(result, sum, magnitude, n);
}

#define HARNESS(name, inputs, class_count)                                             \
    static inline int check_##name(float *w, int n, enum class class, unsigned *state); \
    int harness_##name(float *w, int n, unsigned seed) {                               \
        int wrong = 0;                                                                 \
        seed = seed * 2654435761u | 1;                                                 \
        for (int i = 0; i < inputs; i++)                                               \
            wrong += check_##name(w, n, next(&seed) % class_count, &seed);             \
        return wrong;                                                                  \
    }                                                                                  \
    static inline int check_##name(float *w, int n, enum class class, unsigned *state)

HARNESS(ordinary_dot, 16 * INPUTS, 1) {
    (void)class;
    floats(w, 2 * n, -2, 4, state);
    return is_wrong_dot(aux_arr_dot_float_float(w, w + n, n), w, w + n, n, 1);
}

HARNESS(dot, INPUTS, CLASSES) {
    fill(w, n, class, state);
    fill(w + n, n, class, state);
    return is_wrong_dot(aux_arr_dot_float_float(w, w + n, n), w, w + n, n, 1);
}

HARNESS(matmul, INPUTS, CLASSES) {
    float *a = w, *b = a + n * n, *out = b + n * n;
    int wrong = 0;
    fill(a, n * n, class, state);
    fill(b, n * n, class, state);
    aux_arr_matmul_float_float(a, b, out, (int[]){n, n, n});
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++)
            wrong |= is_wrong_dot(*out++, a + row * n, b + column, n, n);
    return wrong;
}

HARNESS(sum, INPUTS, CLASSES) {
    wide sum = 0, magnitude = 0;
    fill(w, n, class, state);
    for (int i = 0; i < n; i++) {
        sum += (wide)w[i];
        magnitude += ABS((wide)w[i]);
    }
    return is_wrong(aux_arr_sum_float(w, n), sum, magnitude, n);
}

/* The reference is Shell's sort. */
HARNESS(sort, INPUTS, CLASSES) {
    int wrong = 0, has_nan = 0;
    fill(w, n, class, state);
    aux_arr_sort_float(w, w + n, n);
    for (int gap = n / 3 + 1, last = 0; last != 1; last = gap, gap = gap / 3 + 1)
        for (int i = gap; i < n; i++) {
            float value = w[i];
            int j = i;
            for (; j >= gap && value < w[j - gap]; j -= gap)
                w[j] = w[j - gap];
            w[j] = value;
        }
    for (int i = 0; i < n; i++) {
        has_nan |= w[i] != w[i];
        wrong |= w[i] != w[n + i];
    }
    return wrong && !has_nan;
}

/* A heavy diagonal keeps the system well conditioned, and the residual judges it. */
HARNESS(solve, INPUTS, 2) {
    float *a = w, *b = a + n * n, *out = b + n * n, *work = out + n * n;
    int wrong = 0;
    fill(a, 2 * n * n, class, state);
    for (int i = 0; i < n; i++)
        a[i * n + i] += 8.0f * (float)n;
    aux_arr_solve_float(a, b, out, work, (int[]){n, n});
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) {
            wide residual = (wide)b[row * n + column];
            for (int i = 0; i < n; i++)
                residual -= (wide)a[row * n + i] * (wide)out[i * n + column];
            wrong |= ABS(residual) > (wide)0x1p-12f;
        }
    return wrong;
}

HARNESS(lerp, INPUTS, SPECIAL) {
    float *table = w, *t = table + n, *out = t + n;
    int wrong = 0;
    fill(table, n, class, state);
    for (int i = 0; i < n; i++)
        t[i] = (float)(int)(next(state) >> 9) * 0x1p-23f * (float)(n - 1);
    aux_arr_lerp_floatarr(table, t, out, n, n);
    for (int i = 0; i < n; i++) {
        int knot = (int)t[i] < n - 1 ? (int)t[i] : n - 2;
        wide low = (wide)table[knot], high = (wide)table[knot + 1];
        wide value = low + (high - low) * ((wide)t[i] - (wide)knot);
        wrong |= is_wrong(out[i], value, ABS(low) + ABS(high), 2);
    }
    return wrong;
}

/* Two channels in and out, a 3x3 kernel, no padding. */
HARNESS(conv2d, INPUTS, CLASSES) {
    float *x = w, *weights = x + 2 * n * n, *bias = weights + 36, *out = bias + 2;
    int o = n - 2, wrong = 0, p[15];
    fill(x, 2 * n * n, class, state);
    fill(weights, 38, class == SPECIAL ? ORDINARY : class, state);
    p[0] = p[9] = p[10] = p[13] = p[14] = 1;
    p[1] = p[4] = 2;
    p[2] = p[3] = n;
    p[5] = p[6] = 3;
    p[7] = p[8] = o;
    p[11] = p[12] = 0;
    aux_arr_conv2d(x, weights, bias, out, p);
    for (int co = 0; co < 2; co++)
        for (int row = 0; row < o; row++)
            for (int column = 0; column < o; column++) {
                wide sum = (wide)bias[co], magnitude = ABS(sum);
                for (int i = 0; i < 18; i++) {
                    wide term = (wide)x[(i / 9 * n + row + i / 3 % 3) * n + column + i % 3] * (wide)weights[co * 18 + i];
                    sum += term;
                    magnitude += ABS(term);
                }
                wrong |= is_wrong(*out++, sum, magnitude, 19);
            }
    return wrong;
}

static volatile float passed[2];

void result_float_float(float value, float b) {
    passed[0] = value;
    passed[1] = b;
}

void add_float_float(float a, float b);

HARNESS(add, SCALAR_INPUTS, CLASSES) {
    (void)n;
    fill(w, 1, class, state);
    fill(w + 1, 1, class, state);
    add_float_float(w[0], w[1]);
    float sum = (float)((wide)w[0] + (wide)w[1]);
    return sum == sum && (passed[0] != sum || passed[1] != w[1]);
}

typedef int __attribute__((may_alias)) any_int;

/* Small, ordinary or of any size. */
static void fill_ints(any_int *a, int n, enum class class, unsigned *state) {
    const int shift = class == EXACT ? 27 : class == WIDE || class == EXTREMES ? 0 : 21;
    for (int i = 0; i < n; i++)
        a[i] = (int)next(state) >> shift;
}

HARNESS(int_dot, INPUTS, CLASSES) {
    any_int *a = (any_int *)w, *b = a + n;
    unsigned sum = 0;
    fill_ints(a, n, class, state);
    fill_ints(b, n, class, state);
    for (int i = 0; i < n; i++)
        sum += (unsigned)a[i] * (unsigned)b[i];
    return (unsigned)aux_arr_dot_int_int(a, b, n) != sum;
}

HARNESS(int_max, INPUTS, CLASSES) {
    any_int *a = (any_int *)w;
    fill_ints(a, n, class, state);
    int best = a[0];
    for (int i = 1; i < n; i++)
        best = a[i] > best ? a[i] : best;
    return aux_arr_max_int(a, n) != best;
}

static volatile int passed_ints[2];

void result_int_int(int value, int b) {
    passed_ints[0] = value;
    passed_ints[1] = b;
}

void mul_int_int(int a, int b);

HARNESS(int_mul, SCALAR_INPUTS, CLASSES) {
    any_int *a = (any_int *)w;
    (void)n;
    fill_ints(a, 1, class, state);
    fill_ints(a + 1, 1, class, state);
    mul_int_int(a[0], a[1]);
    return (unsigned)passed_ints[0] != (unsigned)a[0] * (unsigned)a[1] || passed_ints[1] != a[1];
}

HARNESS(matvec, INPUTS, CLASSES) {
    float *a = w, *b = a + n * n, *out = b + n;
    int wrong = 0;
    fill(a, n * n, class, state);
    fill(b, n, class, state);
    aux_arr_matvec_float_float(a, b, out, n, n);
    for (int row = 0; row < n; row++)
        wrong |= is_wrong_dot(out[row], a + row * n, b, n, 1);
    return wrong;
}
