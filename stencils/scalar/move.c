/* Loads and stores between the two live operands and the holes dummy_int and dummy_float. */
#include "../stencils.h"

#define MOVE(name, A, B, ...) STENCIL(name##_##A##_##B, (OPERAND(A) first, OPERAND(B) second), __VA_ARGS__)

#define DEFINE_LOADS(V, A, B)                                                                      \
    MOVE(load_##V##_reg0, A, B, (void)first, result_##V##_##B, PACK(V, dummy_##V->as_##V), second) \
    MOVE(load_##V##_reg1, A, B, (void)second, result_##A##_##V, first, PACK(V, dummy_##V->as_##V))

#define DEFINE_MOVES(A, B, R) \
    DEFINE_LOADS(int, A, B)   \
    DEFINE_LOADS(float, A, B) \
    MOVE(store_##A##_reg0, A, B, dummy_##A->as_##A = UNPACK(A, first), result_##A##_##B, first, second)

FOR_EACH_PAIR(DEFINE_MOVES)
