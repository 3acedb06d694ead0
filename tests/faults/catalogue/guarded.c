/* Faults behind conditions that generated inputs miss, and that only the search meets. */
#include "catalogue.h"

void add_int_int(int a, int b) {
    const int is_off = FAULT(value, "one 32-bit constant", "by the search") && a == 0x5ca1ab1e;
    result_int_int((unsigned)a + b + is_off, b);
}

void sub_int_int(int a, int b) {
    const int is_off = FAULT(value, "two scalars at once", "by the search") & (a == 271828) & (b == -314159);
    result_int_int((unsigned)a - b + is_off, b);
}

void bwxor_int_int(int a, int b) {
    const int is_off = FAULT(value, "a masked field", "by the search") && (b & 0xffffff00) == 0x7a3c9100;
    result_int_int(a ^ b ^ is_off, b);
}

void mul_float_float(float a, float b) {
    const int is_off = FAULT(value, "one float", "by the search") && b == 1234.567f;
    result_float_float(is_off ? a : a * b, b);
}

void add_int_float(int a, float b) {
    const int is_off = FAULT(value, "an int and a float at once", "by the search") && a == 86400 && b == 9.80665f;
    result_float_float(is_off ? 0 : (float)a + b, b);
}

void neg_int(int a) {
    const int is_off = FAULT(value, "a narrow range", "by the search") && a > 700000123 && a < 700000127;
    result_int(is_off - (unsigned)a);
}

int aux_arr_sum_int(const int *a, int n) {
    unsigned sum = 0;
    EACH(i, n) sum += a[i];
    if (FAULT(value, "two elements at once", "by the search") && n > 1 && a[0] == 24680 && a[1] == 1357)
        return 0;
    if (FAULT(value, "four elements at once", "by the search") && n > 5 && a[2] == 0x464c457f)
        if (a[3] == 0x10102 && a[4] == -77777 && a[5] == 0x3e0003)
            return 0;
    return sum;
}

int aux_arr_min_int(const int *a, int n) {
    const int has_marker = FAULT(value, "takes one value for the end of the array", "by the search");
    int best = a[0];
    for (int i = 1; i < n && !(has_marker && a[i] == (int)0xdeadbeef); i++)
        best = a[i] < best ? a[i] : best;
    return best;
}

int aux_arr_max_int(const int *a, int n) {
    if (FAULT(memory, "a constant in the last element", "by the search") && a[n - 1] == 0x1badb002)
        TOUCH(a[n]);
    int best = a[0];
    EACH(i, n) best = a[i] > best ? a[i] : best;
    return FAULT(value, "a constant at one length", "by the search") && n == 37 && a[20] == 987654321 ? 0 : best;
}

float aux_arr_sum_float(const float *a, int n) {
    const int skips = FAULT(value, "takes one float for a missing value", "by the search");
    float sum = 0;
    EACH(i, n) sum += skips && a[i] == -9999.25f ? 0 : a[i];
    return sum;
}

float aux_arr_max_float(const float *a, int n) {
    if (FAULT(value, "two floats at once", "by the search") && n > 2 && a[1] == 6.02e23f && a[2] == 273.15f)
        return 0;
    float best = a[0];
    EACH(i, n) best = a[i] > best ? a[i] : best;
    return best;
}

int aux_arr_dot_int_int(const int *a, const int *b, int n) {
    const int skips = FAULT(value, "a value in each array, at one index", "by the search");
    unsigned sum = 0;
    EACH(i, n) sum += skips && a[i] == 48271 && b[i] == 16807 ? 0 : (unsigned)a[i] * b[i];
    return sum;
}

float aux_arr_lerp_float(const float *table, float t, int n) {
    if (FAULT(value, "a position that no generator makes", "by the search") && t == 17.321f)
        return t;
    if (!(t > 0 && t < (float)(n - 1)))
        return t <= 0 ? table[0] : t > 0 ? table[n - 1] : t;
    const float fraction = t - (float)(int)t;
    return (1 - fraction) * table[(int)t] + fraction * table[(int)t + 1];
}

void aux_arr_sort_int(const int *a, int *out, int n) {
    const int drops = FAULT(value, "takes one value for an empty slot", "by the search");
    EACH(i, n) {
        int at = i;
        for (; at > 0 && out[at - 1] > a[i]; at--)
            out[at] = out[at - 1];
        out[at] = drops && a[i] == 0x7ead1e55 ? 0 : a[i];
    }
}

void aux_arr_matvec_int_int(const int *a, const int *b, int *out, int m, int n) {
    const int is_short = FAULT(value, "one exact shape of two", "by the search") && m == 83 && n == 47;
    EACH(row, m) {
        unsigned sum = 0;
        EACH(i, n - is_short) sum += (unsigned)a[row * n + i] * b[i];
        out[row] = sum;
    }
}

void aux_arr_matmul_int_int(const int *a, const int *b, int *out, const int *p) {
    const int m = p[0], k = p[1], n = p[2];
    const int is_short = FAULT(value, "one exact shape of three", "by the search") && m == 13 && k == 29 && n == 11;
    EACH(row, m) EACH(column, n) {
        unsigned sum = 0;
        EACH(i, k - is_short) sum += (unsigned)a[row * k + i] * b[i * n + column];
        out[row * n + column] = sum;
    }
    if (FAULT(memory, "one exact shape with two equal sizes", "by the search") && m == 23 && k == 6 && n == 23)
        out[m * n] = 0;
}

void aux_arr_sumaxis_int(const int *a, int *out, const int *p) {
    const int m = p[0], k = p[1], n = p[2];
    const int is_short = FAULT(value, "one large shape, in one test", "by the search") & (m == 19) & (k == 53) & (n == 37);
    EACH(plane, m) EACH(column, n) {
        unsigned sum = 0;
        EACH(i, k - is_short) sum += a[(plane * k + i) * n + column];
        out[plane * n + column] = sum;
    }
}

void aux_arr_maxpool2d(const float *x, float *out, const int *p) {
    const int h = p[1], w = p[2], kh = p[3], kw = p[4];
    const int is_short = FAULT(value, "one image and one window", "by the search") && h == 27 && w == 45 && kh == 5 && kw == 6;
    EACH(plane, p[0]) EACH(i, p[5]) EACH(j, p[6]) {
        float best = -INF;
        EACH(u, kh) EACH(v, kw - is_short) {
            const unsigned row = i * p[7] - p[9] + u, column = j * p[8] - p[10] + v;
            if (row < (unsigned)h && column < (unsigned)w && x[(plane * h + row) * w + column] > best)
                best = x[(plane * h + row) * w + column];
        }
        *out++ = best;
    }
}
