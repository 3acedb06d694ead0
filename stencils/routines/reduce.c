/* Sums, minima and maxima. */
#include "../stencils.h"

#define DEFINE_SUMS(T)                                                      \
    static T strided_sum_##T(const T *a, int n, int stride) {               \
        wrapping_##T sum = 0;                                               \
        FOR_EACH_INDEX(i, n)                                                \
            sum += (wrapping_##T)a[i * stride];                             \
        return (T)sum;                                                      \
    }                                                                       \
                                                                            \
    T aux_arr_sum_##T(const T *a, int n) {                                  \
        return n > 0 ? strided_sum_##T(a, n, 1) : 0;                        \
    }                                                                       \
                                                                            \
    void aux_arr_sumaxis_##T(const T *a, T *out, const int *p) {            \
        const int m = p[0], k = p[1], n = p[2];                             \
        FOR_EACH_INDEX(plane, m)                                            \
            FOR_EACH_INDEX(column, n)                                       \
                *out++ = strided_sum_##T(a + plane * k * n + column, k, n); \
    }

#define DEFINE_EXTREME(name, T, beats)          \
    T aux_arr_##name##_##T(const T *a, int n) { \
        T best = a[0];                          \
        for (int i = 1; i < n; i++)             \
            if (a[i] beats best)                \
                best = a[i];                    \
        return best;                            \
    }

#define DEFINE_REDUCTIONS(T) DEFINE_SUMS(T) DEFINE_EXTREME(min, T, <) DEFINE_EXTREME(max, T, >)

FOR_EACH_TYPE(DEFINE_REDUCTIONS)
