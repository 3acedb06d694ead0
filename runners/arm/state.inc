/* Assembles in the state that the target compiles for. */
#include "../common.inc"

    .syntax unified
#ifdef __thumb__
    .thumb
#else
    .arm
#endif
