/* The guest side of a test: runs scripts of copies and checked calls that the host writes into
 * shared RAM. It generates nothing and judges nothing. src/guest/ is the host side.
 *
 * The agent has no writable data. The host binds the agent_* objects below to shared RAM. */
#include <stdint.h>

enum { END, CALL, COPY, GUARD };

struct op {
    uint32_t kind, address, source, bytes;
};

struct control {
    uintptr_t request, done; /* they differ while a script is due */
    uintptr_t current;       /* the op under way, so that the host can blame a hang or a crash */
    uintptr_t trapped, cause, detail, pc, address;
};

extern volatile struct control agent_control;
extern const volatile struct op agent_script[];

/* From the ISA's assembly file. */
void agent_reset(void);
void agent_call(uintptr_t frame);

_Noreturn void agent_main(void);
_Noreturn void agent_trapped(unsigned cause, unsigned detail, uintptr_t pc, uintptr_t address);

#ifdef AGENT_LINUX
#include "linux.h"
#else
void agent_guard(uintptr_t address, uintptr_t bytes);

static void attach(void) {}

/* A board has no doorbell. The host sees `done` change, and stops the emulator while it idles. */
static void await_request(void) {
    while (agent_control.request == agent_control.done) {
    }
}
#endif

/* Whole blocks of 32 bytes: emulated loops are slow. */
static void copy(uintptr_t address, uintptr_t source, uintptr_t bytes) {
    enum { WORDS = 32 / sizeof(uintptr_t) };
    volatile uintptr_t *to = (uintptr_t *)address;
    const volatile uintptr_t *from = (uintptr_t *)source, *end = (uintptr_t *)(source + bytes);
    for (; from != end; from += WORDS, to += WORDS) {
#pragma GCC unroll 8
        for (int i = 0; i < WORDS; i++)
            to[i] = from[i];
    }
}

static void run_script(void) {
    for (const volatile struct op *op = agent_script;; op++) {
        uint32_t kind = op->kind;
        agent_control.current = (uintptr_t)op;
        if (kind == CALL)
            agent_call(op->address);
        else if (kind == COPY)
            copy(op->address, op->source, op->bytes);
#ifdef AGENT_GUARDS
        else if (kind == GUARD)
            agent_guard(op->address, op->bytes);
#endif
        else
            return;
    }
}

static _Noreturn void serve(void) {
    for (;;) {
        agent_control.done = agent_control.request;
        await_request();
        agent_reset();
        run_script();
    }
}

_Noreturn void agent_main(void) {
    attach();
    serve();
}

/* Serving on from here saves the host a restart for each trap that it meets while shrinking. */
_Noreturn void agent_trapped(unsigned cause, unsigned detail, uintptr_t pc, uintptr_t address) {
    agent_control.cause = cause;
    agent_control.detail = detail;
    agent_control.pc = pc;
    agent_control.address = address;
    agent_control.trapped = 1;
    serve();
}
