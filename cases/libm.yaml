# Scalar stencils that call a math library. They run when an object or a source defines them.
format: 1
cases:
  - name: sqrt_${A}
    each: {OP: [sqrt], A: [int, float]}
    optional: true
    reference: sqrt
    inputs: &operand {a: "${A}"}
    outputs: &result {out: float}
    stencil: &unary
      name: ${OP}_${A}(a)
      continuation: result_float(out)

  - name: ${OP}_${A}
    each: {OP: [exp, log, sin, cos, tan, asin, acos, atan], A: [int, float]}
    optional: true
    reference: ${OP}
    ulps: 2
    generator: arguments
    classes: &classes
      [exact, ordinary, ordinary, ordinary, wide, cancelling, subnormal, special, extremes, edges, edges]
    inputs: *operand
    outputs: *result
    stencil: *unary

  - name: pow_${A}_${B}
    each: {OP: [pow], A: [int, float], B: [int, float]}
    optional: true
    reference: pow
    ulps: 2
    generator: powers
    classes: *classes
    inputs: &operands {a: "${A}", b: "${B}"}
    outputs: *result
    stencil: &binary
      name: ${OP}_${A}_${B}(a, b)
      continuation: result_float_${B}(out, b)

  - name: atan2_${A}_${B}
    each: {OP: [atan2], A: [int, float], B: [int, float]}
    optional: true
    reference: atan2
    ulps: 2
    inputs: *operands
    outputs: *result
    stencil: *binary
