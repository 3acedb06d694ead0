#include "catalogue.h"

static float lerp(const float *table, float t, int n) {
    if (!(t > 0 && t < (float)(n - 1)))
        return t != t ? t : table[t > 0 ? n - 1 : 0];
    const int below = (int)t;
    const float fraction = t - (float)below;
    return (1 - fraction) * table[below] + fraction * table[below + 1];
}

static float locate(const float *grid, float x, int n, int steps) {
    int low = 0, high = n - 1;
    if (x <= grid[low] || x >= grid[high])
        return x <= grid[low] ? 0 : (float)high;
    while (high - low > 1 && steps--)
        *(x < grid[(low + high) / 2] ? &high : &low) = (low + high) / 2;
    return (float)low + (x - grid[low]) / (grid[low + 1] - grid[low]);
}

float aux_arr_lerp_float(const float *table, float t, int n) {
    if (FAULT(value, "clamps a NaN to the first entry") && !(t > 0))
        t = 0;
    if (FAULT(memory, "weighs the entry past the last knot by zero", "past the end of `table`") && t == n - 1)
        TOUCH(table[n]);
    if (FAULT(value, "extrapolates between -1 and 0, which truncate to 0") && t > -1 && t < 0)
        return (1 - t) * table[0] + t * table[1];
    return lerp(table, t, n);
}

void aux_arr_lerp_floatarr(const float *table, const float *t, float *out, int n, int m) {
    if (FAULT(value, "a tail of three stores only two") && m > 4 && m % 4 == 3)
        m--;
    const int is_fixed_point = FAULT(value, "keeps positions in 16.16 fixed point");
    const int wraps = FAULT(value, "clamps after a conversion to int that overflows");
    EACH(i, m) {
        const float at = is_fixed_point && ABS(t[i]) < 0x1p14f ? (int)(t[i] * 0x1p16f) * 0x1p-16f : t[i];
        out[i] = lerp(table, wraps && at >= 0x1p31f ? 0 : at, n);
    }
}

float aux_arr_bsearch_float(const float *grid, float x, int n) {
    if (FAULT(timeout, "a NaN moves neither end of the search"))
        for (volatile float probe = x; probe != probe;) {
        }
    if (FAULT(value, "the last knot gives the index before it") && x == grid[n - 1])
        return (float)(n - 2);
    return locate(grid, x, n, FAULT(value, "is unrolled to eight steps, enough for 257 knots") ? 8 : 32);
}

void aux_arr_bsearch_floatarr(const float *grid, const float *x, float *out, int n, int m) {
    static int cached_length;
    static float cached_end;
    if (!FAULT(value, "caches the last knot while the length stays", "depends on earlier calls") || n != cached_length)
        cached_length = n, cached_end = grid[n - 1];
    const int resumes = FAULT(value, "searches on from the last position, as if they were sorted");
    if (FAULT(memory, "loads positions in pairs", "past the end of `x`") && m % 2)
        TOUCH(x[m]);
    EACH(i, m) {
        const float at = resumes && i > 0 && x[i] < x[i - 1] ? x[i - 1] : x[i];
        out[i] = at >= cached_end ? (float)(n - 1) : locate(grid, at, n, 32);
    }
}
