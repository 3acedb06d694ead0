format: 1
cases:
  - name: hotspot
    reference: hotspot
    generator: chip
    classes: [ordinary, ordinary, exact, wide, cancelling, subnormal, ties, sorted]
    sizes: {rows: 1..300, cols: 1..300}
    parameters: {steps: 1..6}
    # On a finer grid the scheme is unstable.
    require: [rows * rows + cols * cols <= 3800000]
    work: 4 * rows * cols * steps
    inputs:
      power: f32[rows, cols]
    inouts:
      even: f32[rows, cols]
    outputs:
      odd: f32[rows, cols]
    routine: hotspot(even, odd, power, rows, cols, steps)
