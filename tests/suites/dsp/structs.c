/* Functions that take their operands in structs. */
#include <stdint.h>

#include "fault.h"

typedef struct {
    uint16_t rows;
#if FAULT == 1
    uint32_t columns;
#else
    uint16_t columns;
#endif
    int16_t *data;
} matrix;

int matrix_transpose(const matrix *from, matrix *to) {
    if (from->rows != to->columns || from->columns != to->rows)
        return -1;
    for (unsigned i = 0; i < from->rows; i++)
        for (unsigned j = 0; j < from->columns; j++)
            to->data[j * to->columns + i] = from->data[i * from->columns + j];
    if (FAULT == 2)
        to->rows = 0;
    if (FAULT == 3)
        (void)*(const volatile char *)(from + 1);
    return 0;
}

typedef struct {
    int8_t low;
    int32_t high;
} limits;

typedef struct {
    uint8_t shift;
#if FAULT == 1
    int64_t total __attribute__((packed));
#else
    int64_t total;
#endif
    const limits *limits;
    struct {
        uint8_t is_clipped;
        int16_t last[3];
    } seen;
    const int16_t *next, *end, *spare;
    void *private;
    int version;
} meter;

void meter_read(meter *m) {
    m->private = m;
    m->seen.is_clipped = m->spare != 0 || m->version != -2;
    for (const int16_t *at = m->next; at != m->end; at++) {
        m->seen.is_clipped |= *at < m->limits->low || *at > m->limits->high;
        m->total = (uint64_t)m->total + (*at >> m->shift);
        m->seen.last[(m->end - at) % (FAULT == 3 ? 2 : 3)] = *at;
    }
    if (FAULT == 2)
        m->next = m->end;
}

int limits_width(const limits *l) {
    if (FAULT == 1)
        return (unsigned)l->high - *(const int16_t *)l;
    if (FAULT == 2)
        ((volatile char *)l)[1] ^= 1;
    return (unsigned)l->high - l->low;
}

typedef struct {
    const uint8_t *next;
    uint32_t left;
} stream;

unsigned stream_drain(stream *s) {
    unsigned sum = 0;
    for (; s->left; s->left--)
        sum += *s->next++;
    return sum;
}
