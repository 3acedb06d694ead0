/* What a suite may opt in to with `allow`, and what libgcc itself expects of a C library. */
#include <stddef.h>

#ifdef __arm__
/* The Linux libgcc calls it on a division by zero. */
int raise(int signal) {
    (void)signal;
    __builtin_trap();
}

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

static inline void *move(void *to, const void *from, size_t n) {
    for (size_t i = 0; i < n; i++) {
        size_t at = (size_t)to < (size_t)from ? i : n - 1 - i;
        ((byte *)to)[at] = ((const byte *)from)[at];
    }
    return to;
}

#ifdef ALLOW_memcpy
void *memcpy(void *to, const void *from, size_t n) { return move(to, from, n); }
AEABI(memcpy, (void *to, const void *from, size_t n), move(to, from, n))
#endif

#ifdef ALLOW_memmove
void *memmove(void *to, const void *from, size_t n) { return move(to, from, n); }
AEABI(memmove, (void *to, const void *from, size_t n), move(to, from, n))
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

#ifdef ALLOW_memcmp
int memcmp(const void *a, const void *b, size_t n) {
    int difference = 0;
    for (size_t i = 0; i < n && !difference; i++)
        difference = ((const byte *)a)[i] - ((const byte *)b)[i];
    return difference;
}
#endif
