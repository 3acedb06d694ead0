# sort gives an ascending copy, and argsort the indices of a stable one.
format: 1
cases:
  - name: ${OP}_${T}
    variants:
      - {OP: sort, T: int, R: int}
      - {OP: sort, T: float, R: float}
      - {OP: argsort, T: int, R: int}
      - {OP: argsort, T: float, R: int}
    reference: ${OP}
    sizes: {n: 0..300}
    work: n * log2(n + 2)
    inputs:
      a: ${T}[n]
    outputs:
      out: ${R}[n]
    routine: aux_arr_${OP}_${T}(a, out, n)
    stencil:
      name: ${OP}_${T}arr
      holes: {ref_arg0: a, ref_arg1: n, ref_out: out}
      continuation: result_${R}_ref
