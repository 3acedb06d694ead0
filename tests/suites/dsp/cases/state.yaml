format: 1
cases:
  - name: fir_run
    reference: twin
    sizes: {taps: [2, 5, 16], n: 0..40}
    inputs: {c: "i16[taps]", x: "i16[n]"}
    scratch:
      filter: {type: "u8[32]", align: 8}
      history: i16[taps - 1]
    outputs: {y: "i16[n]"}
    setup: fir_init(filter, taps, c, history)
    routine: fir_run(filter, x, y, n)
    repeat: 1..6

  - name: biquad_run
    reference: twin
    classes: [ordinary, exact]
    sizes: {stages: 1..3, n: 0..9}
    inputs:
      stages: u8 = stages
      c: {type: "f32[stages, 5]", range: -0.5..0.5}
      x: f32[n]
      filter: {struct: [stages, state, c, samples]}
    inouts: {state: "f32[stages, 2]", samples: u32 = 0}
    outputs: {y: "f32[n]"}
    tolerance: {absolute: 1e-30}
    persists: [filter]
    routine: biquad_run(filter, x, y, n)
    repeat: [1, 3]

  - name: transform_run
    reference: twin
    sizes: {length: [2, 8, 16, 64]}
    inouts: {data: "i32[length]"}
    outputs: {status: int}
    scratch: {transform: "pointer[3]"}
    setup:
      - status = transform_init(transform, length)
      - transform_choose(transform)
    routine: transform_run(transform, data)

  - name: totals_add
    reference: twin
    sizes: {columns: 1..4, rows: 0..5, width: 0..5}
    inputs:
      columns: u16 = columns
      totals: {struct: [columns, sums]}
      x: u32[rows, width]
    scratch: {sums: "u32[columns]"}
    outputs: {running: "u32[rows, width]"}
    setup: totals_init(totals, columns, sums)
    routine: totals_add(totals, x, running, rows, width)
    repeat: 2..3

  - name: steady_dot
    reference: dot
    sizes: {n: 0..9}
    inputs: {a: "f32[n]", b: "f32[n]"}
    scratch: {calls: int}
    outputs: {r: f32}
    setup: steady_init(&calls)
    persists: [b]
    routine: r = steady_dot(&calls, a, b, n)
    repeat: 1..3

  - name: steady_order
    reference: argsort
    sizes: {n: 0..9}
    inputs: {a: "f32[n]"}
    scratch: {calls: int}
    outputs: {order: "int[n]"}
    setup: steady_init(&calls)
    routine: steady_order(&calls, a, order, n)
    repeat: 1..3

  - name: count
    reference: twin
    twin: total = count_plain(both, step)
    constant_time: [key]
    inputs: {key: u32, step: u32}
    outputs: {total: u32}
    scratch: {both: "u32[2]"}
    setup: count_init(both, key)
    repeat: 1..4
    stencil:
      name: count(step)
      holes: {counter: both}
      continuation: next(total)
