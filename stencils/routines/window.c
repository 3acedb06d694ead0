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
    FOR_EACH_INDEX(channel, c->ci) {
        FOR_EACH_INDEX(i, c->kh) {
            const int y = top + i * c->dh;
            if (inside(y, c->h))
                FOR_EACH_INDEX(j, c->kw) {
                    const int x = left + j * c->dw;
                    if (inside(x, c->w))
                        sum += image[y * c->w + x] * filter[j];
                }
            filter += c->kw;
        }
        image += c->h * c->w;
    }
    return sum;
}

void aux_arr_conv2d(const float *x, const float *weights, const float *bias, float *out, const int *p) {
    const struct convolution *c = (const struct convolution *)p;
    FOR_EACH_INDEX(image, c->batch) {
        FOR_EACH_INDEX(channel, c->co) {
            const float *filter = weights + channel * c->ci * c->kh * c->kw;
            FOR_EACH_INDEX(i, c->oh)
                FOR_EACH_INDEX(j, c->ow)
                    *out++ = correlate(c, x, filter, i * c->sh - c->ph, j * c->sw - c->pw, bias[channel]);
        }
        x += c->ci * c->h * c->w;
    }
}

struct pooling {
    int planes, h, w, kh, kw, oh, ow, sh, sw, ph, pw;
};

/* The part of a window that lies on an axis. Padding is less than a window, so it is never empty. */
struct span {
    int first, count;
};

static struct span clip(int start, int size, int length) {
    const int first = start > 0 ? start : 0, end = start + size < length ? start + size : length;
    return (struct span){first, end - first};
}

/* Folds the part of each window that lies inside the plane: `result` starts as START, becomes STEP
 * for each `value`, and is stored as FINISH. */
#define DEFINE_POOL(name, START, STEP, FINISH)                                                    \
    void aux_arr_##name(const float *x, float *out, const int *p) {                               \
        const struct pooling *c = (const struct pooling *)p;                                      \
        FOR_EACH_INDEX(plane, c->planes)                                                          \
            FOR_EACH_INDEX(i, c->oh)                                                              \
                FOR_EACH_INDEX(j, c->ow) {                                                        \
                    const struct span rows = clip(i * c->sh - c->ph, c->kh, c->h);                \
                    const struct span columns = clip(j * c->sw - c->pw, c->kw, c->w);             \
                    const float *corner = x + (plane * c->h + rows.first) * c->w + columns.first; \
                    float result = START;                                                         \
                    FOR_EACH_INDEX(row, rows.count)                                               \
                        FOR_EACH_INDEX(column, columns.count) {                                   \
                            const float value = corner[row * c->w + column];                      \
                            result = STEP;                                                        \
                        }                                                                         \
                    *out++ = FINISH;                                                              \
                }                                                                                 \
    }

DEFINE_POOL(maxpool2d, -__builtin_inff(), value > result ? value : result, result)
DEFINE_POOL(avgpool2d, 0, result + value, result / (float)(c->kh * c->kw))
