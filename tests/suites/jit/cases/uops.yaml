format: 1
cases:
  - name: add_constant
    reference: add
    sizes: {n: 1..8}
    inputs: {frame: "u32[n]", a: u32, b: {type: u32, range: 1..1000000}}
    outputs: {top: u32}
    stencil:
      name: _ADD_CONSTANT(frame, a)
      immediates: {_JIT_OPERAND: b}
      continuation: _JIT_CONTINUE(frame, top)

  - name: load_cached
    inputs: {frame: "u32[4]", top: u32, cached: u32}
    stencil:
      name: _LOAD_CACHED(frame, top)
      holes: {_JIT_CACHE: cached}
      continuation: _JIT_CONTINUE(frame, cached)

  - name: store_local
    reference: copy
    inputs: {a: "u32[1]", top: u32}
    outputs: {frame: "u32[1]"}
    stencil:
      name: _STORE_LOCAL(frame, top)
      holes: {_JIT_CACHE: a}
      continuation: _JIT_CONTINUE(frame, top)

  - name: jump_if_below
    reference: lt
    inputs: {frame: "u32[4]", a: u32, b: {type: u32, range: 1..65535}}
    outputs: {taken: int}
    stencil:
      name: _JUMP_IF_BELOW(frame, a)
      immediates: {_JIT_OPERAND: b}
      continuations: ["_JIT_CONTINUE(frame, a)", "_JIT_JUMP_TARGET(frame, a)"]
      branch: taken
