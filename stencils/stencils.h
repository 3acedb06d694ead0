/* The binary interface of the built-in stencils and routines.
 *
 * `int` is 32 bits and wraps on overflow; `float` is IEEE binary32. A mixed operation converts the
 * int first. Arrays are row-major, aligned to 4 bytes and no more, and never overlap. Outputs and
 * `work` hold garbage on entry. Every dimension is at least 1 unless its routine says otherwise. */
#ifndef STENCILS_H
#define STENCILS_H

/* ---- Type variants ---- */

#define FOR_EACH_TYPE(X) X(int) X(float)

/* X(A, B, R): the operands' types, and the type in which they meet. */
#define FOR_EACH_PAIR(X) X(int, int, int) FOR_EACH_FLOAT_PAIR(X)
#define FOR_EACH_FLOAT_PAIR(X) X(int, float, float) X(float, int, float) X(float, float, float)

/* The type to do arithmetic in: signed overflow is undefined, unsigned overflow wraps. */
typedef unsigned wrapping_int;
typedef float wrapping_float;

/* ---- Routines ---- */

/* Loops over a dimension that is at least 1, so the code has no branch for an empty one. */
#define FOR_EACH_INDEX(i, n) for (int i = 0; i == 0 || i < (n); i++)

/* dot: n >= 0. matvec: a is m x n. matmul: p = [m, k, n], for m x k times k x n. */
#define DECLARE_PRODUCTS(A, B, R)                                                \
    R aux_arr_dot_##A##_##B(const A *a, const B *b, int n);                      \
    void aux_arr_matvec_##A##_##B(const A *a, const B *b, R *out, int m, int n); \
    void aux_arr_matmul_##A##_##B(const A *a, const B *b, R *out, const int *p);
FOR_EACH_PAIR(DECLARE_PRODUCTS)

/* sum: n >= 0. sumaxis: p = [m, k, n], summed over k. With a NaN, min and max return any element. */
#define DECLARE_REDUCTIONS(T)                                   \
    T aux_arr_sum_##T(const T *a, int n);                       \
    void aux_arr_sumaxis_##T(const T *a, T *out, const int *p); \
    T aux_arr_min_##T(const T *a, int n);                       \
    T aux_arr_max_##T(const T *a, int n);
FOR_EACH_TYPE(DECLARE_REDUCTIONS)

/* Ascending; n >= 0. argsort is stable. With a NaN, the result is any permutation. */
#define DECLARE_SORTS(T)                              \
    void aux_arr_sort_##T(const T *a, T *out, int n); \
    void aux_arr_argsort_##T(const T *a, int *out, int n);
FOR_EACH_TYPE(DECLARE_SORTS)

/* a and work are n x n. solve: p = [n, r]; a * out = b, where b is n x r and a is far from singular. */
void aux_arr_solve_float(const float *a, const float *b, float *out, float *work, const int *p);
float aux_arr_det_float(const float *a, float *work, int n);

/* lerp gives the table's value at a fractional index; bsearch gives the fractional index of x in a
 * strictly increasing grid. n >= 2. Indices are clamped to [0, n - 1], and NaN gives NaN. */
float aux_arr_lerp_float(const float *table, float t, int n);
void aux_arr_lerp_floatarr(const float *table, const float *t, float *out, int n, int m);
float aux_arr_bsearch_float(const float *grid, float x, int n);
void aux_arr_bsearch_floatarr(const float *grid, const float *x, float *out, int n, int m);

/* Cross-correlation with zero padding. x is [batch, ci, h, w] and weights are [co, ci, kh, kw].
 * p = [batch, ci, h, w, co, kh, kw, oh, ow, sh, sw, ph, pw, dh, dw], where the pairs are the kernel,
 * the output, the stride, the padding and the dilation. */
void aux_arr_conv2d(const float *x, const float *weights, const float *bias, float *out, const int *p);

/* p = [planes, h, w, kh, kw, oh, ow, sh, sw, ph, pw]. Padding is at most half the window; the
 * maximum ignores it and the average counts it as zeros. */
void aux_arr_maxpool2d(const float *x, float *out, const int *p);
void aux_arr_avgpool2d(const float *x, float *out, const int *p);

/* ---- Holes ---- */

typedef union {
    int as_int;
    float as_float;
} element;

/* Of unknown length, so that no compiler assumes small data or more than 4-byte alignment. */
extern element ref_arg0[], ref_arg1[], ref_arg2[], ref_arg3[], ref_out[], dummy_int[], dummy_float[];

/* ---- Continuations ---- */

#if defined(__i386__) && defined(__clang__)
/* clang rewrites stack arguments for a jump only under musttail, which wants the same signature on
 * both sides. Either type fills one stack slot, so every operand is declared as the slot's bits. */
#define JUMP __attribute__((musttail)) return
#define OPERANDS_ARE_BITS
#else
#define JUMP
#endif

/* A stencil that does its `work`, and then jumps to `next` with up to two operands. */
#ifdef __ARM_ARCH_6M__
/* No compiler makes a tail jump on Armv6-M. So the work returns the operands in r0 and r1, where
 * `next` takes them, and the jump is written out. */
#define OPERANDS_ARE_BITS
#define STENCIL(name, parameters, work, next, ...)                                \
    __attribute__((used)) static long long name##_work parameters {               \
        work;                                                                     \
        return (union { int each[2]; long long both; }){{__VA_ARGS__}}.both;      \
    }                                                                             \
    __attribute__((naked)) void name(void) {                                      \
        __asm__("push {r3, lr}; bl " #name "_work; pop {r2, r3}; mov lr, r3;"     \
                "ldr r3, 1f; bx r3; .balign 4; 1: .word " #next);                 \
    }
#else
#define STENCIL(name, parameters, work, next, ...) \
    void name parameters {                         \
        work;                                      \
        JUMP next(__VA_ARGS__);                    \
    }
#endif

#ifdef OPERANDS_ARE_BITS
#define OPERAND(T) int
#define PACK(T, value) ((element){.as_##T = (value)}.as_int)
#define UNPACK(T, operand) ((element){.as_int = (operand)}.as_##T)
#else
#define OPERAND(T) T
#define PACK(T, value) ((T)(value))
#define UNPACK(T, operand) (operand)
#endif

/* On MIPS, clang jumps only to a function that is known to be in the same module. */
#define CONTINUATION __attribute__((visibility("hidden"))) void

#define DECLARE_UNARY_CONTINUATIONS(T) CONTINUATION result_##T##_ref(void), result_##T(OPERAND(T));
FOR_EACH_TYPE(DECLARE_UNARY_CONTINUATIONS)

#define DECLARE_BINARY_CONTINUATION(A, B, R) CONTINUATION result_##A##_##B(OPERAND(A), OPERAND(B));
FOR_EACH_PAIR(DECLARE_BINARY_CONTINUATION)

#endif
