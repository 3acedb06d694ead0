format: 1
cases:
  # More arguments than any convention has float registers.
  - name: half_last
    reference: copy
    inputs: {a: f16, h: f16, s: f32}
    outputs: {r: f16}
    routine: r = half_last(h, s, h, s, h, s, h, s, h, h, h, h, h, h, h, h, a)

  - name: half_mul
    reference: mul
    inputs: {a: f16, b: f16}
    outputs: {r: f16}
    routine: r = half_mul(a, b)

  - name: half_scale
    reference: scale
    sizes: {n: 0..40}
    inputs: {alpha: f16, x: "f16[n]"}
    outputs: {y: "f16[n]"}
    routine: half_scale(x, alpha, y, n)

  - name: half_dot_${R}
    each: {R: [f16, f32]}
    reference: dot
    sizes: {n: 0..40}
    inputs: {a: "f16[n]", b: "f16[n]"}
    outputs: {r: "${R}"}
    routine: r = half_dot_${R}(a, b, n)

  - name: half_max
    reference: max
    sizes: {n: 1..40}
    inputs: {a: "f16[n]"}
    outputs: {r: f16}
    routine: r = half_max(a, n)

  - name: half_reciprocal
    reference: div
    ulps: 1
    inputs: {a: f16 = 1, b: f16}
    outputs: {r: f16}
    routine: r = half_reciprocal(b)
