/* The guest side of a test: runs scripts of copies and checked calls that the host writes into
 * shared RAM. It generates nothing and judges nothing. src/guest/ is the host side.
 *
 * The agent has no writable data. The host binds the agent_* objects below to shared RAM. */
#include <stdint.h>

enum { END, RUN, COPY, PROTECT };

struct op {
    uintptr_t kind, address, source, bytes;
};

struct control {
    uint32_t request, done; /* they differ while a script is due */
    uint32_t current;       /* the op under way, so that the host can blame a hang or a crash */
    uint32_t trapped, cause, detail;
    uintptr_t pc, address;
};

/* A buffer that stays in place through a run, and the column that holds its elements for each call. */
struct swap {
    char *buffer, *column;
    uintptr_t bytes;
};

/* The start of a run's record. The checked call knows the rest. */
struct run {
    uintptr_t swaps; /* they end with an empty one */
    void (*swap)(void);
    uintptr_t others[6];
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
#define MOVE(type, to, from) (*(volatile type *)(to) = *(volatile type *)(from))
#if defined __arm__ && defined __ARM_FP
typedef uint64_t word __attribute__((aligned(4)));
#define MOVE_WORD(type, to, from) \
    __asm__ volatile("vldr d0, %1; vstr d0, %0" : "=Uv"(*(type *)(to)) : "Uv"(*(type *)(from)) : "d0")
#else
typedef uintptr_t word __attribute__((aligned(4)));
#define MOVE_WORD MOVE
#endif

/* Emulated loops are slow, so each turn takes a block. */
enum { BLOCK = 32 };

static void copy(char *to, char *from, uintptr_t bytes) {
    for (const char *end = from + bytes; from != end; from += BLOCK, to += BLOCK) {
#pragma GCC unroll 8
        for (unsigned at = 0; at < BLOCK; at += sizeof(word))
            MOVE_WORD(word, to + at, from + at);
    }
}

/* Moves what a call left to its place in the column, and the next call's elements into the buffer. */
#define SWAP(move, type, step)                                                         \
    for (; left >= step; left -= step, buffer += step, column += step, next += step) { \
        _Pragma("GCC unroll 8") for (unsigned at = 0; at < step; at += sizeof(type)) { \
            move(type, column + at, buffer + at);                                      \
            move(type, buffer + at, next + at);                                        \
        }                                                                              \
    }

/* The checked call calls this between the calls of a run. */
static void swap_buffers(void) {
    for (volatile struct swap *swap = (struct swap *)agent_run.swaps;; swap++) {
        uintptr_t left = swap->bytes;
        if (!left)
            return;
        char *buffer = swap->buffer, *column = swap->column, *next = column + left;
        swap->column = next;
        if (((uintptr_t)buffer | left) % 4) {
            SWAP(MOVE, uint8_t, 1)
        } else {
            SWAP(MOVE_WORD, word, BLOCK)
            SWAP(MOVE, uint32_t, 4)
        }
    }
}

static void run_script(void) {
    for (const volatile struct op *op = agent_script;; op++) {
        const uintptr_t kind = op->kind;
        agent_control.current = (uint32_t)(uintptr_t)op;
        if (kind == RUN) {
            copy((char *)&agent_run, (char *)op->source, sizeof agent_run);
            agent_run.swap = swap_buffers;
            ((void (*)(void))op->address)();
        } else if (kind == COPY)
            copy((char *)op->address, (char *)op->source, op->bytes);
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
