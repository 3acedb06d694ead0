format: 1
cases:
  - name: power_of_ten
    reference: power_of_ten
    generator: exponents
    classes: [ordinary, ordinary, ordinary, ordinary, exact, edges, wide, extremes]
    inputs: {i: int}
    outputs: {result: f64}
    routine: power_of_ten(i, &result)
