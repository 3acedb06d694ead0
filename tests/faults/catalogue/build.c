#include "catalogue.h"

#ifdef __mips__
#define ABSOLUTE_16 "R_MIPS_16"
#else
#define ABSOLUTE_16 "BFD_RELOC_16"
#endif

/* 32-bit Arm asks a function for the thread pointer. */
void *__aeabi_read_tp(void) {
    return 0;
}

void mul_int_int(int a, int b) {
#if FAULT(compile, "uses an intrinsic that this compiler lacks", "vendor_intrinsics.h")
#include <vendor_intrinsics.h>
#endif
#if FAULT(relocation, "a thread-local needs a relocation that no patcher applies")
    extern _Thread_local int scale __attribute__((tls_model("initial-exec")));
    a *= scale;
#endif
#if FAULT(relocation, "a hole's address does not fit a 16-bit field", "ref_out")
    __asm__(".pushsection .rodata.table, \"a\"\n"
            "table: .4byte 0\n"
            ".reloc table, " ABSOLUTE_16 ", ref_out\n"
            ".popsection");
    extern const short table[];
    a += table[0];
#endif
    result_int_int((unsigned)a * b, b);
}
