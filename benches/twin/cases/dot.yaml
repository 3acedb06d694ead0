format: 1
cases:
  - name: dot
    reference: twin
    # Targets fuse the multiply-add. Each of 32 sums below 512 then rounds by up to 2^-16 on each side.
    tolerance: {absolute: 1e-3}
    classes: [ordinary]
    sizes: {n: 0..32}
    work: n
    inputs: {a: "f32[n]", b: "f32[n]"}
    outputs: {out: f32}
    routine: out = aux_arr_dot_float_float(a, b, n)
    stencil:
      name: dot_floatarr_floatarr
      holes: {ref_arg0: a, ref_arg1: b, ref_arg2: n, ref_out: out}
      continuation: result_float_ref
