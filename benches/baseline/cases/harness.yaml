format: 1
cases:
  - name: harness_${OP}
    variants:
      - {OP: ordinary_dot, ROOM: 2 * n}
      - {OP: dot, ROOM: 2 * n}
      - {OP: matmul, ROOM: 3 * n * n}
      - {OP: sum, ROOM: n}
      - {OP: sort, ROOM: 2 * n}
      - {OP: solve, ROOM: 4 * n * n}
      - {OP: lerp, ROOM: 3 * n}
      - {OP: conv2d, ROOM: 4 * n * n + 38}
      - {OP: add, ROOM: "2"}
      - {OP: int_dot, ROOM: 2 * n}
      - {OP: int_max, ROOM: n}
      - {OP: int_mul, ROOM: "2"}
      - {OP: matvec, ROOM: n * n + 2 * n}
    reference: copy
    sizes: {n: 3..8}
    inputs: {a: int = 0, seed: u32}
    outputs: {wrong: int}
    scratch: {w: "float[${ROOM}]"}
    routine: wrong = harness_${OP}(w, n, seed)

  # The built-in case, with the one shape that the harness has.
  - name: conv2d
    reference: conv2d
    sizes: {h: 3..8, w: 3..8}
    parameters: {batch: 1..1, ci: 2..2, co: 2..2, kh: 3..3, kw: 3..3, sh: 1..1, sw: 1..1, ph: 0..0, pw: 0..0, dh: 1..1, dw: 1..1}
    derived: {oh: h - 2, ow: w - 2}
    work: 36 * oh * ow
    inputs:
      x: float[batch, ci, h, w]
      weights:
        type: float[co, ci, kh, kw]
        classes: [ordinary, exact, wide, cancelling, subnormal, ties, same-sign]
      bias: float[co]
      p: int = [batch, ci, h, w, co, kh, kw, oh, ow, sh, sw, ph, pw, dh, dw]
    outputs: {out: "float[batch, co, oh, ow]"}
    routine: aux_arr_conv2d(x, weights, bias, out, p)
