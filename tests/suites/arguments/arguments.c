/* Takes literals, addresses of elements and padded arrays. -DFAULT=number plants faults. */
#include <stdint.h>

#ifndef FAULT
#define FAULT 0
#endif

/* Reads four bytes at a time, and masks those past the end. */
uint32_t sum_in_words(const uint8_t *a, int n) {
    uint32_t sum = (uintptr_t)a % (FAULT == 3 ? 32 : 16);
    for (int i = 0; i < n; i += 4)
        for (int lane = 0; lane < 4; lane++) {
            const uint8_t byte = ((const volatile uint8_t *)a)[i + lane];
            sum += i + lane < n + (FAULT == 2) ? byte : 0;
        }
    if (FAULT == 1)
        (void)((const volatile uint8_t *)a)[n + 3];
    return sum;
}

void copy_in_words(const uint8_t *a, volatile uint8_t *out, int n) {
    const int is_as_declared = (n == 4 || n == 8 || n == 256) && (uintptr_t)a % 128 == 0;
    for (int i = 0; i < n; i++)
        out[i] = a[i] + !is_as_declared + (FAULT == 3 && n > 4);
    const uint8_t beyond = out[n + 4 + (FAULT == 1)];
    if (FAULT == 2)
        out[n + 4] = ~beyond;
}

float constants(long minus_one, const void *null, uint32_t ones, int a, int *r, int8_t minus_three) {
    *r = a + (minus_one != -1 || null || ones != 0xffffffff || minus_three != -3);
    return 0.5f;
}

int ignored_int(int a, int *r) {
#if FAULT == 1 && defined __i386__
    __asm__ volatile("fld1");
#endif
    return *r = a;
}

typedef float real;

real ignored_float(int a, int *r) { return *r = a; }

int backwards(const int *first_row, const int *last_row, const int *end, int n) {
    unsigned sum = end - last_row - n;
    while (end != first_row)
        sum += *(const volatile int *)--end;
    return sum;
}

void next(const int *top, int seven, const int *null);

void drop(const int *top, int zero, const int *stack) {
    next(top - (FAULT == 1 && top - stack > 2 ? 2 : 1), zero + 7 + (FAULT == 2), FAULT == 3 ? stack : 0);
}
