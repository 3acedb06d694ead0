format: 1
cases:
  - name: ${OP}_${Q}
    each: {OP: [min, max, absmin, absmax]}
    variants: &all
      - {Q: q7, T: i8, RANGE: -128..127}
      - {Q: q15, T: i16, RANGE: -32768..32767}
      - {Q: q31, T: i32, RANGE: -2147483648..2147483647}
      - {Q: f16, T: f16, RANGE: -inf..inf}
      - {Q: f32, T: f32, RANGE: -inf..inf}
      - {Q: f64, T: f64, RANGE: -inf..inf}
    reference: twin
    tolerance: &either_zero {ulps: 0} # Some variants take -0 for the magnitude of 0.
    sizes: &n {n: 1..64}
    inputs: &ordered
      x: {type: "${T}[n]", range: "${RANGE}", read_after: 15}
    outputs: {r: "${T}", index: u32}
    routine: arm_${OP}_${Q}(x, n, &r, &index)

  - name: ${OP}_no_idx_${Q}
    each: {OP: [min, max, absmin, absmax]}
    variants: *all
    reference: twin
    tolerance: *either_zero
    sizes: *n
    inputs: *ordered
    outputs: &r {r: "${T}"}
    routine: arm_${OP}_no_idx_${Q}(x, n, &r)

  # In q31 the plain build cuts off each of the 64 products, and Helium rounds their sum.
  - name: ${OP}_${Q}
    variants:
      - {OP: mean, Q: q7, T: i8, R: i8, E: 0}
      - {OP: mean, Q: q15, T: i16, R: i16, E: 0}
      - {OP: mean, Q: q31, T: i32, R: i32, E: 0}
      - {OP: power, Q: q7, T: i8, R: i32, E: 0}
      - {OP: power, Q: q15, T: i16, R: i64, E: 0}
      - {OP: power, Q: q31, T: i32, R: i64, E: 64}
      - {OP: rms, Q: q15, T: i16, R: i16, E: 0}
      - {OP: var, Q: q15, T: i16, R: i16, E: 0}
      - {OP: std, Q: q15, T: i16, R: i16, E: 0}
    reference: twin
    tolerance: &within {absolute: "${E}"}
    sizes: *n
    inputs:
      x: &x {type: "${T}[n]", read_after: 15}
    outputs: {r: "${R}"}
    routine: arm_${OP}_${Q}(x, n, &r)

  - name: ${OP}_${Q}
    variants:
      - {OP: mse, Q: q7, T: i8, R: i8, E: 0}
      - {OP: mse, Q: q15, T: i16, R: i16, E: 0}
      - {OP: mse, Q: q31, T: i32, R: i32, E: 0}
      - {OP: dot_prod, Q: q7, T: i8, R: i32, E: 0}
      - {OP: dot_prod, Q: q15, T: i16, R: i64, E: 0}
      - {OP: dot_prod, Q: q31, T: i32, R: i64, E: 64}
    reference: twin
    tolerance: *within
    sizes: *n
    inputs: {a: *x, b: *x}
    outputs: {r: "${R}"}
    routine: arm_${OP}_${Q}(a, b, n, &r)

  # Their manual asks for inputs that are scaled down by log2(n) bits.
  - name: ${OP}_q31
    each: {OP: [rms, var, std]}
    reference: twin
    sizes: *n
    inputs:
      x: {type: "i32[n]", range: -33554432..33554431, read_after: 15}
    outputs: {r: i32}
    routine: arm_${OP}_q31(x, n, &r)

  - name: ${OP}_${T}
    each: {OP: [accumulate, power, mean]}
    variants: &sums
      - {T: f16, CLASS: exact, E: 0}
      - {T: f32, CLASS: ordinary, E: 4.1e-3}
      - {T: f64, CLASS: ordinary, E: 7.7e-12}
    reference: twin
    tolerance: *within
    classes: &classes [exact, "${CLASS}"]
    sizes: *n
    inputs: {x: *x}
    outputs: *r
    routine: arm_${OP}_${T}(x, n, &r)

  - name: dot_prod_${T}
    variants: *sums
    reference: twin
    tolerance: *within
    classes: *classes
    sizes: *n
    inputs: {a: *x, b: *x}
    outputs: *r
    routine: arm_dot_prod_${T}(a, b, n, &r)
