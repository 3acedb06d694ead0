#include "uop.h"

STENCIL(_JIT_ENTRY) {
    *top++ = OPERAND;
    JUMP(_JIT_CONTINUE);
}
