/* The files beside this one are correct code, until one of their FAULT conditions is made true.
 *
 *     FAULT(kind, "what is wrong")   FAULT(kind, "what is wrong", "words that the message must hold")
 *
 * Each stands on one line, inside the function whose trial must fail. catalogue.rs reads them, and
 * plants a fault by defining PLANTED(line). With GOOD_CALLS, it begins only after so many calls,
 * so each condition is evaluated once in a call. */
#include <stdint.h>

#include "../../../stencils/stencils.h"

#ifndef PLANTED
#define PLANTED(line) 0
#endif
#ifdef GOOD_CALLS
#define FAULT(...) (PLANTED(__LINE__) && ({ static int calls; calls == GOOD_CALLS || !++calls; }))
#else
#define FAULT(...) PLANTED(__LINE__)
#endif

#define EACH(i, n) for (int i = 0; i < (n); i++)
/* A load whose value nothing uses, like the spare lanes of a vector. */
#define TOUCH(element) ((void)*(const volatile int *)&(element))
/* A store of the value that is already there, like the masked lanes of a blend. */
#define REWRITE(element) (*(volatile int *)&(element) = *(volatile int *)&(element))
#define OFFSET(pointer, alignment) ((int)((uintptr_t)(pointer) % (alignment)))
#define BITS(value) ((element){.as_float = (value)}.as_int)
#define FLOAT(bits) ((element){.as_int = (bits)}.as_float)
#define ABS __builtin_fabsf
#define INF __builtin_inff()

static inline float keep_bits(float value, int fraction_bits) {
    return FLOAT(BITS(value) & -(1 << (23 - fraction_bits)));
}

static inline float flushed(float value) {
    return BITS(value) & 0x7f800000 ? value : 0;
}
