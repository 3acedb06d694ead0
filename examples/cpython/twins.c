/* What the uops of cases/uops.yaml must do. */
#define Py_BUILD_CORE_MODULE
#include "Python.h"
#include "pycore_frame.h"

void push(uint64_t *free_slot, uint64_t value) {
    *free_slot = value;
}

void swap(uint64_t *one, uint64_t *other) {
    const uint64_t value = *one;
    *one = *other;
    *other = value;
}

void move(uint64_t *to, uint64_t *from) {
    *to = *from;
    *from = 0;
}

/* An object with bit 31 of its count set is immortal. */
void release(uint64_t *references) {
    *references -= *references < 1u << 31;
}

int differs(const uint64_t *top, uint64_t value) {
    return *top != value;
}

uint64_t leave(_PyInterpreterFrame *frame, int depth, PyThreadState *tstate, PyObject *executor,
               uint32_t target) {
    frame->stacktop = depth;
    tstate->previous_executor = executor;
    return (uint64_t)frame->f_executable + offsetof(PyCodeObject, co_code_adaptive) + 2 * (uint64_t)target;
}
