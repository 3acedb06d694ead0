# Loads and stores between the two live operands and the holes dummy_int and dummy_float.
format: 1
cases:
  - name: load_${V}_reg0_${A}_${B}
    each: &types {V: [int, float], A: [int, float], B: [int, float]}
    inputs: &operands {a: "${A}", b: "${B}", value: "${V}"}
    stencil:
      name: load_${V}_reg0_${A}_${B}(a, b)
      holes: {"dummy_${V}": value}
      continuation: result_${V}_${B}(value, b)

  - name: load_${V}_reg1_${A}_${B}
    each: *types
    inputs: *operands
    stencil:
      name: load_${V}_reg1_${A}_${B}(a, b)
      holes: {"dummy_${V}": value}
      continuation: result_${A}_${V}(a, value)

  - name: store_${A}_reg0_${A}_${B}
    each: {A: [int, float], B: [int, float]}
    reference: copy
    inputs: {a: "${A}", b: "${B}"}
    outputs: {out: "${A}"}
    stencil:
      name: store_${A}_reg0_${A}_${B}(a, b)
      holes: {"dummy_${A}": out}
      continuation: result_${A}_${B}(a, b)
