/* The part of the agent that only qemu-user needs: shared RAM, the doorbell, guards and signals. */

/* What differs between Linux ports, from the ISA's assembly file. */
extern const struct {
    uint32_t read, write, mmap, mprotect, sigaction, sigaltstack; /* system call numbers */
    uint32_t sigset_bytes;
    uint32_t code_offset; /* of si_code in siginfo_t */
    uint32_t pc_offset;   /* in a signal handler's third argument */
} agent_linux;
extern const char agent_sigaction[], agent_sigaltstack[];
/* A sixth argument, where the call takes one, is zero. */
long agent_syscall(long a, long b, long c, long d, long e, long number);

extern char agent_ram[], agent_ram_end[];

enum { REQUEST_FD = 0, REPLY_FD = 1, RAM_FD = 3 };
enum { SIGILL = 4, SIGTRAP = 5, SIGFPE = 8, SIGSEGV = 11 };
enum { PROT_NONE = 0, PROT_READ = 1, PROT_CODE = 5, PROT_ALL = 7, MAP_SHARED_FIXED = 0x11 };

/* A guard that silently failed would be a false pass, so any failure ends the emulator. */
static void require(int condition) {
    if (!condition)
        __builtin_trap();
}

static void map_ram(long address) {
    const uintptr_t bytes = (uintptr_t)agent_ram_end - (uintptr_t)agent_ram;
    /* The mapping replaces whatever was there, and the emulator chooses where this stack is. */
    require((uintptr_t)&address - (uintptr_t)address >= bytes);
    require(agent_syscall(address, (long)bytes, PROT_ALL, MAP_SHARED_FIXED, RAM_FD, agent_linux.mmap) == address);
}

static void attach(void) {
    /* SIGBUS is 7 or 10. */
    static const unsigned char faults[] = {SIGILL, SIGTRAP, SIGFPE, SIGSEGV, 7, 10};
    long ram = (long)agent_ram, set = agent_linux.sigset_bytes;
    map_ram(ram);
    if (AGENT_FAR)
        map_ram(ram + AGENT_FAR);
    require(!agent_syscall((long)agent_sigaltstack, 0, 0, 0, 0, agent_linux.sigaltstack));
    /* SPARC takes the size of the set fifth, the others fourth. */
    for (unsigned i = 0; i < sizeof faults; i++)
        require(!agent_syscall(faults[i], (long)agent_sigaction, 0, set, set, agent_linux.sigaction));
}

void agent_await_request(void) {
    char bell = 0;
    agent_syscall(REPLY_FD, (long)&bell, 1, 0, 0, agent_linux.write);
    while (agent_syscall(REQUEST_FD, (long)&bell, 1, 0, 0, agent_linux.read) != 1) {
    }
}

static void protect(uintptr_t address, uintptr_t bytes, uintptr_t access) {
    require(!agent_syscall((long)address, (long)bytes, (long)access, 0, 0, agent_linux.mprotect));
#if defined AGENT_NATIVE && defined __aarch64__
    /* New code is made read-only. The chip would still fetch the old from its caches. */
    for (uintptr_t line = address; access == PROT_CODE && line < address + bytes; line += 16)
        __asm__ volatile("dc cvau, %0; dsb ish; ic ivau, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb ish; isb" : : : "memory");
#endif
}

#if defined __x86_64__ || defined __i386__
#include "x86/overreads.h"
#else
#define steps_through(signal, address, context) 0
#endif

void agent_on_signal(int signal, const char *info, char *context);

void agent_on_signal(int signal, const char *info, char *context) {
    const unsigned address_offset = sizeof(uintptr_t) == 8 ? 16 : 12;
    const uintptr_t address = *(const uintptr_t *)(info + address_offset);
    if (steps_through(signal, address, (uintptr_t *)context))
        return;
    /* These two give the instruction's address, while the saved pc may be past it, as on s390x. */
    const int is_at_address = (signal == SIGILL || signal == SIGFPE) && address;
    agent_trapped((unsigned)signal, *(const unsigned *)(info + agent_linux.code_offset),
                  is_at_address ? address : *(const uintptr_t *)(context + agent_linux.pc_offset),
                  address);
}
