/* Loads and stores between the two live operands and the holes dummy_int and dummy_float. */
#include "../stencils.h"

#define DEFINE_LOADS(V, A, B)                                             \
    void load_##V##_reg0_##A##_##B(OPERAND(A) first, OPERAND(B) second) { \
        (void)first;                                                      \
        JUMP result_##V##_##B(PACK(V, dummy_##V->as_##V), second);        \
    }                                                                     \
                                                                          \
    void load_##V##_reg1_##A##_##B(OPERAND(A) first, OPERAND(B) second) { \
        (void)second;                                                     \
        JUMP result_##A##_##V(first, PACK(V, dummy_##V->as_##V));         \
    }

#define DEFINE_MOVES(A, B, R)                                              \
    DEFINE_LOADS(int, A, B)                                                \
    DEFINE_LOADS(float, A, B)                                              \
                                                                           \
    void store_##A##_reg0_##A##_##B(OPERAND(A) first, OPERAND(B) second) { \
        dummy_##A->as_##A = UNPACK(A, first);                              \
        JUMP result_##A##_##B(first, second);                              \
    }

FOR_EACH_PAIR(DEFINE_MOVES)
