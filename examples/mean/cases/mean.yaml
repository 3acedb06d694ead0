format: 1
cases:
  - name: mean
    reference: mean
    generator: silences
    sizes: {n: 1..300}
    inputs: {samples: "i16[n]"}
    outputs: {r: f32}
    routine: r = mean(samples, n)
