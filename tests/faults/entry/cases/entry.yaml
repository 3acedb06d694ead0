format: 1
cases:
  - name: ${NAME}
    each:
      NAME: [upper_lane, spare_lane, carry_flag, aligned_stack, half_flush, predicated, below_stack,
             crooked_stack, null_read, keeps_gp]
    optional: true
    reference: add
    inputs: {a: i32, b: i32}
    outputs: {r: i32}
    routine: r = ${NAME}(a, b)
  - {name: float_lane, optional: true, reference: copy, inputs: {a: f32}, outputs: {r: f32}, routine: "r = float_lane(a)"}
  - name: ${NAME}
    variants: [{NAME: narrow, A: u8, R: u32}, {NAME: upper_half, A: u32, R: u64}]
    optional: true
    reference: copy
    inputs: {a: "${A}"}
    outputs: {r: "${R}"}
    routine: r = ${NAME}(a)
  - name: wide_loads
    optional: true
    reference: copy
    sizes: {n: 0..100}
    inputs: {a: "u8[n]"}
    outputs: {out: "u8[n]"}
    routine: wide_loads(a, out, n)
  - {name: stale_local, optional: true, reference: copy, inputs: {a: i32}, outputs: {r: i32}, routine: "r = stale_local(a)"}
