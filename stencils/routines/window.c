/* Convolution and pooling: a window slides over padded planes. */
#include "../stencils.h"

/* Whether 0 <= index < length. */
static int inside(int index, int length) {
    return (unsigned)index < (unsigned)length;
}

struct convolution {
    int batch, ci, h, w, co, kh, kw, oh, ow, sh, sw, ph, pw, dh, dw;
};

/* Adds to `sum` one filter's response to the window of one image whose corner is at (top, left). */
static float correlate(const struct convolution *c, const float *image, const float *filter, int top, int left,
                       float sum) {
    for (int channel = 0; channel < c->ci; channel++, image += c->h * c->w)
        for (int i = 0, y = top; i < c->kh; i++, y += c->dh, filter += c->kw) {
            if (!inside(y, c->h))
                continue;
            for (int j = 0, x = left; j < c->kw; j++, x += c->dw)
                if (inside(x, c->w))
                    sum += image[y * c->w + x] * filter[j];
        }
    return sum;
}

void aux_arr_conv2d(const float *x, const float *weights, const float *bias, float *out, const int *p) {
    const struct convolution *c = (const struct convolution *)p;
    for (int image = 0; image < c->batch; image++, x += c->ci * c->h * c->w)
        for (int channel = 0; channel < c->co; channel++) {
            const float *filter = weights + channel * c->ci * c->kh * c->kw;
            for (int i = 0; i < c->oh; i++)
                for (int j = 0; j < c->ow; j++)
                    *out++ = correlate(c, x, filter, i * c->sh - c->ph, j * c->sw - c->pw, bias[channel]);
        }
}

struct pooling {
    int planes, h, w, kh, kw, oh, ow, sh, sw, ph, pw;
};

static int clamp(int index, int length) {
    return index < 0 ? 0 : index > length ? length : index;
}

/* Folds the part of each window that lies inside the plane: `result` starts as START, becomes STEP
 * for each `value`, and is stored as FINISH. */
#define DEFINE_POOL(name, START, STEP, FINISH)                                             \
    void aux_arr_##name(const float *x, float *out, const int *p) {                        \
        const struct pooling *c = (const struct pooling *)p;                               \
        for (int plane = 0; plane < c->planes; plane++, x += c->h * c->w)                  \
            for (int i = 0; i < c->oh; i++)                                                \
                for (int j = 0; j < c->ow; j++) {                                          \
                    const int top = i * c->sh - c->ph, bottom = clamp(top + c->kh, c->h);  \
                    const int left = j * c->sw - c->pw, right = clamp(left + c->kw, c->w); \
                    float result = START;                                                  \
                    for (int row = clamp(top, c->h); row < bottom; row++)                  \
                        for (int column = clamp(left, c->w); column < right; column++) {   \
                            const float value = x[row * c->w + column];                    \
                            result = STEP;                                                 \
                        }                                                                  \
                    *out++ = FINISH;                                                       \
                }                                                                          \
    }

DEFINE_POOL(maxpool2d, -__builtin_inff(), value > result ? value : result, result)
DEFINE_POOL(avgpool2d, 0, result + value, result / (float)(c->kh * c->kw))
