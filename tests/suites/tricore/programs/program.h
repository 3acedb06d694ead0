/* A program maps 16 words to 32, with no undefined behaviour, and the same on every target. */
#include <stddef.h>
#include <stdint.h>

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;

#define APART static __attribute__((noinline, unused))

#define PROGRAM(name) \
    static void name##_body(const u32 *in, u32 *out); \
    void program_##name(const u32 *in, u32 *out) { \
        for (int i = 0; i < 32; i++) \
            out[i] = 0; \
        name##_body(in, out); \
    } \
    static void name##_body(const u32 *in, u32 *out)

static inline u32 bits_of(float value) {
    return (union { float value; u32 bits; }){.value = value}.bits;
}

static inline float float_of(u32 bits) {
    return (union { u32 bits; float value; }){.bits = bits}.value;
}

/* Removes what targets may disagree on: subnormals, the edge of underflow, and a NaN's bits. */
static inline float tame(float value) {
    u32 magnitude = bits_of(value) & 0x7fffffff;
    if (magnitude > 0x7f800000)
        return float_of(0x7fc00000);
    return magnitude < 0x02000000 ? float_of(bits_of(value) ^ magnitude) : value;
}

/* Zeros, infinities and NaNs are too rare among random bits. */
static inline float any_float(u32 bits) {
    static const float special[] = {-0.0f, __builtin_inff(), -__builtin_inff(), __builtin_nanf("")};
    if (bits % 8 == 1)
        return special[bits / 8 % 4];
    return bits % 8 < 5 ? (i16)bits / 64.0f : tame(float_of(bits));
}

static inline i32 to_signed(float value) { return value > -2e9f && value < 2e9f ? (i32)value : 7; }
static inline u32 to_unsigned(float value) { return value > -1.0f && value < 4e9f ? (u32)value : 9; }
static inline int divides(i32 a, i32 b) { return b != 0 && !(a == INT32_MIN && b == -1); }
static inline i32 quotient(i32 a, i32 b) { return divides(a, b) ? a / b : a; }
static inline i32 modulus(i32 a, i32 b) { return divides(a, b) ? a % b : b; }
static inline u32 mix(u32 hash, u32 value) { return (hash << 5 | hash >> 27) * 0x9e3779b1u + value; }
static inline u32 fold(u64 value) { return mix((u32)(value >> 32), (u32)value); }
