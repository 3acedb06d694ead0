/* Assembles in the state that the target compiles for. */
#include "../common.inc"

    .syntax unified
/* A Cortex-M3 stands in for an Armv6-M chip, and the agent may use all of it. */
#ifdef __ARM_ARCH_6M__
    .arch armv7-m
#endif
#ifdef __thumb__
    .thumb
#else
    .arm
#endif
