# Element-wise arithmetic, and copies.
format: 1
cases:
  - name: ${OP}_${Q}
    each: {OP: [add, sub]}
    variants: &all
      - {Q: q7, T: i8}
      - {Q: q15, T: i16}
      - {Q: q31, T: i32}
      - {Q: f16, T: f16}
      - {Q: f32, T: f32}
      - {Q: f64, T: f64}
    reference: twin
    sizes: &n {n: 0..70}
    inputs:
      a: &x {type: "${T}[n]", read_after: 15}
      b: *x
    outputs: &y {y: "${T}[n]"}
    routine: arm_${OP}_${Q}(a, b, y, n)

  - name: mult_${Q}
    variants:
      - {Q: q7, T: i8, E: 0}
      - {Q: q15, T: i16, E: 0}
      - {Q: q31, T: i32, E: 1} # The plain build drops the last bit.
      - {Q: f16, T: f16, E: 0}
      - {Q: f32, T: f32, E: 0}
      - {Q: f64, T: f64, E: 0}
    reference: twin
    tolerance: {ulps: "${E}"}
    sizes: *n
    inputs: {a: *x, b: *x}
    outputs: *y
    routine: arm_mult_${Q}(a, b, y, n)

  - name: ${OP}_${Q}
    each: {OP: [abs, negate, copy]}
    variants: *all
    reference: twin
    sizes: *n
    inputs: {x: *x}
    outputs: *y
    routine: arm_${OP}_${Q}(x, y, n)

  - name: offset_${Q}
    variants: *all
    reference: twin
    sizes: *n
    inputs: {x: *x, k: "${T}"}
    outputs: *y
    routine: arm_offset_${Q}(x, k, y, n)

  - name: fill_${Q}
    variants: *all
    reference: twin
    sizes: *n
    inputs: {k: "${T}"}
    outputs: *y
    routine: arm_fill_${Q}(k, y, n)

  - name: scale_${T}
    each: {T: [f16, f32, f64]}
    reference: twin
    sizes: *n
    inputs: {x: *x, k: "${T}"}
    outputs: *y
    routine: arm_scale_${T}(x, k, y, n)

  - name: scale_${Q}
    variants: &fixed
      - {Q: q7, T: i8, SHIFT: -7..7}
      - {Q: q15, T: i16, SHIFT: -15..15}
      - {Q: q31, T: i32, SHIFT: -30..30}
    reference: twin
    sizes: *n
    inputs: {x: *x, k: "${T}", shift: {type: i8, range: "${SHIFT}"}}
    outputs: *y
    routine: arm_scale_${Q}(x, k, shift, y, n)

  - name: shift_${Q}
    variants: *fixed
    reference: twin
    sizes: *n
    inputs: {x: *x, shift: {type: i8, range: "${SHIFT}"}}
    outputs: *y
    routine: arm_shift_${Q}(x, shift, y, n)

  - name: clip_${Q}
    variants:
      - {Q: q7, T: i8, LOW: -128..-1, HIGH: 1..127}
      - {Q: q15, T: i16, LOW: -32768..-1, HIGH: 1..32767}
      - {Q: q31, T: i32, LOW: -2147483648..-1, HIGH: 1..2147483647}
      - {Q: f16, T: f16, LOW: -8..-0.125, HIGH: 0.125..8}
      - {Q: f32, T: f32, LOW: -8..-0.125, HIGH: 0.125..8}
    reference: twin
    sizes: *n
    inputs:
      x: *x
      low: {type: "${T}", range: "${LOW}"}
      high: {type: "${T}", range: "${HIGH}"}
    outputs: *y
    routine: arm_clip_${Q}(x, y, low, high, n)

  - name: ${OP}_${T}
    each: {OP: [and, or, xor], T: [u8, u16, u32]}
    reference: twin
    sizes: *n
    inputs: {a: *x, b: *x}
    outputs: *y
    routine: arm_${OP}_${T}(a, b, y, n)

  - name: not_${T}
    each: {T: [u8, u16, u32]}
    reference: twin
    sizes: *n
    inputs: {x: *x}
    outputs: *y
    routine: arm_not_${T}(x, y, n)
