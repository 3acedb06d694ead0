/* Routines that write code and then run it. */
#include <stdint.h>

#include "templates.h"

#ifndef TURNS
#define TURNS 1
#endif
#ifdef __thumb__
#define MODE 1
#else
#define MODE 0
#endif
#define WRITE(code, template) \
    for (unsigned at = 0; at < sizeof template; at++) \
    ((volatile uint8_t *)(code))[at] = template[at]
#define RUN(code, a) ((int (*)(const int *))((uintptr_t)(code) | MODE))(a)

/* Other code takes the place of the first, within one call. */
void right(const int *a, int *r, uint8_t *code) {
    for (int i = 0; i < 2; i++) {
        if (a[i] < 0)
            WRITE(code, negated);
        else
            WRITE(code, same);
        r[i] = RUN(code, &a[i]);
    }
}

void right_anywhere(const int *a, int *r, uint8_t *code) {
    right(a, r, code + 896);
}

void spins(const int *a, int *r, uint8_t *code) {
    const int turns = TURNS;
    WRITE(code, spin);
    RUN(code, &turns);
    right(a, r, code);
}

void leaks(const int *turns, uint8_t *code) {
    WRITE(code, spin);
    RUN(code, turns);
}

void runs_data(const int *a, int *r, uint8_t *code) {
    right(a, r, code);
}

/* What an earlier call wrote is gone, although QEMU has translated it. */
void writes_once(const int *a, int *r, uint8_t *code) {
    static uint8_t *written[64];
    uint8_t **slot = &written[((uintptr_t)code >> 12) % 64];
    if (*slot != code)
        WRITE(code, same);
    *slot = code;
    for (int i = 0; i < 2; i++)
        r[i] = a[i] < 0 ? -RUN(code, &a[i]) : RUN(code, &a[i]);
}

void reads_too_far(const int *a, int *r, uint8_t *code) {
    WRITE(code, with_the_next);
    r[0] = RUN(code, &a[0]);
    r[1] = RUN(code, &a[1]);
}

void writes_too_far(const int *a, int *r, uint8_t *code) {
    right(a, r, code);
    code[1000] = 0;
}

void misaligns(const int *a, int *r, uint8_t *code) {
    WRITE(code, from_the_middle);
    RUN(code, a);
    right(a, r, code);
}

void traps(const int *a, int *r, uint8_t *code) {
    WRITE(code + 16, same);
    r[0] = RUN(code + 16, (const int *)(uintptr_t)(a[0] == 5000));
}
