format: 1
cases:
  - name: vector_add
    reference: vector_add
    sizes: {n: 0..300}
    parameters: {block_index: 0..8, block_size: 1..128}
    # The block lies inside the arrays, across their end, or is the first one past it.
    require: [(block_index - 1) * block_size < n]
    inputs:
      a: f64[n]
      b: f64[n]
      a_pointer: {points_to: [a]}
      b_pointer: {points_to: [b]}
      c_pointer: {points_to: [c]}
      args: {points_to: [a_pointer, b_pointer, c_pointer, n, block_index, block_size]}
    # In/out, since the elements outside the block must keep their values.
    inouts:
      c: f64[n]
    routine: vector_add(args)
