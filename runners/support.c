/* What a suite may opt in to with `allow`. */
#include <stddef.h>

#ifdef __arm__
/* The Arm EABI has a variant of each function for 4-byte and for 8-byte alignment. */
#define AEABI(name, parameters, call) \
    void __aeabi_##name parameters { call; } \
    void __aeabi_##name##4 parameters { call; } \
    void __aeabi_##name##8 parameters { call; }
#else
#define AEABI(name, parameters, call)
#endif

/* The pointers are volatile, or the compiler would turn these loops into calls of themselves. */
typedef volatile unsigned char byte;

#ifdef ALLOW_memcpy
void *memcpy(void *to, const void *from, size_t n) {
    for (size_t i = 0; i < n; i++)
        ((byte *)to)[i] = ((const byte *)from)[i];
    return to;
}
AEABI(memcpy, (void *to, const void *from, size_t n), memcpy(to, from, n))
#endif

#ifdef ALLOW_memset
void *memset(void *to, int value, size_t n) {
    for (size_t i = 0; i < n; i++)
        ((byte *)to)[i] = (unsigned char)value;
    return to;
}
AEABI(memset, (void *to, size_t n, int value), memset(to, value, n))
AEABI(memclr, (void *to, size_t n), memset(to, 0, n))
#endif
