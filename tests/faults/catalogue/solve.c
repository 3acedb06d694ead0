#include "catalogue.h"

enum pivoting { PARTIAL, NONE, ONLY_AT_ZERO, SIGNED };

static void swap(float *rows, int width, int i, int j) {
    EACH(column, width) {
        const float kept = rows[i * width + column];
        rows[i * width + column] = rows[j * width + column];
        rows[j * width + column] = kept;
    }
}

/* Returns the number of row swaps, or -1 at a zero pivot. */
static int eliminate(float *a, int n, float *b, int r, enum pivoting pivoting) {
    int swaps = 0;
    EACH(k, n) {
        int best = k;
        for (int row = k + 1; row < n && pivoting != NONE; row++) {
            const float entry = a[row * n + k], pivot = a[best * n + k];
            if (pivoting == SIGNED ? entry > pivot : pivoting == PARTIAL ? ABS(entry) > ABS(pivot) : pivot == 0)
                best = row;
        }
        swap(a, n, k, best), swap(b, r, k, best), swaps += best != k;
        if (a[k * n + k] == 0)
            return -1;
        for (int row = k + 1; row < n; row++) {
            const float factor = a[row * n + k] / a[k * n + k];
            for (int column = k; column < n; column++)
                a[row * n + column] -= factor * a[k * n + column];
            EACH(column, r) b[row * r + column] -= factor * b[k * r + column];
        }
    }
    return swaps;
}

void aux_arr_solve_float(const float *a, const float *b, float *out, float *work, const int *p) {
    const int n = p[0], r = p[1];
    const int estimates = FAULT(value, "divides by a reciprocal estimate of 16 bits");
    const int adds = FAULT(value, "relies on `work` being zeroed");
    const enum pivoting pivoting = FAULT(value, "does not pivot")                  ? NONE
                                   : FAULT(value, "pivots only at an exact zero") ? ONLY_AT_ZERO
                                                                                  : PARTIAL;
    EACH(i, n * n) work[i] = adds ? work[i] + a[i] : a[i];
    EACH(i, n * r) out[i] = b[i];
    if (FAULT(memory, "keeps its permutation behind `work`", "past the end of `work`"))
        work[n * n] = 0;
    eliminate(work, n, out, r, pivoting);
    for (int row = n - 1; row >= 0; row--)
        EACH(column, r) {
            float rest = out[row * r + column];
            for (int k = row + 1; k < n; k++)
                rest -= work[row * n + k] * out[k * r + column];
            const float pivot = work[row * n + row];
            out[row * r + column] = estimates ? rest * keep_bits(1 / pivot, 16) : rest / pivot;
        }
}

float aux_arr_det_float(const float *a, float *work, int n) {
    EACH(i, n * n) work[i] = a[i];
    const int swaps = eliminate(work, n, work, 0, FAULT(value, "picks pivots without fabs") ? SIGNED : PARTIAL);
    const int divides_by_zero = FAULT(value, "a zero column gives NaN");
    if (swaps < 0)
        return divides_by_zero ? __builtin_nanf("") : 0;
    float product = (FAULT(value, "sets the sign instead of toggling it") ? swaps > 0 : swaps % 2) ? -1 : 1;
    const int has_threshold = FAULT(value, "takes a small pivot for zero");
    EACH(k, n) product *= has_threshold && ABS(work[k * n + k]) < 1e-7f ? 0 : work[k * n + k];
    if (FAULT(memory, "eliminates in its input", "changes its input `a`") && n > 12)
        ((float *)a)[n * n - 1] = work[n * n - 1];
    return product;
}
