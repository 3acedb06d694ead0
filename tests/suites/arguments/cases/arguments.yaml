format: 1
cases:
  - name: sum_in_words
    reference: sum
    sizes: {n: 0..40}
    inputs:
      a: {type: "u8[n]", align: 16, read_after: 3}
    outputs: {r: u32}
    routine: r = sum_in_words(a, n)

  - name: copy_in_words
    reference: copy
    sizes: {n: [4, 8, 1 << 8]}
    inputs:
      a: {type: "u8[n]", align: 128}
    outputs:
      out: {type: "u8[n]", read_after: 5}
    routine: copy_in_words(a, out, n)

  - name: constants
    reference: copy
    inputs: {a: int}
    outputs: {r: int}
    scratch: {ignored: f32}
    routine: ignored = constants(-1, null, 0xffffffff, a, &r, -3)

  - name: ignored_${T}
    each: {T: [int, float]}
    reference: copy
    inputs: {a: int}
    outputs: {r: int}
    routine: ignored_${T}(a, &r)

  - name: backwards
    reference: sum
    sizes: {m: 1..9, n: 0..9}
    inputs: {a: "int[m, n]"}
    outputs: {r: int}
    routine: r = backwards(&a[0], &a[m - 1], &a[m - 1, n], n)

  # An interpreter's stack pointer moves.
  - name: drop
    sizes: {n: 1..9}
    parameters: {k: 0..8}
    require: [k < n]
    inputs: {stack: "int[n]"}
    stencil:
      name: drop(&stack[k + 1], 0, stack)
      continuation: next(&stack[k], 7, null)
