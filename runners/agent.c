/* The guest side of a test: runs scripts of copies and checked calls that the host writes into
 * shared RAM. It generates nothing and judges nothing. src/guest/ is the host side.
 *
 * The agent has no writable data. The host binds the agent_* objects below to shared RAM. */
#include <stdint.h>

enum { END, RUN, COPY, FILL, PROTECT };

struct op {
    uintptr_t kind, address, source, bytes;
};

struct control {
    uint32_t request, done; /* they differ while a script is due */
    uint32_t current;       /* the op under way, so that the host can blame a hang or a crash */
    uint32_t trapped, cause, detail;
    uintptr_t pc, address;
};

/* The start of a run's record. Only the checked call knows what it holds. */
struct run {
    uintptr_t words[8];
};

extern volatile struct control agent_control;
extern const volatile struct op agent_script[];
extern volatile struct run agent_run;

void agent_await_request(void);
_Noreturn void agent_main(void);
_Noreturn void agent_trapped(unsigned cause, unsigned detail, uintptr_t pc, uintptr_t address);

#ifdef AGENT_LINUX
#include "linux.h"
#else
/* From the ISA's assembly file. */
void agent_guard(uintptr_t address, uintptr_t bytes);
#define protect(address, bytes, access) agent_guard(address, bytes)

static void attach(void) {}

/* The tracer's plugin puts the emulator to sleep at this function's entry. Without the plugin, the
 * host sees `done` change and stops it. */
__attribute__((noinline)) void agent_await_request(void) {
    while (agent_control.request == agent_control.done) {
    }
}
#endif

/* The most that QEMU moves with one access. On a board, accesses are what takes the time. */
#if defined __arm__ && defined __ARM_FP
typedef uint64_t word;
#define MOVE(to, from) __asm__ volatile("vldr d0, %1; vstr d0, %0" : "=Uv"(to) : "Uv"(from) : "d0")
#else
typedef volatile uintptr_t word;
#define MOVE(to, from) (to = from)
#endif

/* Whole blocks of 32 bytes: emulated loops are slow. */
static void copy(uintptr_t address, uintptr_t source, uintptr_t bytes) {
    enum { WORDS = 32 / sizeof(word) };
    word *to = (word *)address;
    const word *from = (word *)source, *end = (word *)(source + bytes);
    for (; from != end; from += WORDS, to += WORDS) {
#pragma GCC unroll 8
        for (int i = 0; i < WORDS; i++)
            MOVE(to[i], from[i]);
    }
}

static void fill(uintptr_t address, uint32_t value, uintptr_t bytes) {
    for (uintptr_t end = address + bytes; address != end; address += sizeof value)
        *(volatile uint32_t *)address = value;
}

static void run_script(void) {
    for (const volatile struct op *op = agent_script;; op++) {
        const uintptr_t kind = op->kind;
        agent_control.current = (uint32_t)(uintptr_t)op;
        if (kind == RUN) {
            copy((uintptr_t)&agent_run, op->source, sizeof agent_run);
            ((void (*)(void))op->address)();
        } else if (kind == COPY)
            copy(op->address, op->source, op->bytes);
        else if (kind == FILL)
            fill(op->address, (uint32_t)op->source, op->bytes);
#ifdef AGENT_GUARDS
        else if (kind == PROTECT)
            protect(op->address, op->bytes, op->source);
#endif
        else
            return;
    }
}

static _Noreturn void serve(void) {
    for (;;) {
        agent_control.done = agent_control.request;
        agent_await_request();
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
#ifdef LEAVE_SIGNAL_STACK_FOR
    LEAVE_SIGNAL_STACK_FOR(serve);
#endif
    serve();
}
