# Some uops of CPython 3.13, against the twins in twins.c.
#
# A frame is 9 words, then its locals, then its stack. An object that a uop only moves is any word.
format: 1
cases:
  - name: push_null
    sizes: {depth: 0..4}
    inputs: &state {frame: "u64[9]", tstate: "u64[1]"}
    inouts: &growing {stack: "u64[depth + 1]"}
    twin: push(&stack[depth], null)
    stencil:
      name: _PUSH_NULL(frame, &stack[depth], tstate)
      continuation: _JIT_CONTINUE(frame, &stack[depth + 1], tstate)

  - name: load_const_inline_borrow
    sizes: {depth: 0..4}
    inputs:
      frame: u64[9]
      tstate: u64[1]
      constant: {type: u64, range: 1..0xffffffffffffffff}
    inouts: *growing
    twin: push(&stack[depth], constant)
    stencil:
      name: _LOAD_CONST_INLINE_BORROW(frame, &stack[depth], tstate)
      immediates: {_JIT_OPERAND: constant}
      continuation: _JIT_CONTINUE(frame, &stack[depth + 1], tstate)

  - name: swap
    sizes: {depth: 2..8}
    parameters: {oparg: 2..8}
    require: [oparg <= depth]
    inputs: *state
    inouts: {stack: "u64[depth]"}
    twin: swap(&stack[depth - 1], &stack[depth - oparg])
    stencil:
      name: _SWAP(frame, &stack[depth], tstate)
      immediates: {_JIT_OPARG: oparg}
      continuation: _JIT_CONTINUE(frame, &stack[depth], tstate)

  - name: load_fast_and_clear
    sizes: {locals: 1..300}
    parameters: {oparg: 0..299}
    require: [oparg < locals]
    inputs: {tstate: "u64[1]"}
    inouts: {frame: "u64[9 + locals + 1]"}
    twin: move(&frame[9 + locals], &frame[9 + oparg])
    stencil:
      name: _LOAD_FAST_AND_CLEAR(frame, &frame[9 + locals], tstate)
      immediates: {_JIT_OPARG: oparg}
      continuation: _JIT_CONTINUE(frame, &frame[9 + locals + 1], tstate)

  # No input drops the last reference, so none reaches the extern _Py_Dealloc.
  - name: pop_top
    inputs:
      frame: u64[9]
      tstate: u64[1]
      stack: {points_to: [references]}
    inouts: {references: {type: u64, range: 2..0xffffffff}}
    twin: release(&references)
    stencil:
      name: _POP_TOP(frame, &stack[1], tstate)
      continuation: _JIT_CONTINUE(frame, stack, tstate)

  # The address of True is an input too.
  - name: guard_is_true_pop
    inputs:
      frame: u64[9]
      tstate: u64[1]
      stack: {type: "u64[1]", range: 1..4}
      truth: {type: u64, range: 1..4}
    outputs: {exit: int}
    twin: exit = differs(stack, truth)
    stencil:
      name: _GUARD_IS_TRUE_POP(frame, &stack[1], tstate)
      immediates: {_Py_TrueStruct: truth}
      continuations:
        - _JIT_CONTINUE(frame, stack, tstate)
        - _JIT_JUMP_TARGET(frame, stack, tstate)
      branch: exit

  # It returns to the interpreter, with the next instruction.
  - name: deopt
    sizes: {depth: 0..8}
    inputs:
      executor: {type: u64, range: 1..0xffffffffffff}
      target: {type: u32, range: 0..100000}
    inouts: {frame: "u64[9 + depth]", tstate: "u64[40]"}
    outputs: {next: u64}
    twin: next = leave(frame, depth, tstate, executor, target)
    stencil:
      name: next = _DEOPT(frame, &frame[9 + depth], tstate)
      immediates: {_JIT_EXECUTOR: executor, _JIT_TARGET: target}
      continuation: return
