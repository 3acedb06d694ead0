# Linear systems and determinants, with partial pivoting.
format: 1
cases:
  - name: solve_float
    reference: solve
    generator: solve
    classes: [exact, ordinary, wide, ties, same-sign, zero-pivot, tiny-pivot, tiny-pivot, permutation]
    sizes: {n: 1..16, r: 1..20}
    work: n * n * (n + 3 * r) / 3
    inputs:
      a: float[n, n]
      b: float[n, r]
      p: int = [n, r]
    outputs:
      out: float[n, r]
    scratch:
      work: float[n, n]
    routine: aux_arr_solve_float(a, b, out, work, p)
    stencil:
      name: solve_floatarr_floatarr
      holes: {ref_arg0: a, ref_arg1: b, ref_arg2: p, ref_arg3: work, ref_out: out}
      continuation: result_float_ref

  - name: det_float
    reference: det
    generator: det
    classes: [exact, ordinary, wide, ties, same-sign, zero-pivot, tiny-pivot, permutation, singular]
    sizes: {n: 1..16}
    work: n * n * (n + 3) / 3
    inputs:
      a: float[n, n]
    outputs:
      out: float
    scratch:
      work: float[n, n]
    routine: out = aux_arr_det_float(a, work, n)
    stencil:
      name: det_floatarr
      holes: {ref_arg0: a, ref_arg1: n, ref_arg2: work, ref_out: out}
      continuation: result_float_ref
