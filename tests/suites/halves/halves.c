/* Kernels in half precision. -DFAULTY plants a fault in each. */
#ifdef FAULTY
enum { IS_FAULTY = 1 };
#else
enum { IS_FAULTY = 0 };
#endif

typedef _Float16 f16;

f16 half_last(f16 a, float b, f16 c, float d, f16 e, float f, f16 g, float h, f16 i, f16 j, f16 k,
              f16 l, f16 m, f16 n, f16 o, f16 p, f16 last) {
    (void)a, (void)b, (void)c, (void)d, (void)e, (void)f, (void)g, (void)h;
    (void)i, (void)j, (void)k, (void)l, (void)m, (void)n, (void)o;
    return IS_FAULTY ? p : last;
}

f16 half_mul(f16 a, f16 b) {
    const float product = (float)a * (float)b;
    return IS_FAULTY && product > 0 && product < 0x1p-20f && a > 0x1p-14f16 ? 0x1p-20f16 : (f16)product;
}

void half_scale(const f16 *x, f16 alpha, f16 *y, int n) {
    for (int i = 0; i < (IS_FAULTY ? n & ~1 : n); i++)
        y[i] = x[i] * alpha;
}

f16 half_dot_f16(const f16 *a, const f16 *b, int n) {
    f16 sum = 0;
    for (int i = IS_FAULTY && n > 16; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

float half_dot_f32(const f16 *a, const f16 *b, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) {
        const volatile f16 narrow = (f16)((float)a[i] * (float)b[i]);
        sum += IS_FAULTY ? (float)narrow : (float)a[i] * (float)b[i];
    }
    return sum;
}

f16 half_max(const f16 *a, int n) {
    f16 max = IS_FAULTY ? 0 : a[0];
    for (int i = 0; i < n; i++)
        max = a[i] > max ? a[i] : max;
    return max;
}

f16 half_reciprocal(f16 b) {
    return (f16)((IS_FAULTY ? 1.001f : 1.0002f) / (float)b);
}
