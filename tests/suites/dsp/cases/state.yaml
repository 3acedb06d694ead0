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
