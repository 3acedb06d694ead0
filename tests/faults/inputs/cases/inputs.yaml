# One case for each routine in ../routines.c.
format: 1
cases:
  - name: ${NAME}
    each:
      NAME: [only_2x2, only_4x4, only_8x8, square, multiples_of_4, multiples_of_8, multiples_of_16,
             two_past_64, two_past_256, three_past_64, three_past_128]
    reference: matmul
    sizes: {rows: 1..300, depth: 1..300, columns: 1..300}
    work: rows * depth * columns
    inputs: {a: "f32[rows, depth]", b: "f32[depth, columns]"}
    outputs: {c: "f32[rows, columns]"}
    routine: ${NAME}(a, b, c, rows, depth, columns)

  - name: ${NAME}
    each: {NAME: [pointwise, plain_3x3, halving_3x3, same_5x5, dilated_3x3, wide_channels, large_planes]}
    reference: conv2d
    sizes: {h: 1..300, w: 1..300}
    parameters:
      {batch: 1..3, ci: 1..36, co: 1..36, kh: 1..7, kw: 1..9,
       sh: 1..3, sw: 1..3, ph: 0..3, pw: 0..3, dh: 1..3, dw: 1..3}
    derived:
      oh: (h + 2 * ph - dh * (kh - 1) - 1) / sh + 1
      ow: (w + 2 * pw - dw * (kw - 1) - 1) / sw + 1
    require: [oh >= 1, ow >= 1]
    work: batch * co * oh * ow * ci * kh * kw
    inputs:
      x: f32[batch, ci, h, w]
      weights: {type: "f32[co, ci, kh, kw]", classes: [ordinary, exact]}
      bias: f32[co]
      p: int = [batch, ci, h, w, co, kh, kw, oh, ow, sh, sw, ph, pw, dh, dw]
    outputs: {out: "f32[batch, co, oh, ow]"}
    routine: ${NAME}(x, weights, bias, out, p)

  - name: halving_pool
    reference: maxpool2d
    sizes: {h: 1..64, w: 1..64}
    parameters: {planes: 1..4, kh: 1..5, kw: 1..5, sh: 1..4, sw: 1..4, ph: 0..0, pw: 0..0}
    derived: {oh: (h - kh) / sh + 1, ow: (w - kw) / sw + 1}
    require: [oh >= 1, ow >= 1]
    inputs: {x: "i8[planes, h, w]", p: "int = [planes, h, w, kh, kw, oh, ow, sh, sw]"}
    outputs: {out: "i8[planes, oh, ow]"}
    routine: halving_pool(x, out, p)

  - name: sum_${T}
    variants: [{T: u8, TOP: 258}, {T: i8, TOP: 257}, {T: i16, TOP: 65537}]
    reference: sum
    sizes: {n: "0..${TOP}"}
    inputs: {a: "${T}[n]"}
    outputs: {r: i64}
    routine: r = sum_${T}(a, n)

  - name: dot_u8_i8
    reference: dot
    sizes: {n: 0..258}
    inputs: {a: "u8[n]", b: "i8[n]"}
    outputs: {r: i32}
    routine: r = dot_u8_i8(a, b, n)

  - name: ${A}_to_${R}
    variants: [{A: i32, R: f32}, {A: i64, R: f32}, {A: u64, R: f32}, {A: u64, R: f64}]
    reference: copy
    inputs: {a: "${A}"}
    outputs: {r: "${R}"}
    routine: r = ${A}_to_${R}(a)

  - name: convert_all
    reference: copy
    sizes: {n: 0..40}
    inputs: {a: "i64[n]"}
    outputs: {out: "f32[n]"}
    routine: convert_all(a, out, n)

  - name: ${OP}_${T}
    each: {OP: [mul, div], T: [f32, f64]}
    reference: ${OP}
    inputs: {a: "${T}", b: "${T}"}
    outputs: {r: "${T}"}
    routine: r = ${OP}_${T}(a, b)

  - name: multiply_all
    reference: mul
    sizes: {n: 0..40}
    inputs: {a: "f64[n]", b: "f64[n]"}
    outputs: {out: "f64[n]"}
    routine: multiply_all(a, b, out, n)

  - name: all_minus_infinity
    reference: add
    sizes: {n: 0..300}
    inputs: {a: "f32[n]", b: "f32[n]"}
    outputs: {out: "f32[n]"}
    routine: all_minus_infinity(a, b, out, n)

  - name: twelve_infinities
    reference: add
    inputs: {a: "f32[12]", b: "f32[12]"}
    outputs: {out: "f32[12]"}
    routine: twelve_infinities(a, b, out, 12)
