format: 1
cases:
  - name: negate
    reference: neg
    sizes: {n: 0..70}
    inputs: {a: "i16[n]"}
    outputs: {out: {type: "i16[n]", overwrites: a}}
    routine: negate(a, out, n)

  - name: axpy
    reference: axpy
    sizes: {n: 0..70}
    inputs: {alpha: f32, x: "f32[n]"}
    inouts: {y: "f32[n]"}
    routine: axpy(alpha, x, y, n)
