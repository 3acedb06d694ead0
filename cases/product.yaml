# Dot, matrix-vector and matrix-matrix products. A product is int only when both sides are.
format: 1
cases:
  - name: dot_${A}_${B}
    variants: &pairs
      - {A: int, B: int, R: int}
      - {A: int, B: float, R: float}
      - {A: float, B: int, R: float}
      - {A: float, B: float, R: float}
    reference: dot
    sizes: {n: 0..300}
    work: n
    inputs:
      a: ${A}[n]
      b: ${B}[n]
    outputs:
      out: ${R}
    routine: out = aux_arr_dot_${A}_${B}(a, b, n)
    stencil:
      name: dot_${A}arr_${B}arr
      holes: {ref_arg0: a, ref_arg1: b, ref_arg2: n, ref_out: out}
      continuation: result_${R}_ref

  - name: matvec_${A}_${B}
    variants: *pairs
    reference: matvec
    sizes: {m: 1..300, n: 1..300}
    work: m * n
    inputs:
      a: ${A}[m, n]
      b: ${B}[n]
    outputs:
      out: ${R}[m]
    routine: aux_arr_matvec_${A}_${B}(a, b, out, m, n)
    stencil:
      name: matvec_${A}arr_${B}arr
      holes: {ref_arg0: a, ref_arg1: b, ref_arg2: m, ref_arg3: n, ref_out: out}
      continuation: result_${R}_ref

  - name: matmul_${A}_${B}
    variants: *pairs
    reference: matmul
    sizes: {m: 1..300, k: 1..300, n: 1..300}
    work: m * k * n
    inputs:
      a: ${A}[m, k]
      b: ${B}[k, n]
      p: int = [m, k, n]
    outputs:
      out: ${R}[m, n]
    routine: aux_arr_matmul_${A}_${B}(a, b, out, p)
    stencil:
      name: matmul_${A}arr_${B}arr
      holes: {ref_arg0: a, ref_arg1: b, ref_arg2: p, ref_out: out}
      continuation: result_${R}_ref
