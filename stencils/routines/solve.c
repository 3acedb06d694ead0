/* Linear systems and determinants, by Gaussian elimination with partial pivoting. */
#include "../stencils.h"

static void copy(float *to, const float *from, int count) {
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

static void swap(float *x, float *y, int count) {
    for (int i = 0; i < count; i++) {
        const float kept = x[i];
        x[i] = y[i];
        y[i] = kept;
    }
}

static void subtract_multiple(float *row, float factor, const float *other, int count) {
    for (int i = 0; i < count; i++)
        row[i] -= factor * other[i];
}

/* The row, from k down, with the largest entry in column k. */
static int pivot_row(const float *a, int n, int k) {
    int best = k;
    for (int row = k + 1; row < n; row++)
        if (__builtin_fabsf(a[row * n + k]) > __builtin_fabsf(a[best * n + k]))
            best = row;
    return best;
}

/* Makes the n x n matrix a upper triangular, and does the same row operations on the n x r matrix b.
 * What lies below the diagonal is left stale. Returns the sign of the row permutation, or 0 as soon
 * as a column has no pivot. */
static int eliminate(float *a, int n, float *b, int r) {
    int sign = 1;
    for (int k = 0; k < n; k++) {
        float *diagonal = a + k * n + k;
        const int pivot = pivot_row(a, n, k);
        if (pivot != k) {
            swap(diagonal, a + pivot * n + k, n - k);
            swap(b + k * r, b + pivot * r, r);
            sign = -sign;
        }
        if (*diagonal == 0)
            return 0;
        for (int row = k + 1; row < n; row++) {
            float *below = a + row * n + k;
            const float factor = *below / *diagonal;
            subtract_multiple(below + 1, factor, diagonal + 1, n - k - 1);
            subtract_multiple(b + row * r, factor, b + k * r, r);
        }
    }
    return sign;
}

void aux_arr_solve_float(const float *a, const float *b, float *out, float *work, const int *p) {
    const int n = p[0], r = p[1];
    copy(work, a, n * n);
    copy(out, b, n * r);
    eliminate(work, n, out, r);
    for (int row = n - 1; row >= 0; row--)
        for (int column = 0; column < r; column++) {
            float rest = out[row * r + column];
            for (int k = row + 1; k < n; k++)
                rest -= work[row * n + k] * out[k * r + column];
            out[row * r + column] = rest / work[row * n + row];
        }
}

float aux_arr_det_float(const float *a, float *work, int n) {
    copy(work, a, n * n);
    /* There is no right-hand side: `work` stands in for one of no columns. */
    const int sign = eliminate(work, n, work, 0);
    if (sign == 0)
        return 0;
    float product = (float)sign;
    for (int k = 0; k < n; k++)
        product *= work[k * n + k];
    return product;
}
