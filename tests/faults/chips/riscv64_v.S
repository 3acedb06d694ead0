#include "pieces.h"

/* It takes whole vectors, which hold no more than eight ints up to 256 bits. */
routine adds_eight
    li a3, 8
1:  vsetvli t0, EITHER(zero, a3), e32, m1, ta, ma
    vle32.v v1, (a0)
    vle32.v v2, (a1)
    vadd.vv v1, v1, v2
    vse32.v v1, (a2)
    sub a3, a3, t0
    slli t0, t0, 2
    add a0, a0, t0
    add a1, a1, t0
    add a2, a2, t0
    bgtz a3, 1b
    ret

/* The last turn may spoil the sums in the lanes beyond its length. */
routine sums
    vsetvli t0, zero, e32, m1, ta, ma
    vmv.v.i v1, 0
    vmv.v.i v3, 0
1:  vsetvli t0, a1, e32, m1, EITHER(ta, tu), ma
    vle32.v v2, (a0)
    vadd.vv v1, v1, v2
    sub a1, a1, t0
    slli t0, t0, 2
    add a0, a0, t0
    bnez a1, 1b
    vsetvli t0, zero, e32, m1, ta, ma
    vredsum.vs v1, v1, v3
    vmv.x.s a0, v1
    ret

/* Only a fault-only-first load may look beyond the end. */
routine reads_ahead
1:  vsetvli t0, zero, e8, m2, ta, ma
    EITHER(vle8.v, vle8ff.v) v2, (a0)
    csrr t0, vl
    bleu t0, a2, 2f
    mv t0, a2
2:  vsetvli zero, t0, e8, m2, ta, ma
    vse8.v v2, (a1)
    sub a2, a2, t0
    add a0, a0, t0
    add a1, a1, t0
    bnez a2, 1b
    ret

routine gathers
    vsetivli zero, 4, e32, m1, ta, ma
    vid.v v1
    vmsleu.vi v0, v1, EITHER(3, 2)
    vsll.vi v1, v1, 2
    vluxei32.v v2, (a0), v1, v0.t
    vsetivli zero, 3, e32, m1, ta, ma
    vse32.v v2, (a1)
    ret

routine trusts_mask
    vsetivli zero, 7, e8, m1, ta, ma
    RIGHT(vmset.m v0)
    vle8.v v1, (a0)
    vse8.v v1, (a1), v0.t
    ret

/* It relies on the length that its caller left. */
routine trusts_state
    csrr t0, vl
    RIGHT(li t0, 0)
    addi t0, t0, -7
    neg t0, t0
    vsetivli zero, 7, e8, m1, ta, ma
    vle8.v v1, (a0)
    vsetvli zero, t0, e8, m1, ta, ma
    vse8.v v1, (a1)
    ret

/* Halves 2a - 1, which gives a only if it rounds up, as it does after a reset. */
routine trusts_rounding
    RIGHT(csrwi vxrm, 0)
    vsetivli zero, 7, e8, m1, ta, ma
    vle8.v v1, (a0)
    vwaddu.vv v2, v1, v1
    li t0, 1
    vwsubu.wx v2, v2, t0
    vsetivli zero, 7, e16, m1, ta, ma
    vssra.vi v2, v2, 1
    vsetivli zero, 7, e8, mf2, ta, ma
    vnsrl.wi v1, v2, 0
    vse8.v v1, (a1)
    ret

routine trusts_masked_lanes
    vsetivli zero, 7, e8, m1, ta, EITHER(ma, mu)
    vle8.v v1, (a0)
    vmclr.m v0
    vadd.vi v1, v1, 1, v0.t
    vse8.v v1, (a1)
    ret
