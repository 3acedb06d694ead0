format: 1
cases:
  - name: quaternion_conjugate
    reference: twin
    sizes: &n {n: 0..10}
    inputs:
      q: &q {type: "f32[n, 4]", read_after: 15}
    outputs: &y {y: "f32[n, 4]"}
    routine: arm_quaternion_conjugate_f32(q, y, n)

  # On each side, 4 products below 16 and 3 sums below 64 are rounded.
  - name: quaternion_product
    reference: twin
    tolerance: {absolute: 1.6e-5}
    classes: [exact, ordinary]
    sizes: *n
    inputs: {a: *q, b: *q}
    outputs: *y
    routine: arm_quaternion_product_f32(a, b, y, n)
