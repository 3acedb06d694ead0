format: 1
cases:
  - name: ${NAME}
    each: {NAME: [calls, calls_through_a_pointer, reads, writes, compares]}
    reference: copy
    inputs: &input {a: {type: int, range: 0..50}}
    outputs: {r: int}
    routine: r = ${NAME}(a)

  - name: ${NAME}
    each: {NAME: [stencil_calls, stencil_reads, uses_a_hole, takes_a_hole_for_a_value, jumps_elsewhere]}
    inputs: *input
    stencil: {name: "${NAME}(a)", continuation: next(a)}

  # It fills an extern, which stays one for the others.
  - name: fills_an_extern
    inputs: {a: int}
    stencil: {name: fills_an_extern(0), holes: {runtime_data: a}, continuation: next(a)}

  - name: returns
    reference: neg
    inputs: {a: float}
    outputs: {r: float}
    stencil: {name: r = returns(a), continuation: return}

  - name: returns_an_address
    inputs: {stack: "int[4]", a: {type: int, range: 0..50}}
    stencil: {name: "returns_an_address(&stack[3], a)", continuation: "return(&stack[2])"}

  - name: may_return
    reference: gt
    inputs: {a: int, b: int}
    outputs: {taken: int}
    stencil:
      name: may_return(a, b)
      continuations: ["hole_next(b, a)", return a]
      branch: taken

  - name: may_return_a_float
    reference: gt
    inputs: {a: int, b: int, x: float}
    outputs: {taken: int}
    stencil:
      name: may_return_a_float(a, b, x)
      continuations: ["hole_next_float(a, b, x)", return x]
      branch: taken
