# Conversions between the types.
format: 1
cases:
  - name: ${FROM}_to_${TO}
    variants:
      - {FROM: q7, A: i8, TO: q15, B: i16}
      - {FROM: q7, A: i8, TO: q31, B: i32}
      - {FROM: q7, A: i8, TO: float, B: f32}
      - {FROM: q7, A: i8, TO: f64, B: f64}
      - {FROM: q15, A: i16, TO: q7, B: i8}
      - {FROM: q15, A: i16, TO: q31, B: i32}
      - {FROM: q15, A: i16, TO: f16, B: f16}
      - {FROM: q15, A: i16, TO: float, B: f32}
      - {FROM: q15, A: i16, TO: f64, B: f64}
      - {FROM: q31, A: i32, TO: q7, B: i8}
      - {FROM: q31, A: i32, TO: q15, B: i16}
      - {FROM: q31, A: i32, TO: float, B: f32}
      - {FROM: q31, A: i32, TO: f64, B: f64}
      - {FROM: f16, A: f16, TO: float, B: f32}
      - {FROM: f16, A: f16, TO: f64, B: f64}
      - {FROM: float, A: f32, TO: f16, B: f16}
      - {FROM: float, A: f32, TO: f64, B: f64}
      - {FROM: f64, A: f64, TO: f16, B: f16}
      - {FROM: f64, A: f64, TO: float, B: f32}
    reference: twin
    sizes: &n {n: 0..70}
    inputs:
      x: {type: "${A}[n]", read_after: 15}
    outputs: &y {y: "${B}[n]"}
    routine: arm_${FROM}_to_${TO}(x, y, n)

  # Values far outside -1..1 overflow C's conversion before they are saturated. Helium rounds an
  # f16 or f32 to the nearest, where the plain build cuts it off.
  - name: ${FROM}_to_${TO}
    variants:
      - {FROM: f16, A: f16, TO: q15, B: i16, E: 1}
      - {FROM: float, A: f32, TO: q7, B: i8, E: 1}
      - {FROM: float, A: f32, TO: q15, B: i16, E: 1}
      - {FROM: float, A: f32, TO: q31, B: i32, E: 1}
      - {FROM: f64, A: f64, TO: q7, B: i8, E: 0}
      - {FROM: f64, A: f64, TO: q15, B: i16, E: 0}
      - {FROM: f64, A: f64, TO: q31, B: i32, E: 0}
    reference: twin
    tolerance: {ulps: "${E}"}
    sizes: *n
    inputs:
      x: {type: "${A}[n]", range: -1.5..1.5, read_after: 15}
    outputs: *y
    routine: arm_${FROM}_to_${TO}(x, y, n)
