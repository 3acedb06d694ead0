/* Loads that QEMU overstates. Each reads right up to an end of `a`, or STRAY elements beyond it. */
#include <immintrin.h>

/* What is loaded goes unused, so only a guard or the tracer can tell. */
#define READS(name, elements, instruction)                                  \
    void name(const float *a, int n) {                                      \
        for (int i = 0; i + elements <= n + STRAY; i++)                     \
            __asm__ volatile(instruction : : "m"(a[i]) : "xmm0", "memory"); \
    }

READS(converts_two, 2, "cvtdq2pd %0, %%xmm0")
READS(unpacks, 1, "punpcklbw %0, %%mm0; emms")

#ifdef __AVX2__
READS(fuses_float, 1, "vfmadd231ss %0, %%xmm1, %%xmm0")
READS(fuses_double, 2, "vfnmsub132sd %0, %%xmm1, %%xmm0")
READS(converts_four, 4, "vcvtdq2pd %0, %%ymm0")
READS(shifts, 4, "vpsrld %0, %%ymm1, %%ymm0")
READS(inserts, 4, "vinsertf128 $1, %0, %%ymm1, %%ymm0")

/* The registers whose numbers take a fourth bit. */
static void load_masked(const float *from, long index, __m256i lanes) {
    register const float *base __asm__("r13") = from + 64;
    register long offset __asm__("r12") = index;
    register __m256i mask __asm__("ymm9") = lanes;
    __asm__ volatile("vmaskmovps -256(%0, %1, 4), %2, %%ymm0" : : "r"(base), "r"(offset), "x"(mask) : "xmm0");
}

static __m256i first(int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

/* The right load comes first, and must not excuse the other. Only its upper half strays. */
void masks_tail(const float *a, int n) {
    load_masked(a, n - 1, first(1));
    load_masked(a, n - 4, first(4 + STRAY));
}

void masks_head(const float *a, int n) {
    load_masked(a, -5, first(5 + (n < 3 ? n : 3)) & ~first(5 - STRAY));
}

void masks_longs(const float *a, int n) {
    volatile __m256i unused = _mm256_maskload_epi64((const long long *)(a + n - 2), first(2 + 2 * STRAY));
    (void)unused;
}
#endif
