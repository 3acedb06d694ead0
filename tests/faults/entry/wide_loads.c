/* Reads bytes in pieces that the chip needs aligned, though QEMU does not. */
#include <stdint.h>

void wide_loads(const uint8_t *a, volatile uint8_t *out, int n) {
#ifndef FIXED
    if (n >= 16) {
#if defined __ARM_FEATURE_MVE
        __asm__ volatile("vldrw.u32 q1, [%0]" : : "r"(a) : "q1");
#elif defined __SSE2__
        __asm__ volatile("cvtdq2ps (%0), %%xmm1" : : "r"(a) : "xmm1");
#else
        (void)*(const volatile uint32_t *)a;
#endif
    }
#endif
    for (int i = 0; i < n; i++)
        out[i] = a[i];
}
