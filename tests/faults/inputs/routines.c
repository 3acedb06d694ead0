/* With WRONG set to 1, each routine is wrong for a few shapes or values that chance seldom gives. */
#include <stdint.h>

#define EACH(i, n) for (int i = 0; i < (n); i++)

/* Where `is_fast` holds, the last output misses its last term. */
#define PRODUCT(name, is_fast)                                                            \
    void name(const float *a, const float *b, float *c, int m, int k, int n) {            \
        EACH(i, m) EACH(j, n) {                                                           \
            float sum = 0;                                                                \
            EACH(l, k - (WRONG && (is_fast) && i == m - 1)) sum += a[i * k + l] * b[l * n + j]; \
            c[i * n + j] = sum;                                                           \
        }                                                                                 \
    }

PRODUCT(only_2x2, m == 2 && k == 2 && n == 2)
PRODUCT(only_4x4, m == 4 && k == 4 && n == 4)
PRODUCT(only_8x8, m == 8 && k == 8 && n == 8)
PRODUCT(square, m == k && k == n && n > 16)
PRODUCT(multiples_of_4, (m | k | n) % 4 == 0 && m != n)
PRODUCT(multiples_of_8, (m | k | n) % 8 == 0 && m != k)
PRODUCT(multiples_of_16, (m | k | n) % 16 == 0 && n > 16)
PRODUCT(two_past_64, m > 64 && n > 64)
PRODUCT(two_past_256, k > 256 && n > 256)
PRODUCT(three_past_64, m > 64 && k > 64 && n > 64)
PRODUCT(three_past_128, m > 128 && k > 128 && n > 128)

struct convolution {
    int batch, ci, h, w, co, kh, kw, oh, ow, sh, sw, ph, pw, dh, dw;
};

static void convolve(const float *x, const float *weights, const float *bias, float *out, struct convolution p,
                     int forgets_bias) {
    EACH(image, p.batch) EACH(filter, p.co) EACH(y, p.oh) EACH(z, p.ow) {
        float sum = forgets_bias ? 0 : bias[filter];
        EACH(plane, p.ci) EACH(i, p.kh) EACH(j, p.kw) {
            const int row = y * p.sh - p.ph + i * p.dh, column = z * p.sw - p.pw + j * p.dw;
            if (row >= 0 && row < p.h && column >= 0 && column < p.w)
                sum += x[((image * p.ci + plane) * p.h + row) * p.w + column] *
                       weights[((filter * p.ci + plane) * p.kh + i) * p.kw + j];
        }
        *out++ = sum;
    }
}

#define IS(k, s, pad, d) \
    (p->kh == k && p->kw == k && p->sh == s && p->sw == s && p->ph == pad && p->pw == pad && p->dh == d && p->dw == d)
#define CONVOLUTION(name, is_fast)                                                                             \
    void name(const float *x, const float *weights, const float *bias, float *out, const struct convolution *p) { \
        convolve(x, weights, bias, out, *p, WRONG && (is_fast));                                               \
    }

CONVOLUTION(pointwise, IS(1, 1, 0, 1) && p->ci % 8 == 0 && p->ow >= 4)
CONVOLUTION(plain_3x3, IS(3, 1, 0, 1) && p->ow > 16)
CONVOLUTION(halving_3x3, IS(3, 2, 1, 1) && p->h % 2 == 0 && p->w % 2 == 0 && p->co % 4 == 0)
CONVOLUTION(same_5x5, IS(5, 1, 2, 1) && p->ow >= 8)
CONVOLUTION(dilated_3x3, IS(3, 1, 2, 2))
CONVOLUTION(wide_channels, p->ci > 32 && p->co > 32)
CONVOLUTION(large_planes, p->oh > 256 && p->ow > 256)

void halving_pool(const int8_t *x, int8_t *out, const int *p) {
    const int h = p[1], w = p[2], kh = p[3], kw = p[4], sh = p[7], sw = p[8];
    const int is_fast = WRONG && kh == 2 && kw == 2 && sh == 2 && sw == 2 && p[6] >= 16;
    EACH(plane, p[0]) EACH(y, p[5]) EACH(z, p[6]) {
        int8_t best = INT8_MIN;
        EACH(i, kh - is_fast) EACH(j, kw) {
            const int8_t value = x[(plane * h + y * sh + i) * w + z * sw + j];
            best = value > best ? value : best;
        }
        *out++ = best;
    }
}

/* Each accumulator overflows only at the greatest length, with every element at one end. */
#define SUM(name, type, narrow)                \
    int64_t name(const type *a, int n) {       \
        int64_t sum = 0;                       \
        EACH(i, n) sum += a[i];                \
        return WRONG ? (narrow)sum : sum;      \
    }

SUM(sum_u8, uint8_t, uint16_t)
SUM(sum_i8, int8_t, int16_t)
SUM(sum_i16, int16_t, int32_t)

int32_t dot_u8_i8(const uint8_t *a, const int8_t *b, int n) {
    int32_t sum = 0;
    EACH(i, n) sum += a[i] * b[i];
    return WRONG ? (int32_t)((uint32_t)sum << 8) >> 8 : sum;
}

/* Rounds ties away from zero, for the longest integers only. */
float i32_to_f32(int32_t a) {
    return WRONG && a > 1 << 30 && (a & 127) == 64 ? (float)(a + 1) : (float)a;
}

float i64_to_f32(int64_t a) {
    const volatile double wide = a;
    return WRONG ? (float)wide : (float)a;
}

/* Both halve a long integer to make it signed, and lose the bit that breaks a tie. */
float u64_to_f32(uint64_t a) {
    return WRONG && a >> 63 ? 2 * (float)(int64_t)(a >> 1) : (float)a;
}

double u64_to_f64(uint64_t a) {
    return WRONG && a >> 63 ? 2 * (double)(int64_t)(a >> 1) : (double)a;
}

void convert_all(const int64_t *a, float *out, int n) {
    EACH(i, n) out[i] = i64_to_f32(a[i]);
}

/* Rounds a subnormal result twice: to full precision, and then to its place. */
#define OPERATION(name, type, operator, least, scale)                      \
    type name(type a, type b) {                                            \
        const type result = a operator b;                                  \
        const volatile type raised = a * scale operator b;                 \
        const int is_tiny = result > -least && result < least && raised - raised == 0; \
        return WRONG && is_tiny ? raised / scale : result;                 \
    }

OPERATION(mul_f32, float, *, 0x1p-126f, 0x1p40f)
OPERATION(div_f32, float, /, 0x1p-126f, 0x1p40f)
OPERATION(mul_f64, double, *, 0x1p-1022, 0x1p200)
OPERATION(div_f64, double, /, 0x1p-1022, 0x1p200)

void multiply_all(const double *a, const double *b, double *out, int n) {
    EACH(i, n) out[i] = mul_f64(a[i], b[i]);
}

/* Wrong only if a whole array has these bits, and without a branch that would lead the search there. */
#define ADDITION(name, length, array, all_bits)                            \
    void name(const float *a, const float *b, float *out, int n) {         \
        union { float value; uint32_t bits; } it;                          \
        uint32_t differences = n < 12;                                     \
        EACH(i, length) it.value = array[i], differences |= it.bits ^ all_bits; \
        EACH(i, length) {                                                  \
            it.value = a[i] + b[i];                                        \
            it.bits ^= (WRONG && !differences) << 30;                      \
            out[i] = it.value;                                             \
        }                                                                  \
    }

ADDITION(all_minus_infinity, n, a, 0xff800000)
ADDITION(twelve_infinities, 12, b, 0x7f800000)
