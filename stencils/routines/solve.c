/* Linear systems and determinants, by Gaussian elimination with partial pivoting. */
#include "../stencils.h"

/* With `restrict`, a hosted compiler would call memcpy, which a stencil may not have. */
static void copy(float *to, const float *from, int count) {
    FOR_EACH_INDEX(i, count)
        to[i] = from[i];
}

static void swap(float *restrict x, float *restrict y, int count) {
    FOR_EACH_INDEX(i, count) {
        const float kept = x[i];
        x[i] = y[i];
        y[i] = kept;
    }
}

static void subtract_multiple(float *restrict row, float factor, const float *restrict other, int count) {
    FOR_EACH_INDEX(i, count)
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

/* Brings the pivot of column k onto the diagonal, and returns the row that it came from. */
static int raise_pivot(float *a, int n, int k) {
    const int pivot = pivot_row(a, n, k);
    if (pivot != k)
        swap(a + k * n + k, a + pivot * n + k, n - k);
    return pivot;
}

/* Subtracts a multiple of row k from each row below it, and leaves the factor in column k. */
static void eliminate(float *a, int n, int k) {
    const float *diagonal = a + k * n + k;
    for (int row = k + 1; row < n; row++) {
        float *below = a + row * n + k;
        *below /= *diagonal;
        subtract_multiple(below + 1, *below, diagonal + 1, n - k - 1);
    }
}

void aux_arr_solve_float(const float *a, const float *b, float *out, float *work, const int *p) {
    const int n = p[0], r = p[1];
    copy(work, a, n * n);
    copy(out, b, n * r);
    FOR_EACH_INDEX(k, n) {
        const int pivot = raise_pivot(work, n, k);
        if (pivot != k)
            swap(out + k * r, out + pivot * r, r);
        eliminate(work, n, k);
        for (int row = k + 1; row < n; row++)
            subtract_multiple(out + row * r, work[row * n + k], out + k * r, r);
    }
    FOR_EACH_INDEX(solved, n)
        FOR_EACH_INDEX(column, r) {
            const int row = n - 1 - solved;
            float rest = out[row * r + column];
            for (int k = row + 1; k < n; k++)
                rest -= work[row * n + k] * out[k * r + column];
            out[row * r + column] = rest / work[row * n + row];
        }
}

float aux_arr_det_float(const float *a, float *work, int n) {
    copy(work, a, n * n);
    float product = 1;
    FOR_EACH_INDEX(k, n) {
        if (raise_pivot(work, n, k) != k)
            product = -product;
        if (work[k * n + k] == 0)
            return 0;
        product *= work[k * n + k];
        eliminate(work, n, k);
    }
    return product;
}
