format: 1
cases:
  - name: load_local
    sizes: {depth: 0..3, count: 1..300}
    parameters: {oparg: 0..299}
    require: [oparg < count]
    inputs: {locals: "i64[count]"}
    inouts: {stack: "i64[depth + 1]"}
    twin: copy(&stack[depth], &locals[oparg])
    stencil:
      name: load_local(locals, &stack[depth])
      immediates: {_JIT_OPARG: oparg}
      continuation: _JIT_CONTINUE(locals, &stack[depth + 1])

  - name: load_constant
    inputs: {locals: "i64[1]", constant: {type: i64, range: -1000000000000..1000000000000}}
    inouts: {stack: "i64[2]"}
    twin: store(&stack[1], constant)
    stencil:
      name: load_constant(locals, &stack[1])
      immediates: {_JIT_OPERAND: constant}
      continuation: _JIT_CONTINUE(locals, &stack[2])

  # No sum overflows, so no input reaches the externs or the error's continuation.
  - name: add
    sizes: {depth: 2..4}
    inputs: {locals: "i64[1]"}
    inouts: {stack: {type: "i64[depth]", range: -1000000000000..1000000000000}}
    twin: add_to(&stack[depth - 2])
    stencil:
      name: add(locals, &stack[depth])
      continuation: _JIT_CONTINUE(locals, &stack[depth - 1])

  - name: jump_if_less
    inputs: {locals: "i64[1]", stack: "i64[3]"}
    outputs: {taken: int}
    twin: taken = is_less(&stack[1])
    stencil:
      name: jump_if_less(locals, &stack[3])
      continuations: ["_JIT_CONTINUE(locals, &stack[1])", "_JIT_JUMP_TARGET(locals, &stack[1])"]
      branch: taken

  - name: leave
    inputs: {locals: "i64[1]", stack: "i64[2]"}
    outputs: {result: i64}
    twin: result = load(&stack[1])
    stencil:
      name: result = leave(locals, &stack[2])
      continuation: return
