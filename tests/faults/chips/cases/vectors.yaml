format: 1
cases:
  - {name: adds_eight, optional: true, reference: add, inputs: {a: "i32[8]", b: "i32[8]"}, outputs: {out: "i32[8]"}, routine: "adds_eight(a, b, out)"}
  - {name: sums, optional: true, reference: sum, sizes: {n: 1..100}, inputs: {a: "i32[n]"}, outputs: {out: i32}, routine: "out = sums(a, n)"}
  - {name: trusts_lanes, optional: true, reference: copy, inputs: {a: f64}, outputs: {out: f64}, routine: "out = trusts_lanes(a)"}
  - {name: reads_ahead, optional: true, reference: copy, sizes: {n: 1..300}, inputs: {a: "u8[n]"}, outputs: {out: "u8[n]"}, routine: "reads_ahead(a, out, n)"}
  - {name: gathers, optional: true, reference: copy, inputs: {a: "i32[3]"}, outputs: {out: "i32[3]"}, routine: "gathers(a, out)"}
  - {name: trusts_mask, optional: true, reference: copy, inputs: {a: "u8[7]"}, outputs: {out: "u8[7]"}, routine: "trusts_mask(a, out)"}
  - {name: trusts_state, optional: true, reference: copy, inputs: {a: "u8[7]"}, outputs: {out: "u8[7]"}, routine: "trusts_state(a, out)"}
  - {name: trusts_rounding, optional: true, reference: copy, inputs: {a: "u8[7]"}, outputs: {out: "u8[7]"}, routine: "trusts_rounding(a, out)"}
  - {name: trusts_masked_lanes, optional: true, reference: copy, inputs: {a: "u8[7]"}, outputs: {out: "u8[7]"}, routine: "trusts_masked_lanes(a, out)"}
