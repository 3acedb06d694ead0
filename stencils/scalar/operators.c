/* Arithmetic, comparisons and bit operations on operands that arrive as arguments. */
#include "../stencils.h"

/* Converts both operands to T, as `a` and `b`; passes on `value`, an R, and the second operand. */
#define BINARY(name, A, B, T, R, value)                                        \
    STENCIL(name##_##A##_##B, (OPERAND(A) first, OPERAND(B) second),           \
            const T a = (T)UNPACK(A, first); const T b = (T)UNPACK(B, second), \
            result_##R##_##B, PACK(R, value), second)

#define UNARY(name, A, R, value) \
    STENCIL(name##_##A, (OPERAND(A) operand), const A a = UNPACK(A, operand), result_##R, PACK(R, value))

/* Whether C's division, which rounds towards zero, came out above the floor. */
static inline int rounds_up(int a, int b) {
    return a % b != 0 && (a < 0) != (b < 0);
}

static inline float floor_float(float x) {
    /* From 2^23 up every float is whole. The test also lets NaN through. */
    if (!(__builtin_fabsf(x) < 0x1p23f))
        return x;
    const float whole = (float)(int)x;
    /* Returning x itself keeps the sign of a zero. */
    return whole == x ? x : whole > x ? whole - 1 : whole;
}

#define DEFINE_COMMON(A, B, T)                \
    BINARY(add, A, B, wrapping_##T, T, a + b) \
    BINARY(sub, A, B, wrapping_##T, T, a - b) \
    BINARY(mul, A, B, wrapping_##T, T, a * b) \
    BINARY(div, A, B, float, float, a / b)    \
    BINARY(min, A, B, T, T, a < b ? a : b)    \
    BINARY(max, A, B, T, T, a > b ? a : b)    \
    BINARY(gt, A, B, T, int, a > b)           \
    BINARY(ge, A, B, T, int, a >= b)          \
    BINARY(eq, A, B, T, int, a == b)          \
    BINARY(ne, A, B, T, int, a != b)
FOR_EACH_PAIR(DEFINE_COMMON)

#define DEFINE_FLOORDIV(A, B, T) BINARY(floordiv, A, B, T, T, floor_float(a / b))
FOR_EACH_FLOAT_PAIR(DEFINE_FLOORDIV)

BINARY(floordiv, int, int, int, int, a / b - rounds_up(a, b))
BINARY(mod, int, int, int, int, a % b + (rounds_up(a, b) ? b : 0))
BINARY(bwand, int, int, int, int, a & b)
BINARY(bwor, int, int, int, int, a | b)
BINARY(bwxor, int, int, int, int, a ^ b)
BINARY(lshift, int, int, wrapping_int, int, a << b)
BINARY(rshift, int, int, int, int, a >> b)

#define DEFINE_UNARY(A)                \
    UNARY(neg, A, A, -(wrapping_##A)a) \
    UNARY(sign, A, int, (a > 0) - (a < 0))
FOR_EACH_TYPE(DEFINE_UNARY)

UNARY(abs, int, int, a < 0 ? -(wrapping_int)a : (wrapping_int)a)
UNARY(abs, float, float, __builtin_fabsf(a))
