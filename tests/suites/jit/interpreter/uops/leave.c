#include "uop.h"

STENCIL(_JIT_ENTRY) {
    (void)locals;
    return top[-1];
}
