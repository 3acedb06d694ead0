format: 1
cases:
  - name: total
    reference: sum # built in; it knows the operands as `a` and `r`
    sizes: {n: 0..300}
    inputs: {a: "f32[n]"}
    outputs: {r: f32}
    routine: r = total(a, n)
    stencil:
      name: total_stencil
      holes: {hole_a: a, hole_n: n, hole_result: r}
      continuation: next
