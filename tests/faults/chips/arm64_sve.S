#include "pieces.h"

/* It takes whole vectors, which hold no more than eight ints up to 256 bits. */
routine adds_eight
    mov x3, 0
    mov x4, 8
    ptrue p0.s
1:  RIGHT(whilelo p0.s, x3, x4)
    ld1w z0.s, p0/z, [x0, x3, lsl 2]
    ld1w z1.s, p0/z, [x1, x3, lsl 2]
    add z0.s, z0.s, z1.s
    st1w z0.s, p0, [x2, x3, lsl 2]
    incw x3
    cmp x3, x4
    b.lo 1b
    ret

/* It never clears its sums. */
routine sums
    RIGHT(dup z17.s, 0)
    mov x2, 0
    whilelo p0.s, w2, w1
1:  ld1w z0.s, p0/z, [x0, x2, lsl 2]
    add z17.s, z17.s, z0.s
    incw x2
    whilelo p0.s, w2, w1
    b.first 1b
    ptrue p0.s
    uaddv d0, p0, z17.s
    fmov w0, s0
    ret

/* It takes all above the first 128 bits of its argument for zero. */
routine trusts_lanes
    ptrue p0.d
    ptrue p1.d, vl2
    ptrue p2.d, vl1
    bic p0.b, p0/z, p0.b, p1.b
    sel p0.b, p2, p2.b, p0.b
    orv d0, EITHER(p0, p2), z0.d
    ret

/* Only a first-fault load may look beyond the end. */
routine reads_ahead
    mov x3, 0
    ptrue p0.b
1:  setffr
    EITHER(ld1b, ldff1b) z0.b, p0/z, [x0, x3]
    rdffr p1.b
    whilelo p2.b, w3, w2
    and p1.b, p2/z, p1.b, p1.b
    st1b z0.b, p1, [x1, x3]
    incp x3, p1.b
    cmp w3, w2
    b.lo 1b
    ret

/* Beside the gather, loads that never fault, or only for their first element. */
routine gathers
    ptrue p1.s, vl3
    ptrue p2.s, vl4
    index z1.s, 0, 1
    setffr
    ldff1w z0.s, p2/z, [x0, z1.s, uxtw 2]
    ldnf1w z0.s, p2/z, [x0, 1, mul vl]
    ld1w z0.s, EITHER(p2, p1)/z, [x0, z1.s, uxtw 2]
    st1w z0.s, p1, [x1]
    ret

routine trusts_mask
    RIGHT(ptrue p15.b)
    ptrue p0.b, vl7
    and p0.b, p15/z, p0.b, p0.b
    ld1b z0.b, p0/z, [x0]
    st1b z0.b, p0, [x1]
    ret

routine trusts_state
    RIGHT(setffr)
    ptrue p0.b, vl7
    rdffr p0.b, p0/z
    ld1b z0.b, p0/z, [x0]
    st1b z0.b, p0, [x1]
    ret
