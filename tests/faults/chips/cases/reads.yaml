# These only read.
format: 1
cases:
  - {name: converts_two, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "converts_two(a, n)"}
  - {name: unpacks, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "unpacks(a, n)"}
  - {name: fuses_float, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "fuses_float(a, n)"}
  - {name: fuses_double, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "fuses_double(a, n)"}
  - {name: converts_four, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "converts_four(a, n)"}
  - {name: shifts, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "shifts(a, n)"}
  - {name: inserts, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "inserts(a, n)"}
  - {name: masks_tail, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "masks_tail(a, n)"}
  - {name: masks_head, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "masks_head(a, n)"}
  - {name: masks_longs, optional: true, sizes: {n: 4..40}, inputs: {a: "f32[n]"}, routine: "masks_longs(a, n)"}
