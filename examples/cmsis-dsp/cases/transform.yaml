# Complex FFTs, in place.
#
# In floats, each of 8 stages adds 6 roundings on each side, relative to a norm that is at most 23 times
# the largest element. In fixed point the builds scale in different steps, and the tolerances are those
# of the library's own tests. Helium loads a q15 pair as one word, which must be aligned.
format: 1
cases:
  - name: cfft_${Q}
    variants:
      - {Q: q15, T: i16, RANGE: -16384..16383, ABSOLUTE: 15, RELATIVE: 0}
      - {Q: q31, T: i32, RANGE: -1073741824..1073741823, ABSOLUTE: 53, RELATIVE: 0}
      - {Q: f32, T: f32, RANGE: -1..1, ABSOLUTE: 0, RELATIVE: 1.4e-4}
      - {Q: f64, T: f64, RANGE: -1..1, ABSOLUTE: 0, RELATIVE: 2.5e-13}
    optional: true
    reference: twin
    tolerance: &within {absolute: "${ABSOLUTE}", relative: "${RELATIVE}"}
    classes: &classes [ordinary, exact, ties, same-sign]
    sizes: {n: [16, 32, 64, 128, 256]}
    parameters: &direction {inverse: 0..1}
    inouts: &data
      x: {type: "${T}[n, 2]", range: "${RANGE}", align: 8, read_after: 15}
    scratch: &instance
      S: {type: "u8[128]", align: 8}
    setup: arm_cfft_init_${Q}(S, n)
    routine: arm_cfft_${Q}(S, x, inverse, 1)

  - name: cfft_${RADIX}_${Q}
    each: {RADIX: [radix2, radix4]}
    variants:
      - {Q: q15, T: i16, RANGE: -16384..16383, ABSOLUTE: 15, RELATIVE: 0}
      - {Q: q31, T: i32, RANGE: -1073741824..1073741823, ABSOLUTE: 0, RELATIVE: 0}
      - {Q: f32, T: f32, RANGE: -1..1, ABSOLUTE: 0, RELATIVE: 1.4e-4}
    reference: twin
    tolerance: *within
    classes: *classes
    sizes: {n: [16, 64, 256]}
    parameters: *direction
    inouts: *data
    scratch: *instance
    setup: arm_cfft_${RADIX}_init_${Q}(S, n, inverse, 1)
    routine: arm_cfft_${RADIX}_${Q}(S, x)
