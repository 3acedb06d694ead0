# lerp gives a table's value at a fractional index. bsearch gives the fractional index in a grid.
format: 1
cases:
  - name: ${OP}_float
    variants: &operations
      - {OP: lerp, KNOTS: table, AT: t}
      - {OP: bsearch, KNOTS: grid, AT: x}
    reference: ${OP}
    generator: ${OP}
    classes: &classes [exact, ordinary, wide, subnormal, special, ties, same-sign, knots, knots]
    sizes: {n: 2..300}
    inputs:
      ${KNOTS}: float[n]
      ${AT}: float
    outputs:
      out: float
    routine: out = aux_arr_${OP}_float(${KNOTS}, ${AT}, n)
    stencil:
      name: ${OP}_floatarr_float
      holes: {ref_arg0: "${KNOTS}", ref_arg1: "${AT}", ref_arg2: n, ref_out: out}
      continuation: result_float_ref

  - name: ${OP}_floatarr
    variants: *operations
    reference: ${OP}
    generator: ${OP}
    classes: *classes
    sizes: {n: 2..300, m: 1..300}
    work: n + m * (6 + log2(n))
    inputs:
      ${KNOTS}: float[n]
      ${AT}: float[m]
    outputs:
      out: float[m]
    routine: aux_arr_${OP}_floatarr(${KNOTS}, ${AT}, out, n, m)
    stencil:
      name: ${OP}_floatarr_floatarr
      holes: {ref_arg0: "${KNOTS}", ref_arg1: "${AT}", ref_arg2: n, ref_arg3: m, ref_out: out}
      continuation: result_float_ref
