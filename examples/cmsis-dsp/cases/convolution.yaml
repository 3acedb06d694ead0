format: 1
cases:
  - name: conv_${Q}
    variants:
      - {Q: q7, T: i8, CLASS: wide, E: 0}
      - {Q: q15, T: i16, CLASS: wide, E: 0}
      - {Q: q31, T: i32, CLASS: wide, E: 0}
      - {Q: f32, T: f32, CLASS: ordinary, E: 4.1e-3}
    reference: twin
    tolerance: &within {absolute: "${E}"}
    classes: &classes [exact, "${CLASS}"]
    sizes: &sizes {m: 1..36, n: 1..36}
    work: m * n
    inputs: &inputs
      a: {type: "${T}[m]", read_after: 15}
      b: {type: "${T}[n]", read_after: 15}
    outputs: {y: "${T}[m + n - 1]"}
    routine: arm_conv_${Q}(a, m, b, n, y)

  # Only the middle of the output is written.
  - name: correlate_${Q}
    variants:
      - {Q: q7, T: i8, CLASS: wide, E: 0}
      - {Q: q15, T: i16, CLASS: wide, E: 0}
      - {Q: q31, T: i32, CLASS: wide, E: 0}
      - {Q: f16, T: f16, CLASS: exact, E: 0}
      - {Q: f32, T: f32, CLASS: ordinary, E: 4.1e-3}
      - {Q: f64, T: f64, CLASS: ordinary, E: 7.7e-12}
    reference: twin
    tolerance: *within
    classes: *classes
    sizes: *sizes
    work: m * n
    inputs: *inputs
    inouts:
      y: {type: "${T}[2 * max(m, n) - 1]", range: 0..0}
    routine: arm_correlate_${Q}(a, m, b, n, y)
