/* QEMU reads a whole vector for some operands that are shorter or masked, and so runs into guards
 * that the chip never touches. Such an instruction is stepped through with its guard lifted. Each
 * access is judged by itself, so one that really is stray still traps.
 *
 * runners/instructions.yaml tells the tracer about the same instructions. */

/* The words of a signal's context: the registers in the order of their encoding, and others. */
#ifdef __x86_64__
static const uint8_t register_words[] = {18, 19, 17, 16, 20, 15, 14, 13, 5, 6, 7, 8, 9, 10, 11, 12};
enum { PC_WORD = 21, FLAGS_WORD = 22, VECTORS_WORD = 28, XSAVE_OFFSET = 0, LAST_REGISTER = 15 };
#define STACK_POINTER "%%rsp"
#else
static const uint8_t register_words[] = {16, 15, 14, 13, 12, 11, 10, 9};
enum { PC_WORD = 19, FLAGS_WORD = 21, VECTORS_WORD = 24, XSAVE_OFFSET = 112, LAST_REGISTER = 7 };
#define STACK_POINTER "%%esp"
#endif
enum { PAGE = 4096, TRAP_FLAG = 0x100, PREFIX_F3 = 2 };

extern char agent_stack_top[];
/* The guard that is lifted for one instruction, or zero. No frame gets this far down. */
extern volatile uintptr_t agent_signal_stack;
#define lifted agent_signal_stack

/* The next handler starts at the top of the signal stack again, and may return. */
#define LEAVE_SIGNAL_STACK_FOR(function) \
    __asm__ volatile("mov %0, " STACK_POINTER "; call *%1" : : "r"(agent_stack_top), "r"(function) : "memory")

struct instruction {
    unsigned opcode; /* with the number of its map above the low byte */
    unsigned prefix; /* as VEX numbers them */
    unsigned is_wide, vector_bytes, mask_register;
    uintptr_t operand;
};

/* The operand means something only for an instruction that `real_bytes` knows. */
static struct instruction decode(const uintptr_t *context) {
    const uint8_t *code = (const uint8_t *)context[PC_WORD];
    struct instruction it = {.vector_bytes = 16};
    unsigned rex = 0;
    if (*code == 0xc4 || *code == 0xc5) {
        const unsigned first = *code++ == 0xc4 ? *code++ : 0xe1, last = *code++;
        rex = ~first >> 5;
        it.opcode = (first & 31) << 8 | *code++;
        it.prefix = last & 3, it.is_wide = last >> 7, it.vector_bytes <<= last >> 2 & 1;
        it.mask_register = ~last >> 3 & LAST_REGISTER;
    } else {
        if (*code == 0xf3)
            it.prefix = PREFIX_F3, code++;
        rex = *code >> 4 == 4 && LAST_REGISTER > 7 ? *code++ : 0;
        if (*code++ != 0x0f)
            return it;
        it.opcode = 0x100 | *code++;
    }
    const unsigned mode = *code >> 6;
    unsigned base = *code++ & 7;
    if (base == 4) {
        const unsigned index = (rex << 2 & 8 & LAST_REGISTER) | (*code >> 3 & 7);
        it.operand = index == 4 ? 0 : context[register_words[index]] << (*code >> 6);
        base = *code++ & 7;
    }
    /* An address that is relative to the code is near no guard, so it may as well count from zero. */
    const int is_absolute = mode == 0 && base == 5;
    if (!is_absolute)
        it.operand += context[register_words[(rex << 3 & 8 & LAST_REGISTER) | base]];
    if (mode == 1)
        it.operand += (int8_t)*code;
    else if (mode == 2 || is_absolute)
        it.operand += *(const int32_t *)code;
    return it;
}

/* A bit for each byte of the lanes whose sign is set. XSAVE may leave out a half that is zero. */
static uint32_t unmasked(const uintptr_t *context, struct instruction it, unsigned lane) {
    enum { LOW_HALVES = 160, SAVED_PARTS = 512, HIGH_HALVES = 576 };
    const int8_t *saved = (const int8_t *)context[VECTORS_WORD] + XSAVE_OFFSET;
    uint32_t bytes = 0;
    for (unsigned at = 0; at < it.vector_bytes; at += lane) {
        const int8_t *half = saved + (at < 16 ? LOW_HALVES : HIGH_HALVES) + 16 * it.mask_register;
        if (saved[SAVED_PARTS] & (at < 16 ? 2 : 4) && half[at % 16 + lane - 1] < 0)
            bytes |= ((1u << lane) - 1) << at;
    }
    return bytes;
}

/* A bit for each byte of the operand that the chip reads. All are set unless QEMU reads more. */
static uint32_t real_bytes(const uintptr_t *context, struct instruction it) {
    const unsigned element = it.is_wide ? 8 : 4;
    switch (it.opcode) {
    case 0x160 ... 0x162: /* punpckl of MMX */
        return it.prefix ? ~0u : 0xf;
    case 0x1e6: /* cvtdq2pd */
        return it.prefix == PREFIX_F3 ? (1u << it.vector_bytes / 2) - 1 : ~0u;
    case 0x1d1 ... 0x1d3: /* shifts by a count in memory */
    case 0x1e1 ... 0x1e2:
    case 0x1f1 ... 0x1f3:
    case 0x318: /* vinsertf128 and vinserti128 */
    case 0x338:
        return it.vector_bytes == 32 ? 0xffff : ~0u;
    case 0x22c ... 0x22d: /* vmaskmovps and vmaskmovpd */
        return unmasked(context, it, it.opcode & 1 ? 8 : 4);
    case 0x28c: /* vpmaskmovd and vpmaskmovq */
        return unmasked(context, it, element);
    case 0x290 ... 0x2bf: /* fused multiply-adds, of which these are the scalar ones */
        return (it.opcode & 9) == 9 ? (1u << element) - 1 : ~0u;
    default:
        return ~0u;
    }
}

static int is_in_ram(uintptr_t address) {
    const uintptr_t offset = address - (uintptr_t)agent_ram, bytes = agent_ram_end - agent_ram;
    return offset < bytes || offset - AGENT_FAR < bytes;
}

/* Whether the signal is one of the two that such a step takes, so that the code is to go on. */
static int steps_through(int signal, uintptr_t address, uintptr_t *context) {
    const uintptr_t page = address & -PAGE, pc = context[PC_WORD];
    if (lifted) {
        protect(lifted, PAGE, PROT_NONE);
        lifted = 0;
        context[FLAGS_WORD] &= ~TRAP_FLAG;
        return signal == SIGTRAP;
    }
    /* Only guards can be lifted, and only code that is in the RAM can be read. */
    if (signal != SIGSEGV || !is_in_ram(address) || !is_in_ram(pc) || address - pc < 16)
        return 0;
    const struct instruction it = decode(context);
    const uint32_t real = real_bytes(context, it);
    if (real == ~0u || address - it.operand >= 32)
        return 0;
    for (unsigned at = 0; at < 32; at++)
        if (real >> at & 1 && it.operand + at - page < PAGE)
            return 0;
    protect(lifted = page, PAGE, PROT_READ);
    context[FLAGS_WORD] |= TRAP_FLAG;
    return 1;
}
