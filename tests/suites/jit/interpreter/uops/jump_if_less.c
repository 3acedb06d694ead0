#include "uop.h"

STENCIL(_JIT_ENTRY) {
    top -= 2;
    if (top[0] < top[1])
        JUMP(_JIT_JUMP_TARGET);
    JUMP(_JIT_CONTINUE);
}
