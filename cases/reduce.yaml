# Sums, minima and maxima.
format: 1
cases:
  - name: ${OP}_${T}
    variants:
      - {OP: sum, LEAST: 0}
      - {OP: min, LEAST: 1}
      - {OP: max, LEAST: 1}
    each: {T: [int, float]}
    reference: ${OP}
    generator: ends
    sizes: {n: "${LEAST}..300"}
    inputs:
      a: ${T}[n]
    outputs:
      out: ${T}
    routine: out = aux_arr_${OP}_${T}(a, n)
    stencil:
      name: ${OP}_${T}arr
      holes: {ref_arg0: a, ref_arg1: n, ref_out: out}
      continuation: result_${T}_ref

  - name: sumaxis_${T}
    each: {T: [int, float]}
    reference: sumaxis
    sizes: {m: 1..300, k: 1..300, n: 1..300}
    work: m * k * n
    inputs:
      a: ${T}[m, k, n]
      p: int = [m, k, n]
    outputs:
      out: ${T}[m, n]
    routine: aux_arr_sumaxis_${T}(a, out, p)
    stencil:
      name: sumaxis_${T}arr
      holes: {ref_arg0: a, ref_arg1: p, ref_out: out}
      continuation: result_${T}_ref
