# Operators on scalars. A binary one passes its second operand on, after the result.
format: 1
cases:
  - name: ${OP}_${A}_${B}
    each: {OP: [add, sub, mul]}
    variants: &pairs
      - {A: int, B: int, R: int}
      - {A: int, B: float, R: float}
      - {A: float, B: int, R: float}
      - {A: float, B: float, R: float}
    reference: ${OP}
    inputs: &operands {a: "${A}", b: "${B}"}
    outputs: &result {out: "${R}"}
    stencil: &binary
      name: ${OP}_${A}_${B}(a, b)
      continuation: result_${R}_${B}(out, b)

  - name: ${OP}_${A}_${B}
    each: {OP: [min, max]}
    variants: *pairs
    # `min` and `max` are the references that reduce an array.
    reference: ${OP}imum
    inputs: *operands
    outputs: *result
    stencil: *binary

  - name: ${OP}_${A}_${B}
    variants:
      - {OP: div, A: int, B: int, R: float}
      - {OP: div, A: int, B: float, R: float}
      - {OP: div, A: float, B: int, R: float}
      - {OP: div, A: float, B: float, R: float}
      - {OP: floordiv, A: int, B: int, R: int}
      - {OP: floordiv, A: int, B: float, R: float}
      - {OP: floordiv, A: float, B: int, R: float}
      - {OP: floordiv, A: float, B: float, R: float}
      - {OP: mod, A: int, B: int, R: int}
    reference: ${OP}
    generator: quotients
    classes:
      [exact, ordinary, wide, subnormal, special, extremes, ties, edges, edges, edges,
       quotients, quotients, quotients, quotients]
    inputs: *operands
    outputs: *result
    stencil: *binary

  - name: ${OP}_${A}_${B}
    each: {OP: [gt, ge, eq, ne], A: [int, float], B: [int, float], R: [int]}
    reference: ${OP}
    inputs: *operands
    outputs: *result
    stencil: *binary

  - name: ${OP}_int_int
    each: {OP: [bwand, bwor, bwxor], A: [int], B: [int], R: [int]}
    reference: ${OP}
    inputs: *operands
    outputs: *result
    stencil: *binary

  - name: ${OP}_int_int
    each: {OP: [lshift, rshift], A: [int], B: [int], R: [int]}
    reference: ${OP}
    inputs: {a: int, b: {type: int, range: 0..31}}
    outputs: *result
    stencil: *binary

  - name: ${OP}_${A}
    variants:
      - {OP: neg, A: int, R: int}
      - {OP: neg, A: float, R: float}
      - {OP: abs, A: int, R: int}
      - {OP: abs, A: float, R: float}
      - {OP: sign, A: int, R: int}
      - {OP: sign, A: float, R: int}
    reference: ${OP}
    inputs: {a: "${A}"}
    outputs: *result
    stencil:
      name: ${OP}_${A}(a)
      continuation: result_${R}(out)
