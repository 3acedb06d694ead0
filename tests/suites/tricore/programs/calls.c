#include "program.h"

struct pair { i16 x; u32 y; };
struct small { u8 x, y; };
struct big { u32 words[4]; };

/* These are external, so that the optimiser leaves their signatures alone. */
#define CALLED __attribute__((noinline))

CALLED u32 many(i8 a, const u32 *p, u16 b, float c, const u32 *q, u32 d, i16 e, const u32 *r,
                const u32 *s, float f, const u32 *t, u8 g) {
    u32 values[] = {(u32)a, *p, b, bits_of(c), *q, d, (u32)e, *r, *s, bits_of(f), *t, g}, hash = 0;
    for (int i = 0; i < 12; i++)
        hash = mix(hash, values[i]);
    return hash;
}

/* A tail call that permutes its arguments, in registers and on the stack. */
CALLED u32 permuted(i8 a, const u32 *p, u16 b, float c, const u32 *q, u32 d, i16 e, const u32 *r,
                    const u32 *s, float f, const u32 *t, u8 g) {
    return many((i8)g, t, (u16)e, f, p, b, (i16)d, q, r, c, s, (u8)a);
}

CALLED u32 needs_more_stack(const u32 *in) { return many(1, in, 2, 3, in + 1, 4, 5, in + 2, in + 3, 6, in + 4, 7); }
CALLED i8 narrow_result(u32 value) { return (i8)value; }
CALLED u8 recast_result(u32 value) { return (u8)narrow_result(value); }
CALLED const u32 *larger(const u32 *p, const u32 *q) { return *p > *q ? p : q; }
CALLED uintptr_t as_integer(const u32 *p, const u32 *q) { return (uintptr_t)larger(p, q); }

CALLED struct pair swapped(u32 first, struct pair pair, struct small small, struct pair last) {
    return (struct pair){(i16)(pair.y + first + small.x), (u32)(pair.x * small.y) ^ last.y};
}

CALLED struct big rotated(struct big big, u32 by) {
    big.words[0] ^= by;
    return (struct big){{big.words[1], big.words[2], big.words[3], big.words[0]}};
}

PROGRAM(arguments) {
    out[0] = permuted((i8)in[0], in + 1, (u16)in[2], any_float(in[3]), in + 4, in[5], (i16)in[6],
                      in + 7, in + 8, any_float(in[9]), in + 10, (u8)in[11]);
    out[1] = needs_more_stack(in);
    out[2] = (u32)narrow_result(in[0]), out[3] = recast_result(in[1]);
    out[4] = *larger(in, in + 1), out[5] = *(const u32 *)as_integer(in + 2, in + 3);
    struct pair pair = {(i16)in[4], in[5]};
    pair = swapped(in[6], pair, (struct small){(u8)in[7], (u8)in[8]}, (struct pair){1, in[9]});
    out[6] = (u32)pair.x, out[7] = pair.y;
    struct big before = {{in[0], in[1], in[2], in[3]}}, after = rotated(before, in[4]);
    out[8] = before.words[0], out[9] = after.words[0], out[10] = after.words[3];
}

APART u32 twice(u32 x) { return 2 * x; }
APART u32 inverted(u32 x) { return ~x; }
APART u32 fibonacci(u32 n) { return n % 8 < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static u32 (*const functions[])(u32) = {twice, inverted, fibonacci};
CALLED u32 dispatch(u32 which, u32 x) { return functions[which % 3](x); }
CALLED u32 either(u32 x) { return x % 3 ? twice(x) : inverted(x + 1); }

PROGRAM(control_flow) {
    out[0] = dispatch(in[0], in[1]), out[1] = either(in[2]);
    u32 a = in[3], b = in[4], c = in[5];
    for (u32 i = 0; i < in[6] % 9; i++) {
        u32 first = a;
        a = b, b = c, c = first;
    }
    out[2] = a, out[3] = b, out[4] = c;
    for (int i = 0; i < 16; i++) {
        switch ((i8)in[i] / 16) {
        case -8: continue;
        case -1: a += b; /* fall through */
        case 0: case 3: b ^= a; break;
        case 7: goto done;
        default: c = mix(c, a);
        }
        a++;
    }
done:
    out[5] = a, out[6] = b, out[7] = c;
    /* A loop with two entries. */
    u32 rounds = in[7] % 6;
    if (in[8] % 2)
        goto middle;
    do {
        a = mix(a, b);
    middle:
        b = mix(b, a);
    } while (rounds--);
    out[8] = a, out[9] = b;
}

#define FOUR(step) step step step step

/* More code than a conditional branch can cross. */
PROGRAM(long_branches) {
    volatile u32 state = in[0];
    for (u32 i = 0; i < in[1] % 3; i++) {
        FOUR(FOUR(FOUR(FOUR(FOUR(state = state * 100003u + 70001u;)))))
    }
    out[0] = state;
}
