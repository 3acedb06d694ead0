# The plain FFT works in place, so `setup` copies the input to the output. The tolerances are those
# of ../../cases/transform.yaml.
format: 1
cases:
  - name: cfft_${Q}
    variants:
      - {Q: q15, T: i16, RANGE: -16384..16383, ABSOLUTE: 15, RELATIVE: 0}
      - {Q: q31, T: i32, RANGE: -1073741824..1073741823, ABSOLUTE: 53, RELATIVE: 0}
      - {Q: f32, T: f32, RANGE: -1..1, ABSOLUTE: 0, RELATIVE: 1.4e-4}
    tolerance: {absolute: "${ABSOLUTE}", relative: "${RELATIVE}"}
    classes: [ordinary, exact, ties, same-sign]
    sizes: {n: [16, 32, 64, 128, 256]}
    parameters: {inverse: 0..1}
    derived: {length: 2 * n}
    inputs:
      x: {type: "${T}[n, 2]", range: "${RANGE}", read_after: 15}
    scratch:
      S: {type: "u8[128]", align: 8}
      buffer: {type: "${T}[n, 2]", read_after: 15}
    outputs:
      y: {type: "${T}[n, 2]", read_after: 15}
    setup:
      - arm_cfft_init_${Q}(S, n)
      - arm_copy_${Q}(x, y, length)
    routine: arm_cfft_${Q}(S, x, y, buffer, inverse)
    twin: arm_cfft_${Q}(S, y, inverse, 1)
