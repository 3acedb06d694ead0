# Filters, over several blocks. An init function fills in the instance, whose layout is its own.
format: 1
cases:
  # Helium wants whole vectors of coefficients, and more state. The sizes are those of their manual.
  - name: fir_${Q}
    variants:
      - {Q: q7, T: i8, LANES: 16, MORE: 0, CLASS: wide, E: 0}
      - {Q: q15, T: i16, LANES: 8, MORE: 1, CLASS: wide, E: 0}
      - {Q: q31, T: i32, LANES: 4, MORE: (n + 3) / 4 * 8, CLASS: wide, E: 1} # Helium rounds the sum.
      - {Q: f16, T: f16, LANES: 8, MORE: (n + 7) / 8 * 8, CLASS: exact, E: 0}
      - {Q: f32, T: f32, LANES: 4, MORE: n, CLASS: ordinary, E: 4.1e-3}
      - {Q: f64, T: f64, LANES: 1, MORE: 0, CLASS: ordinary, E: 7.7e-12}
    reference: twin
    tolerance: &within {absolute: "${E}"}
    classes: &classes [exact, "${CLASS}"]
    sizes: {vectors: 1..4, n: 1..20}
    derived: {taps: "vectors * ${LANES}"}
    work: taps * n
    inputs:
      c: {type: "${T}[taps]", read_after: 15}
      x: &x {type: "${T}[n]", read_after: 15}
    scratch:
      S: &instance {type: "u8[64]", align: 8}
      state: {type: "${T}[taps + n - 1 + ${MORE}]", read_after: 15}
    outputs: &y {y: "${T}[n]"}
    setup: arm_fir_init_${Q}(S, taps, c, state, n)
    routine: arm_fir_${Q}(S, x, y, n)
    repeat: 1..3

  - name: fir_decimate_${Q}
    variants:
      - {Q: q15, T: i16, CLASS: wide, E: 0}
      - {Q: q31, T: i32, CLASS: wide, E: 1} # Helium rounds the sum's low bits.
      - {Q: f32, T: f32, CLASS: ordinary, E: 4.1e-3}
    reference: twin
    tolerance: *within
    classes: *classes
    sizes: {taps: 1..20, m: 1..10}
    parameters: {factor: 1..4}
    derived: {n: m * factor}
    work: taps * m
    inputs:
      c: {type: "${T}[taps]", read_after: 15}
      x: *x
    scratch:
      S: *instance
      state: {type: "${T}[taps + n - 1]", read_after: 15}
    outputs: {y: "${T}[m]"}
    setup: arm_fir_decimate_init_${Q}(S, taps, factor, c, state, n)
    routine: arm_fir_decimate_${Q}(S, x, y, n)
    repeat: 1..3

  # With these ranges a stage amplifies by 1.5 at most. So it adds ten roundings of numbers below 2.25,
  # and its feedback doubles them. Two stages, on both sides, make 225 unit roundoffs.
  - name: biquad_df2T_${T}
    variants:
      - {T: f16, E: 0.11}
      - {T: f32, E: 1.4e-5}
      - {T: f64, E: 2.5e-14}
    reference: twin
    tolerance: *within
    sizes: &blocks {n: 1..20}
    parameters: &two_stages {stages: 1..2}
    inputs: &stable
      c: {type: "${T}[stages, 5]", range: -0.25..0.25, read_after: 15}
      x: {type: "${T}[n]", range: -1..1, read_after: 15}
    scratch:
      S: *instance
      state: {type: "${T}[stages, 2]", read_after: 15}
    outputs: *y
    setup: arm_biquad_cascade_df2T_init_${T}(S, stages, c, state)
    routine: arm_biquad_cascade_df2T_${T}(S, x, y, n)
    repeat: 1..3

  # Helium fills `spread` with coefficients of its own. The other builds keep their state there.
  - name: biquad_df1_${T}
    variants:
      - {T: f16, SPREAD: 96, E: 0.11}
      - {T: f32, SPREAD: 32, E: 1.4e-5}
    reference: twin
    tolerance: *within
    sizes: *blocks
    parameters: *two_stages
    inputs: *stable
    scratch:
      S: *instance
      spread: ${T}[stages, ${SPREAD}]
      state: {type: "${T}[stages, 4]", read_after: 15}
    outputs: *y
    setup: arm_biquad_cascade_df1_mve_init_${T}(S, stages, c, spread, state)
    routine: arm_biquad_cascade_df1_${T}(S, x, y, n)
    repeat: 1..3

  # Their manual asks for inputs within ±1/4. Helium rounds each sum. Feedback doubles that unit,
  # and later stages amplify it: 2 × (1 + 1.5 + 2.25).
  - name: biquad_${FORM}_q31
    variants:
      - {FORM: cascade_df1, T: i32, S: i32}
      - {FORM: cas_df1_32x64, T: i32, S: i64}
    reference: twin
    tolerance: {absolute: 10}
    sizes: *blocks
    parameters: {stages: 1..3}
    inputs:
      c: {type: "i32[stages, 5]", range: &quarter -536870912..536870911, read_after: 15}
      x: {type: "i32[n]", range: *quarter, read_after: 15}
    scratch:
      S: *instance
      state: {type: "${S}[stages, 4]", read_after: 15}
    outputs: *y
    setup: arm_biquad_${FORM}_init_q31(S, stages, c, state, 0)
    routine: arm_biquad_${FORM}_q31(S, x, y, n)
    repeat: 1..3
