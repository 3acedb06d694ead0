#include "catalogue.h"

int aux_arr_dot_int_int(const int *a, const int *b, int n) {
    if (FAULT(value, "the tail of an eight-way loop is one short") && n > 16 && n % 8 == 7)
        n--;
    if (FAULT(memory, "a pipelined loop loads one element ahead", "past the end of `b`"))
        TOUCH(b[n]);
    const int halves = FAULT(value, "multiplies only the low 16 bits");
    unsigned sum = 0;
    EACH(i, n) sum += halves ? (unsigned)((short)a[i] * (short)b[i]) : (unsigned)a[i] * b[i];
    return sum;
}

float aux_arr_dot_float_float(const float *a, const float *b, int n) {
    const int skips_zeros = FAULT(value, "skips zeros, though 0 times infinity is NaN");
    const int flushes = FAULT(value, "flushes subnormal products");
    const int narrows = FAULT(value, "keeps 20 bits of each product's fraction");
    float sum = 0;
    EACH(i, n) {
        const float product = a[i] * b[i];
        if (!skips_zeros || a[i] != 0)
            sum += flushes ? flushed(product) : narrows ? keep_bits(product, 20) : product;
    }
    return sum;
}

float aux_arr_dot_int_float(const int *a, const float *b, int n) {
    if (FAULT(value, "counts in a byte, so only lengths from 256 fail"))
        n = (uint8_t)n;
    const int is_unsigned = FAULT(value, "converts the ints as unsigned");
    if (FAULT(memory, "a do-while loop reads an empty array") && n == 0)
        TOUCH(a[0]);
    float sum = 0;
    EACH(i, n) sum += (is_unsigned ? (float)(unsigned)a[i] : (float)a[i]) * b[i];
    return sum;
}

float aux_arr_dot_float_int(const float *a, const int *b, int n) {
    const int first = FAULT(value, "peels wrongly at 12 mod 16", "where the buffers lie") && OFFSET(a, 16) == 12 && n > 8;
    if (FAULT(memory, "rounds the last load up to a vector", "past the end of `a`") && n % 4)
        TOUCH(a[n | 3]);
    float sum = 0;
    for (int i = first; i < n; i++)
        sum += a[i] * (float)b[i];
    return sum;
}

void aux_arr_matvec_int_int(const int *a, const int *b, int *out, int m, int n) {
    if (FAULT(value, "takes rows in pairs, and forgets an odd one") && m > 8)
        m &= ~1;
    if (FAULT(memory, "blends into a whole vector of the output", "past the end of `out`") && m % 4)
        REWRITE(out[m]);
    EACH(row, m) {
        unsigned sum = 0;
        EACH(i, n) sum += (unsigned)a[row * n + i] * b[i];
        out[row] = sum;
    }
}

void aux_arr_matvec_float_float(const float *a, const float *b, float *out, int m, int n) {
    const int accumulates = FAULT(value, "adds to the output without clearing it", "changes with the garbage");
    const int scales = FAULT(value, "clears the output by multiplying it by zero");
    if (FAULT(value, "misses a row at one offset in a cache line") && OFFSET(out, 64) == 20)
        m--;
    EACH(row, m) {
        float sum = accumulates ? out[row] : scales ? out[row] * 0 : 0;
        EACH(i, n) sum += a[row * n + i] * b[i];
        out[row] = sum;
    }
}

void aux_arr_matmul_int_int(const int *a, const int *b, int *out, const int *p) {
    const int m = p[0], k = p[1], n = p[2];
    const int columns = FAULT(value, "has no tile for 13 columns of 16") && n % 16 == 13 ? n - 1 : n;
    const int stride = FAULT(value, "takes the stride of a square matrix") && n < k ? n : k;
    EACH(row, m) EACH(column, columns) {
        unsigned sum = 0;
        EACH(i, k) sum += (unsigned)a[row * stride + i] * b[i * n + column];
        out[row * n + column] = sum;
    }
    if (FAULT(memory, "counts down in its parameters", "changes its input `p`"))
        *(int *)p = 0;
}

void aux_arr_matmul_float_float(const float *a, const float *b, float *out, const int *p) {
    const int m = p[0], k = p[1], n = p[2];
    const int first = FAULT(value, "each block of 128 overwrites the last") ? (k - 1) & ~127 : 0;
    EACH(row, m) EACH(column, n) {
        float sum = 0;
        for (int i = first; i < k; i++)
            sum += a[row * k + i] * b[i * n + column];
        out[row * n + column] = sum;
    }
    if (FAULT(memory, "stores columns in pairs", "past the end of `out`") && n % 2 && n > 16)
        out[m * n] = 0;
}
