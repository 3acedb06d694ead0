#include "uop.h"

STENCIL(_JIT_ENTRY) {
    *top++ = locals[OPARG];
    JUMP(_JIT_CONTINUE);
}
