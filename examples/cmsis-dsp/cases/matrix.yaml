# A matrix is a struct of its rows, its columns and the address of its elements.
format: 1
cases:
  - name: mat_${OP}_${Q}
    each: {OP: [add, sub]}
    variants: &types
      - {Q: q15, T: i16}
      - {Q: q31, T: i32}
      - {Q: f16, T: f16}
      - {Q: f32, T: f32}
    reference: twin
    sizes: &two {m: 1..20, n: 1..20}
    inputs:
      rows: u16 = m
      columns: u16 = n
      a: &a {type: "${T}[m, n]", read_after: 15}
      b: *a
      A: &A {struct: [rows, columns, a]}
      B: {struct: [rows, columns, b]}
      C: &C {struct: [rows, columns, c]}
    outputs: &c {c: "${T}[m, n]", status: i8}
    routine: status = arm_mat_${OP}_${Q}(A, B, C)

  - name: mat_scale_${T}
    each: {T: [f16, f32]}
    reference: twin
    sizes: *two
    inputs: {rows: u16 = m, columns: u16 = n, a: *a, k: "${T}", A: *A, C: *C}
    outputs: *c
    routine: status = arm_mat_scale_${T}(A, k, C)

  - name: mat_trans_${Q}
    variants:
      - {Q: q7, T: i8}
      - {Q: q15, T: i16}
      - {Q: q31, T: i32}
      - {Q: f16, T: f16}
      - {Q: f32, T: f32}
      - {Q: f64, T: f64}
    reference: twin
    sizes: *two
    inputs: {rows: u16 = m, columns: u16 = n, a: *a, A: *A, C: &turned {struct: [columns, rows, c]}}
    outputs: {c: "${T}[n, m]", status: i8}
    routine: status = arm_mat_trans_${Q}(A, C)

  - name: mat_cmplx_trans_${Q}
    variants: *types
    reference: twin
    sizes: *two
    inputs:
      rows: u16 = m
      columns: u16 = n
      a: {type: "${T}[m, n, 2]", read_after: 15}
      A: *A
      C: *turned
    outputs: {c: "${T}[n, m, 2]", status: i8}
    routine: status = arm_mat_cmplx_trans_${Q}(A, C)

  - name: mat_vec_mult_${Q}
    variants:
      - {Q: q7, T: i8, CLASS: wide, E: 0}
      - {Q: q15, T: i16, CLASS: wide, E: 0}
      - {Q: f16, T: f16, CLASS: exact, E: 0}
      - {Q: f32, T: f32, CLASS: ordinary, E: 4.1e-3}
    reference: twin
    tolerance: &within {absolute: "${E}"}
    classes: &classes [exact, "${CLASS}"]
    sizes: *two
    inputs:
      rows: u16 = m
      columns: u16 = n
      a: *a
      x: {type: "${T}[n]", read_after: 15}
      A: *A
    outputs: {y: "${T}[m]"}
    routine: arm_mat_vec_mult_${Q}(A, x, y)

  - name: mat_mult_${Q}
    variants:
      - {Q: f16, T: f16, CLASS: exact, E: 0}
      - {Q: f32, T: f32, CLASS: ordinary, E: 4.1e-3}
      - {Q: f64, T: f64, CLASS: ordinary, E: 7.7e-12}
    reference: twin
    tolerance: *within
    classes: *classes
    sizes: &three {m: 1..12, k: 1..20, n: 1..12}
    work: m * k * n
    inputs: &product
      rows: u16 = m
      inner: u16 = k
      columns: u16 = n
      a: {type: "${T}[m, k]", read_after: 15}
      b: {type: "${T}[k, n]", read_after: 15}
      A: {struct: [rows, inner, a]}
      B: {struct: [inner, columns, b]}
      C: *C
    outputs: {c: "${T}[m, n]"}
    routine: arm_mat_mult_${Q}(A, B, C)

  - name: mat_mult_${Q}
    variants:
      - {Q: q7, T: i8}
      - {Q: q15, T: i16}
    reference: twin
    sizes: *three
    work: m * k * n
    inputs: *product
    scratch:
      turned: {type: "${T}[n, k]", read_after: 15}
    outputs: {c: "${T}[m, n]"}
    routine: arm_mat_mult_${Q}(A, B, C, turned)

  # Their manual asks for q31 inputs so small that no sum overflows. Neon drops the last bit of a sum.
  - name: mat_vec_mult_q31
    reference: twin
    tolerance: {absolute: 1}
    sizes: *two
    inputs:
      rows: u16 = m
      columns: u16 = n
      a: {type: "i32[m, n]", range: &small -268435456..268435455, read_after: 15}
      x: {type: "i32[n]", range: *small, read_after: 15}
      A: *A
    outputs: {y: "i32[m]"}
    routine: arm_mat_vec_mult_q31(A, x, y)

  # Here Neon cuts off each of 20 products, by up to 2.
  - name: mat_mult_q31
    reference: twin
    tolerance: {absolute: 40}
    sizes: *three
    work: m * k * n
    inputs:
      rows: u16 = m
      inner: u16 = k
      columns: u16 = n
      a: {type: "i32[m, k]", range: *small, read_after: 15}
      b: {type: "i32[k, n]", range: *small, read_after: 15}
      A: {struct: [rows, inner, a]}
      B: {struct: [inner, columns, b]}
      C: *C
    outputs: {c: "i32[m, n]"}
    routine: arm_mat_mult_q31(A, B, C)
