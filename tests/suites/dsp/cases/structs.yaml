format: 1
cases:
  - name: matrix_transpose
    reference: twin
    sizes: {m: 1..20, n: 1..20}
    inputs:
      rows: u16 = m
      columns: u16 = n
      a: i16[m, n]
      from: {struct: [rows, columns, a]}
      to: {struct: [columns, rows, b]}
    outputs: {b: "i16[n, m]", status: int}
    routine: status = matrix_transpose(from, to)

  - name: meter_read
    reference: twin
    sizes: {n: 1..30}
    inputs:
      meter: {struct: [shift, total, limits, "*seen", "&x[1]", "&x[n]", null, private, -2]}
      limits: {struct: [low, high]}
      seen: {struct: [is_clipped, "*last"]}
      shift: {type: u8, range: 0..15}
      low: i8
      high: i32
      x: i16[n]
    inouts: {total: i64, last: "i16[3]"}
    outputs: {is_clipped: u8}
    scratch: {private: pointer}
    routine: meter_read(meter)

  - name: limits_width
    reference: twin
    inputs: {low: i8, high: i32, limits: {struct: [low, high]}}
    outputs: {width: int}
    routine: width = limits_width(limits)

  - name: stream_drain
    reference: sum
    sizes: {n: 0..30}
    inputs: {a: "u8[n]"}
    scratch: {stream: {struct: [a, n]}}
    outputs: {r: u32}
    routine: r = stream_drain(stream)
