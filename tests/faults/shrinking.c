/* Faults that a long input finds first, and a short one shows. */
#define IS_TAIL(n) ((n) > 16 && (n) % 8 == 7)

int aux_arr_dot_int_int(const int *a, const int *b, int n) {
    unsigned sum = 0;
    for (int i = 0; i < n - IS_TAIL(n); i++)
        sum += (unsigned)a[i] * (unsigned)b[i];
    return (int)sum;
}

float aux_arr_dot_float_float(const float *a, const float *b, int n) {
    float sum = 0;
    for (int i = 0; i < n - IS_TAIL(n); i++)
        sum += a[i] * b[i];
    return sum;
}

/* Shorter inputs fail too, but with another kind. */
int aux_arr_max_int(const int *a, int n) {
    int best = a[0];
    for (int i = 1; i < n; i++)
        best = a[i] > best ? a[i] : best;
    if (n > 20 && a[n - 1] > 4)
        __builtin_trap();
    return best + (n == 3);
}

float aux_arr_sum_float(const float *a, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i];
    if (n > 40)
        (void)((const volatile float *)a)[n];
    return sum;
}

int aux_arr_min_int(const int *a, int n) {
    int best = a[0];
    for (int i = 1; i < n; i++)
        best = a[i] < best ? a[i] : best;
    for (volatile int stuck = n > 9 && best < 0; stuck;) {
    }
    return best;
}

int aux_arr_sum_int(const int *a, int n) {
    static int calls;
    unsigned sum = ++calls == 700;
    for (int i = 0; i < n; i++)
        sum += (unsigned)a[i];
    return (int)sum;
}

/* Keeps a flag from one call to the next. */
float aux_arr_max_float(const float *a, int n) {
    static int was_long;
    float best = a[0];
    for (int i = 1; i < n; i++)
        best = a[i] > best ? a[i] : best;
    const int is_wrong = was_long && n <= 30;
    was_long = n > 30;
    return is_wrong ? best + 1 : best;
}

float aux_arr_min_float(const float *a, int n) {
    float best = a[0];
    for (int i = 1; i < n; i++)
        best = a[i] < best ? a[i] : best;
    return (__UINTPTR_TYPE__)a % 16 == 12 ? best + 1 : best;
}
