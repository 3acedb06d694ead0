/* Leaves a local unset for some inputs. What the call before left there would be right. */
#include <stdint.h>

int32_t stale_local(int32_t a) {
    volatile int32_t locals[2];
    int is_skipped = (a & 63) == 45;
#ifdef FIXED
    is_skipped = 0;
#endif
    locals[is_skipped] = 0;
    return a ^ locals[0];
}
