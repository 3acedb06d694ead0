/* Dot, matrix-vector and matrix-matrix products. */
#include "../stencils.h"

#define DEFINE_PRODUCTS(A, B, R)                                                  \
    static R strided_dot_##A##_##B(const A *a, const B *b, int n, int b_stride) { \
        wrapping_##R sum = 0;                                                     \
        FOR_EACH_INDEX(i, n)                                                      \
            sum += (wrapping_##R)a[i] * (wrapping_##R)b[i * b_stride];            \
        return (R)sum;                                                            \
    }                                                                             \
                                                                                  \
    R aux_arr_dot_##A##_##B(const A *a, const B *b, int n) {                      \
        return n > 0 ? strided_dot_##A##_##B(a, b, n, 1) : 0;                     \
    }                                                                             \
                                                                                  \
    void aux_arr_matvec_##A##_##B(const A *a, const B *b, R *out, int m, int n) { \
        FOR_EACH_INDEX(row, m)                                                    \
            out[row] = strided_dot_##A##_##B(a + row * n, b, n, 1);               \
    }                                                                             \
                                                                                  \
    void aux_arr_matmul_##A##_##B(const A *a, const B *b, R *out, const int *p) { \
        const int m = p[0], k = p[1], n = p[2];                                   \
        FOR_EACH_INDEX(row, m)                                                    \
            FOR_EACH_INDEX(column, n)                                             \
                *out++ = strided_dot_##A##_##B(a + row * k, b + column, k, n);    \
    }

FOR_EACH_PAIR(DEFINE_PRODUCTS)
