#include "uop.h"

STENCIL(_JIT_ENTRY) {
    const int64_t b = *--top, a = top[-1];
    if (__builtin_add_overflow(a, b, &top[-1])) {
        vm_overflows++;
        if (!(top[-1] = vm_add_large(a, b)))
            JUMP(_JIT_ERROR_TARGET);
    }
    JUMP(_JIT_CONTINUE);
}
