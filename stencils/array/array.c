/* The array stencils: each reads its holes, calls its routine and jumps to its continuation. */
#include "../stencils.h"

#define ARRAY(hole) ((void *)ref_##hole)
#define INT(hole) (ref_##hole->as_int)
#define FLOAT(hole) (ref_##hole->as_float)

/* A stencil whose routine fills an array of R. */
#define FILLING(name, R, call) STENCIL(name, (void), call, result_##R##_ref)

/* A stencil whose routine returns an R. */
#define RETURNING(name, R, call) FILLING(name, R, ref_out->as_##R = call)

#define DEFINE_PRODUCTS(A, B, R)                                                                    \
    RETURNING(dot_##A##arr_##B##arr, R, aux_arr_dot_##A##_##B(ARRAY(arg0), ARRAY(arg1), INT(arg2))) \
    FILLING(matvec_##A##arr_##B##arr, R,                                                            \
            aux_arr_matvec_##A##_##B(ARRAY(arg0), ARRAY(arg1), ARRAY(out), INT(arg2), INT(arg3)))   \
    FILLING(matmul_##A##arr_##B##arr, R,                                                            \
            aux_arr_matmul_##A##_##B(ARRAY(arg0), ARRAY(arg1), ARRAY(out), ARRAY(arg2)))
FOR_EACH_PAIR(DEFINE_PRODUCTS)

#define DEFINE_REDUCTIONS_AND_SORTS(T)                                                      \
    RETURNING(sum_##T##arr, T, aux_arr_sum_##T(ARRAY(arg0), INT(arg1)))                     \
    FILLING(sumaxis_##T##arr, T, aux_arr_sumaxis_##T(ARRAY(arg0), ARRAY(out), ARRAY(arg1))) \
    RETURNING(min_##T##arr, T, aux_arr_min_##T(ARRAY(arg0), INT(arg1)))                     \
    RETURNING(max_##T##arr, T, aux_arr_max_##T(ARRAY(arg0), INT(arg1)))                     \
    FILLING(sort_##T##arr, T, aux_arr_sort_##T(ARRAY(arg0), ARRAY(out), INT(arg1)))         \
    FILLING(argsort_##T##arr, int, aux_arr_argsort_##T(ARRAY(arg0), ARRAY(out), INT(arg1)))
FOR_EACH_TYPE(DEFINE_REDUCTIONS_AND_SORTS)

FILLING(solve_floatarr_floatarr, float,
        aux_arr_solve_float(ARRAY(arg0), ARRAY(arg1), ARRAY(out), ARRAY(arg3), ARRAY(arg2)))
RETURNING(det_floatarr, float, aux_arr_det_float(ARRAY(arg0), ARRAY(arg2), INT(arg1)))

#define DEFINE_INTERPOLATION(name)                                                                       \
    RETURNING(name##_floatarr_float, float, aux_arr_##name##_float(ARRAY(arg0), FLOAT(arg1), INT(arg2))) \
    FILLING(name##_floatarr_floatarr, float,                                                             \
            aux_arr_##name##_floatarr(ARRAY(arg0), ARRAY(arg1), ARRAY(out), INT(arg2), INT(arg3)))
DEFINE_INTERPOLATION(lerp)
DEFINE_INTERPOLATION(bsearch)

FILLING(conv2d_floatarr_floatarr, float,
        aux_arr_conv2d(ARRAY(arg0), ARRAY(arg1), ARRAY(arg2), ARRAY(out), ARRAY(arg3)))
FILLING(maxpool2d_floatarr, float, aux_arr_maxpool2d(ARRAY(arg0), ARRAY(out), ARRAY(arg1)))
FILLING(avgpool2d_floatarr, float, aux_arr_avgpool2d(ARRAY(arg0), ARRAY(out), ARRAY(arg1)))
