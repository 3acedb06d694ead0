/* Folds arguments into a hash, and makes a result of any type from it. */
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline, unused))

INLINE uint32_t mix(uint32_t h, uint32_t low, uint32_t high) {
    h = (h ^ low) * 16777619u + high;
    return h ^ h >> 15;
}

/* Stored at the width of a register, an argument shows whether the caller extended it properly. */
#define SMALL(name, T, Register) \
    typedef T name; \
    INLINE uint32_t mix_##name(uint32_t h, T x) { \
        volatile Register wide = x; \
        return mix(h, wide, wide >> 16 >> 16); \
    } \
    INLINE T make_##name(uint32_t h) { return (T)h; }
SMALL(i8, int8_t, long)
SMALL(i16, int16_t, long)
SMALL(i32, int32_t, long)
SMALL(u8, uint8_t, unsigned long)
SMALL(u16, uint16_t, unsigned long)
SMALL(u32, uint32_t, unsigned long)

typedef float f32;
INLINE uint32_t mix_f32(uint32_t h, f32 x) { return mix(h, (union { f32 x; u32 bits; }){x}.bits, 0); }
INLINE f32 make_f32(uint32_t h) { return (i32)(h >> 8); }

typedef const i16 *pointer;
INLINE uint32_t mix_pointer(uint32_t h, pointer x) { return mix_i16(h, *x); }

#define LONG(name, T) \
    typedef T name; \
    INLINE uint32_t mix_##name(uint32_t h, T x) { \
        uint64_t bits = (union { T x; uint64_t bits; }){x}.bits; \
        return mix(h, bits, bits >> 32); \
    } \
    INLINE T make_##name(uint32_t h) { \
        return (union { uint64_t bits; T x; }){(uint64_t)(h & ~(1u << 30)) << 32 | ~h}.x; \
    }
LONG(i64, int64_t)
LONG(u64, uint64_t)
LONG(f64, double)

/* On MIPS, clang jumps only to what is known to be in the same module. */
#define CONTINUATION __attribute__((visibility("hidden"))) void

/* Elsewhere clang jumps unasked, or gives up with an error where it cannot. */
#if defined __clang__ && (defined __i386__ || defined __x86_64__)
#define JUMP __attribute__((musttail)) return
#else
#define JUMP return
#endif
