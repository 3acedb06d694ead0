/* One plain fault for each detector that needs no assembly. */
#include <stdint.h>

int aux_arr_sum_int(const int *a, int n) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++)
        sum += (unsigned)a[i];
    return (int)(sum + (n == 5));
}

void aux_arr_sumaxis_int(const int *a, int *out, const int *p) {
    const int m = p[0], k = p[1], n = p[2];
    for (int i = 0; i <= m * n; i++)
        out[i] = 0;
    for (int plane = 0; plane < m; plane++)
        for (int i = 0; i < k; i++)
            for (int column = 0; column < n; column++)
                ((unsigned *)out)[plane * n + column] += (unsigned)*a++;
}

int aux_arr_max_int(const int *a, int n) {
    int best = a[0];
    for (int i = 1; i < n; i++)
        best = a[i] > best ? a[i] : best;
    (void)((const volatile int *)a)[n];
    return best;
}

int aux_arr_min_int(const int *a, int n) {
    for (volatile int forever = 1; forever;) {
    }
    return a[n - 1];
}

/* Takes the last byte of an int for its most significant one. */
int aux_arr_dot_int_int(const int *a, const int *b, int n) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) {
        const uint8_t *bytes = (const uint8_t *)&a[i];
        sum += (bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (unsigned)bytes[3] << 24) * (unsigned)b[i];
    }
    return (int)sum;
}
