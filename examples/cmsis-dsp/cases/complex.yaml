# Complex numbers, as pairs of elements.
format: 1
cases:
  # Neon negates by subtracting from 0, which gives the other zero. In q31 the plain build keeps the
  # last bit of a product, and the DSP and Helium builds do not.
  - name: cmplx_conj_${Q}
    variants: &types
      - {Q: q15, T: i16, E: 0}
      - {Q: q31, T: i32, E: 1}
      - {Q: f16, T: f16, E: 0}
      - {Q: f32, T: f32, E: 0}
    reference: twin
    tolerance: {ulps: 0}
    sizes: &n {n: 0..32}
    inputs:
      x: &x {type: "${T}[n, 2]", read_after: 15}
    outputs: &y {y: "${T}[n, 2]"}
    routine: arm_cmplx_conj_${Q}(x, y, n)

  - name: cmplx_mult_real_${Q}
    variants: *types
    reference: twin
    tolerance: &within {absolute: "${E}"}
    sizes: *n
    inputs:
      x: *x
      k: {type: "${T}[n]", read_after: 15}
    outputs: *y
    routine: arm_cmplx_mult_real_${Q}(x, k, y, n)

  # The plain build cuts off both products, and Helium their sum. In f32 each of three roundings is
  # of a number below 32.
  - name: cmplx_mult_cmplx_${Q}
    variants: &pairs
      - {Q: q15, T: i16, CLASS: extremes, E: 1}
      - {Q: q31, T: i32, CLASS: extremes, E: 1}
      - {Q: f16, T: f16, CLASS: exact, E: 0}
      - {Q: f32, T: f32, CLASS: ordinary, E: 4e-6}
    reference: twin
    tolerance: *within
    classes: &classes [exact, "${CLASS}"]
    sizes: *n
    inputs: {a: *x, b: *x}
    outputs: *y
    routine: arm_cmplx_mult_cmplx_${Q}(a, b, y, n)

  - name: cmplx_mag_squared_${Q}
    variants: *pairs
    reference: twin
    tolerance: *within
    classes: *classes
    sizes: *n
    inputs: {x: *x}
    outputs: {y: "${T}[n]"}
    routine: arm_cmplx_mag_squared_${Q}(x, y, n)

  # In q31 the plain build cuts off each of the 64 products.
  - name: cmplx_dot_prod_${Q}
    variants:
      - {Q: q15, T: i16, R: i32, CLASS: extremes, E: 0}
      - {Q: q31, T: i32, R: i64, CLASS: extremes, E: 64}
      - {Q: f16, T: f16, R: f16, CLASS: exact, E: 0}
      - {Q: f32, T: f32, R: f32, CLASS: ordinary, E: 4.1e-3}
    reference: twin
    tolerance: *within
    classes: *classes
    sizes: *n
    inputs: {a: *x, b: *x}
    outputs: {re: "${R}", im: "${R}"}
    routine: arm_cmplx_dot_prod_${Q}(a, b, n, &re, &im)
