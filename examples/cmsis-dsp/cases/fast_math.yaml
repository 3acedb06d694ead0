# Scalar functions of fixed-point numbers.
format: 1
cases:
  - name: ${OP}_${Q}
    each: {OP: [sin, cos]}
    variants: &positive
      - {Q: q15, T: i16, RANGE: 0..32767}
      - {Q: q31, T: i32, RANGE: 0..2147483647}
    reference: twin
    inputs:
      x: {type: "${T}", range: "${RANGE}"}
    outputs: {r: "${T}"}
    routine: r = arm_${OP}_${Q}(x)

  - name: sqrt_${Q}
    variants: *positive
    reference: twin
    inputs: {x: "${T}"}
    outputs: &status {r: "${T}", status: i8}
    routine: status = arm_sqrt_${Q}(x, &r)

  - name: sin_cos_q31
    reference: twin
    inputs: {x: i32}
    outputs: {sine: i32, cosine: i32}
    routine: arm_sin_cos_q31(x, &sine, &cosine)

  - name: vlog_${Q}
    variants:
      - {Q: q15, T: i16, RANGE: 1..32767}
      - {Q: q31, T: i32, RANGE: 1..2147483647}
    reference: twin
    sizes: {n: 0..20}
    inputs:
      x: {type: "${T}[n]", range: "${RANGE}", read_after: 15}
    outputs: {y: "${T}[n]"}
    routine: arm_vlog_${Q}(x, y, n)
