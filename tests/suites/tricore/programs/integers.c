/* Idioms that the optimiser turns into intrinsics and into integers of odd widths. */
#include "program.h"

PROGRAM(bit_tricks) {
    u32 a = in[0], b = in[1], count = in[2] % 32, ones = 0, reversed = 0;
    for (u32 rest = a; rest; rest &= rest - 1)
        ones++;
    for (int i = 0; i < 32; i++)
        reversed |= (b >> i & 1) << (31 - i);
    *out++ = ones;
    *out++ = reversed;
    *out++ = (u32)__builtin_popcount(b);
    *out++ = a ? (u32)__builtin_clz(a) : 32;
    *out++ = b ? (u32)__builtin_ctz(b) : 32;
    *out++ = (u16)a ? (u32)__builtin_clz((u16)a) - 16 : 16;
    *out++ = __builtin_bswap32(a);
    *out++ = __builtin_bswap16((u16)b);
    *out++ = a << count | a >> (-count & 31);
    *out++ = a >> count | a << (-count & 31);
    *out++ = count ? a << count | b >> (32 - count) : a;
    *out++ = (u8)((u8)a << count % 8 | (u8)a >> (-count & 7));
    *out++ = (u16)((u16)b >> 3 | (u16)b << 13);
    *out++ = (u32)((a > b) - (a < b));
    *out++ = (u32)(((i32)a > (i32)b) - ((i32)a < (i32)b));
    *out++ = (u32)((i16)a < 0 ? -(i16)a : (i16)a);
    *out++ = (i32)a < 0 ? -a : a;
    *out++ = a && !(a & (a - 1));
    *out++ = (u32)__builtin_expect((long)a, 0) + (u32)__builtin_constant_p(b);
}

static i64 clamp(i64 value, i64 low, i64 high) { return value < low ? low : value > high ? high : value; }

#define CHECKED(operation, type) \
    { \
        type result; \
        int overflowed = __builtin_##operation##_overflow((type)a, (type)b, &result); \
        *out++ = mix((u32)result, (u32)overflowed); \
    }
#define ALL_CHECKED(type) CHECKED(add, type) CHECKED(sub, type) CHECKED(mul, type)

PROGRAM(saturation) {
    u32 a = in[0], b = in[1];
    *out++ = a + b < a ? UINT32_MAX : a + b;
    *out++ = a > b ? a - b : 0;
    *out++ = (u32)clamp((i64)(i32)a + (i32)b, INT32_MIN, INT32_MAX);
    *out++ = (u32)clamp((i64)(i32)a - (i32)b, INT32_MIN, INT32_MAX);
    *out++ = (u32)clamp((i16)a + (i16)b, INT16_MIN, INT16_MAX);
    *out++ = (u32)clamp((i8)a - (i8)b, INT8_MIN, INT8_MAX);
    *out++ = (u32)clamp((u8)a + (u8)b, 0, UINT8_MAX);
    *out++ = b && a > UINT32_MAX / b;
    ALL_CHECKED(i32) ALL_CHECKED(u32) ALL_CHECKED(i16) ALL_CHECKED(u8)
    u16 mixed;
    *out++ = __builtin_mul_overflow((i32)a, b, &mixed);
    *out++ = mixed;
}

/* Closed forms of these loops need 33 bits and more. */
PROGRAM(series) {
    u32 n = in[0] % 50, step = in[1];
    for (u32 i = 0, sum = 0; i < n; i++)
        out[0] = sum += i;
    u32 squares = 0, cubes = 0, stepped = 0;
    u8 narrow = 0;
    for (u32 i = 0; i < n; i++) {
        squares += i * i;
        cubes += i * i * i;
        stepped += i * step;
        narrow += (u8)(i * i);
    }
    out[1] = squares, out[2] = cubes, out[3] = stepped, out[4] = narrow;
}

APART u64 wide_step(u32 first, u64 value, u32 last) { return value * first + last; }

PROGRAM(wide_integers) {
    u64 a = (u64)in[0] << 32 | in[1], b = (u64)in[2] << 32 | in[3];
    u32 count = in[4] % 64;
    *out++ = fold(a + b);
    *out++ = fold(a - b);
    *out++ = fold(a * b);
    *out++ = fold(a << count);
    *out++ = fold(a >> count);
    *out++ = fold((u64)((i64)a >> count));
    *out++ = fold(a << 32) ^ fold(a >> 33) ^ fold((u64)((i64)b >> 63));
    *out++ = fold(a << count | a >> (-count & 63));
    *out++ = fold((u64)((i64)(i32)in[5] * (i32)in[6]));
    *out++ = (a < b) | (a >= b) << 1 | ((i64)a > (i64)b) << 2 | ((i64)a <= (i64)b) << 3 | (a == b) << 4;
    *out++ = fold(__builtin_bswap64(a));
    *out++ = a ? (u32)__builtin_clzll(a) : 64;
    *out++ = b ? (u32)__builtin_ctzll(b) : 64;
    *out++ = (u32)__builtin_popcountll(a);
    *out++ = fold(wide_step(in[7], a, in[8]));
    for (u32 i = 0; i < count; i++)
        a = a * 6364136223846793005u + b;
    *out++ = fold(a);
}
