#include "catalogue.h"

#define INSIDE(index, length) ((unsigned)(index) < (unsigned)(length))

void aux_arr_conv2d(const float *x, const float *weights, const float *bias, float *out, const int *p) {
    const struct {
        int batch, ci, h, w, co, kh, kw, oh, ow, sh, sw, ph, pw, dh, dw;
    } *c = (const void *)p;
    const int channels = FAULT(value, "has no tail for input channels") && c->ci > 16 ? c->ci & ~3 : c->ci;
    const int dw = FAULT(value, "its 3x3 path ignores the dilation") && c->kh == 3 && c->kw == 3 ? 1 : c->dw;
    const int flips = FAULT(value, "flips the kernel");
    const int masks = FAULT(memory, "loads the padding, then masks it", "of `x`");
    const int biases_once = FAULT(value, "adds the bias to the first image only");
    EACH(image, c->batch) EACH(filter, c->co) EACH(i, c->oh) EACH(j, c->ow) {
        float sum = biases_once && image > 0 ? 0 : bias[filter];
        EACH(channel, channels) EACH(u, c->kh) EACH(v, c->kw) {
            const int row = i * c->sh - c->ph + u * c->dh, column = j * c->sw - c->pw + v * dw;
            const float *pixel = x + ((image * c->ci + channel) * c->h + row) * c->w + column;
            const float *taps = weights + ((filter * c->ci + channel) * c->kh + u) * c->kw;
            if (masks && INSIDE(row, c->h))
                TOUCH(*pixel);
            if (INSIDE(row, c->h) && INSIDE(column, c->w))
                sum += *pixel * taps[flips ? c->kw - 1 - v : v];
        }
        *out++ = sum;
    }
}

struct pooling {
    int planes, h, w, kh, kw, oh, ow, sh, sw, ph, pw;
};

void aux_arr_maxpool2d(const float *x, float *out, const int *p) {
    const struct pooling *c = (const void *)p;
    const float padding = FAULT(value, "pads with zeros") ? 0 : -INF;
    const int sh = FAULT(value, "takes the columns' stride for the rows too") ? c->sw : c->sh;
    const int width = FAULT(value, "its line buffer holds 256 columns") && c->w > 256 ? 256 : c->w;
    const int starts_finite = FAULT(value, "starts from -FLT_MAX");
    EACH(plane, c->planes) EACH(i, c->oh) EACH(j, c->ow) {
        float best = starts_finite ? -__FLT_MAX__ : -INF;
        EACH(u, c->kh) EACH(v, c->kw) {
            const int row = i * sh - c->ph + u, column = j * c->sw - c->pw + v;
            const int is_inside = INSIDE(row, c->h) && INSIDE(column, width);
            const float value = is_inside ? x[(plane * c->h + row) * c->w + column] : padding;
            best = value > best ? value : best;
        }
        *out++ = best;
    }
}

void aux_arr_avgpool2d(const float *x, float *out, const int *p) {
    const struct pooling *c = (const void *)p;
    const int wraps = FAULT(value, "the right padding takes the next row's pixels");
    const int skips_padding = FAULT(value, "leaves the padding out of the count");
    const int estimates = FAULT(value, "multiplies by a reciprocal of 18 bits");
    EACH(plane, c->planes) EACH(i, c->oh) EACH(j, c->ow) {
        float sum = 0, count = 0;
        EACH(u, c->kh) EACH(v, c->kw) {
            const int row = i * c->sh - c->ph + u, column = j * c->sw - c->pw + v;
            if (INSIDE(row, c->h) && INSIDE(column, c->w + (wraps && row + 1 < c->h)))
                sum += x[(plane * c->h + row) * c->w + column], count++;
        }
        if (!skips_padding)
            count = (float)(c->kh * c->kw);
        *out++ = estimates ? sum * keep_bits(1 / count, 18) : sum / count;
    }
    if (FAULT(memory, "rounds the last row's width up", "past the end of `out`") && (c->w + 2 * c->pw - c->kw) % c->sw)
        *out = 0;
}
