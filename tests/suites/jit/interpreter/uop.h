#include <stdint.h>

#define STENCIL(name) __attribute__((preserve_none)) int64_t name(int64_t *locals, int64_t *top)
STENCIL(_JIT_CONTINUE);
STENCIL(_JIT_JUMP_TARGET);
STENCIL(_JIT_ERROR_TARGET);
#define JUMP(name) __attribute__((musttail)) return name(locals, top)

extern char _JIT_OPARG[], _JIT_OPERAND[];
#define OPARG ((uint16_t)(uintptr_t)_JIT_OPARG)
#define OPERAND ((int64_t)_JIT_OPERAND)

extern volatile int vm_overflows;
int64_t vm_add_large(int64_t a, int64_t b);
