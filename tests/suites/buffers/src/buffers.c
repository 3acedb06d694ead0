void negate(const short *a, short *out, int n) {
    for (int i = 0; i < n; i++)
        out[i] = -a[i];
}

void axpy(float alpha, const float *x, float *y, int n) {
    for (int i = 0; i < n; i++)
        y[i] += alpha * x[i];
}
