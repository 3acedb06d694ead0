#include <stdint.h>

/* Its address can be odd, which on s390x gcc 14 must be told. */
extern char _JIT_OPERAND[] __attribute__((aligned(1)));
extern uint32_t _JIT_CACHE;
void _JIT_CONTINUE(uint32_t *frame, uint32_t top);
void _JIT_JUMP_TARGET(uint32_t *frame, uint32_t top);

#define OPERAND ((uint32_t)(uintptr_t)_JIT_OPERAND)

void _ADD_CONSTANT(uint32_t *frame, uint32_t top) {
    return _JIT_CONTINUE(frame, top + OPERAND);
}

void _LOAD_CACHED(uint32_t *frame, uint32_t top) {
    top = _JIT_CACHE;
    return _JIT_CONTINUE(frame, top);
}

void _STORE_LOCAL(uint32_t *frame, uint32_t top) {
    frame[0] = _JIT_CACHE;
    return _JIT_CONTINUE(&frame[0], top);
}

void _JUMP_IF_BELOW(uint32_t *frame, uint32_t top) {
    if (top < OPERAND)
        return _JIT_JUMP_TARGET(frame, top);
    return _JIT_CONTINUE(frame, top);
}
