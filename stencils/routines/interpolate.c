/* Linear interpolation in a table, and its inverse in a grid. */
#include "../stencils.h"

float aux_arr_lerp_float(const float *table, float t, int n) {
    if (t <= 0)
        return table[0];
    if (t >= (float)(n - 1))
        return table[n - 1];
    if (__builtin_isnan(t))
        return t;
    const int below = (int)t;
    const float fraction = t - (float)below;
    /* Unlike a + f * (b - a), this form takes no difference that could overflow. */
    return (1 - fraction) * table[below] + fraction * table[below + 1];
}

float aux_arr_bsearch_float(const float *grid, float x, int n) {
    int low = 0, high = n - 1;
    if (x <= grid[low])
        return 0;
    if (x >= grid[high])
        return (float)high;
    /* A NaN ends up in the last gap and comes out of the division. */
    while (high - low > 1) {
        const int middle = low + (high - low) / 2;
        if (x < grid[middle])
            high = middle;
        else
            low = middle;
    }
    return (float)low + (x - grid[low]) / (grid[high] - grid[low]);
}

#define DEFINE_MAPPED(name)                                                                                \
    void aux_arr_##name##_floatarr(const float *knots, const float *positions, float *out, int n, int m) { \
        FOR_EACH_INDEX(i, m)                                                                               \
            out[i] = aux_arr_##name##_float(knots, positions[i], n);                                       \
    }

DEFINE_MAPPED(lerp)
DEFINE_MAPPED(bsearch)
