/* Faults on Armv6-M that show from call number LATE on. */
#include <stdint.h>

void loads_words(const uint8_t *a, uint8_t *out, int n) {
    typedef volatile uint32_t __attribute__((may_alias)) word;
    static int calls;
    int i = 0;
    for (calls++; calls >= LATE && i + 4 <= n; i += 4)
        *(word *)(out + i) = *(const word *)(a + i);
    for (; i < n; i++)
        ((volatile uint8_t *)out)[i] = a[i];
}

/* These bytes are `clz r0, r0`, though the object marks them as data. */
void executes(int a) {
    static int calls;
    if (++calls == LATE)
        __asm__ volatile(".short 0xfab0, 0xf080" : : "r"(a) : "r0");
}
