format: 1
cases:
  - {name: subtracts, optional: true, reference: sub, inputs: {a: f64, b: f64}, outputs: {out: f64}, routine: "out = subtracts(a, b)"}
  - {name: loads_words, optional: true, reference: copy, sizes: {n: 0..40}, inputs: {a: "u8[n]"}, outputs: {out: "u8[n]"}, routine: "loads_words(a, out, n)"}
  - {name: executes, optional: true, inputs: {a: i32}, routine: "executes(a)"}
