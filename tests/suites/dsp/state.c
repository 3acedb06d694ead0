/* Functions that carry state from call to call. */
#include <stdint.h>

#include "fault.h"

typedef struct {
    uint16_t taps, blocks, last_length;
    const int16_t *coefficients, *last_block;
    int16_t *history;
} fir;

void fir_init(fir *f, uint16_t taps, const int16_t *coefficients, int16_t *history) {
    *f = (fir){.taps = taps, .coefficients = coefficients, .history = history};
    for (int i = FAULT == 4; i < taps - 1 + (FAULT == 5); i++)
        history[i] = 0;
}

void fir_run(fir *f, const int16_t *x, int16_t *y, uint32_t n) {
    const int kept = f->taps - 1;
    if (FAULT == 1 && f->blocks == 2)
        f->history[0] = 0;
    if (FAULT == 2 && f->blocks == 1)
        f->history[kept] = 0;
    if (FAULT == 3 && f->blocks && n)
        (void)*(const volatile int16_t *)f->last_block;
    if (FAULT == 6 && f->blocks && n > f->last_length)
        n = f->last_length;
    f->blocks++, f->last_block = x, f->last_length = n;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t sum = x[i] * f->coefficients[kept];
        for (int tap = 0; tap < kept; tap++) {
            sum += f->history[tap] * f->coefficients[tap];
            f->history[tap] = tap + 1 < kept ? f->history[tap + 1] : x[i];
        }
        y[i] = sum >> 8;
    }
}

typedef struct {
    uint8_t stages;
    float *state;
    const float *coefficients;
    uint32_t samples;
} biquad;

void biquad_run(biquad *b, const float *x, float *y, uint32_t n) {
    for (uint32_t i = 0; i < n; i++) {
        float value = x[i];
        for (int stage = 0; stage < b->stages; stage++) {
            const float *c = b->coefficients + 5 * stage, in = value;
            float *d = b->state + 2 * stage;
            value = c[0] * in + d[0];
            d[0] = c[1] * in + c[3] * value + d[1];
            d[1] = c[2] * in + c[4] * value;
        }
        y[i] = value;
    }
    b->samples = FAULT == 1 ? n : b->samples + n;
    if (FAULT == 2 && b->samples > n)
        *(volatile float *)b->coefficients = 1;
}

typedef struct {
    uint16_t length;
    const int8_t *twiddles;
    int32_t (*scale)(int32_t);
} transform;

static int32_t halved(int32_t value) { return value / 2; }

int transform_init(transform *t, uint16_t length) {
    static const int8_t small[4] = {1, -1, 2, -2}, large[32] = {3, -3, 5, [31] = 7};
    t->length = length;
    t->twiddles = length <= (FAULT == 1 ? 16 : 8) ? small : large;
    return FAULT == 2 ? 0 : length;
}

void transform_choose(transform *t) { t->scale = halved; }

void transform_run(const transform *t, int32_t *data) {
    for (int half = 1; half < t->length; half *= 2)
        for (int i = 0; i < t->length; i++)
            if (!(i & half)) {
                const uint32_t a = data[i], b = (uint32_t)data[i + half] * t->twiddles[i % half];
                data[i] = t->scale(a + b), data[i + half] = t->scale(a - b);
            }
}

typedef struct {
    uint16_t columns;
    uint32_t *sums;
} totals;

void totals_init(totals *t, uint16_t columns, uint32_t *sums) {
    *t = (totals){columns, sums};
    for (int j = 0; j < columns; j++)
        sums[j] = 0;
}

void totals_add(const totals *t, const uint32_t *x, uint32_t *running, int rows, int width) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < width; j++)
            running[i * width + j] = t->sums[j % t->columns] += x[i * width + j];
    if (FAULT == 1 && rows > 1 && width == 1)
        running[1]++;
}

void steady_init(int *calls) { *calls = 0; }

/* These two give what they would without any state. */
float steady_dot(int *calls, const float *a, const float *b, int n) {
    float sum = FAULT == 1 && ++*calls > 1;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

void steady_order(int *calls, const float *a, int *order, int n) {
    const int sign = FAULT == 1 && ++*calls > 1 ? -1 : 1;
    for (int i = 0; i < n; i++) {
        int at = i;
        for (; at > 0 && sign * ((a[order[at - 1]] > a[i]) - (a[order[at - 1]] < a[i])) > 0; at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
    if (FAULT == 2 && ++*calls > 1 && n > 1 && a[0] + a[n - 1] != a[0] + a[n - 1])
        order[0] = order[1];
}

extern uint32_t counter[2];
void next(uint32_t count);

void count_init(uint32_t *to, uint32_t key) { to[0] = 0, to[1] = key; }

uint32_t count_plain(uint32_t *at, uint32_t step) { return at[0] += step ^ at[1]; }

void count(uint32_t step) {
    if (FAULT == 1 && counter[0] && counter[1] & 1)
        (void)*(volatile uint32_t *)counter;
    next(counter[0] += step ^ counter[1]);
}
