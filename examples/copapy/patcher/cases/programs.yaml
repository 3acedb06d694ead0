# Each routine has Copapy's loader build one program of prepare.py in `code`, and runs it.
format: 1
cases:
  - name: dot
    reference: dot
    inputs: {a: "f32[8]", b: "f32[8]"}
    outputs: {out: f32}
    # The loader takes both from mmap, and on arm64 relies on their starting at a page.
    scratch: &memory
      code: {type: "u8[16384]", executable: true}
      data: {type: "u8[8192]", align: 4096}
    routine: program_dot(a, b, &out, code, data)

  - name: matvec
    reference: matvec
    inputs: {a: "i32[3, 4]", b: "i32[4]"}
    outputs: {out: "i32[3]"}
    scratch: *memory
    routine: program_matvec(a, b, out, code, data)

  - name: axpy
    reference: axpy
    inputs: {alpha: f32, x: "f32[4]", y: "i32[4]"}
    outputs: {out: "f32[4]"}
    scratch: *memory
    routine: program_axpy(&alpha, x, y, out, code, data)

  - name: floordiv_${T}
    each: {T: [int, float]}
    reference: floordiv
    generator: quotients
    classes: [exact, ordinary, wide, extremes, edges, quotients]
    inputs: {a: "${T}", b: "${T}"}
    outputs: {out: "${T}"}
    scratch: *memory
    routine: program_floordiv_${T}(&a, &b, &out, code, data)

  - name: ${OP}
    each: {OP: [neg, abs, sqrt]}
    reference: ${OP}
    inputs: {a: f32}
    outputs: {out: f32}
    scratch: *memory
    routine: program_${OP}(&a, &out, code, data)

  # These bring the math library's functions and tables, with most kinds of relocation.
  - name: ${OP}
    each: {OP: [exp, log, sin]}
    reference: ${OP}
    ulps: 2
    generator: arguments
    inputs: {a: f32}
    outputs: {out: f32}
    scratch: *memory
    routine: program_${OP}(&a, &out, code, data)

  - name: pow
    reference: pow
    ulps: 2
    generator: powers
    inputs: {a: f32, b: f32}
    outputs: {out: f32}
    scratch: *memory
    routine: program_pow(&a, &b, &out, code, data)

  - name: atan2
    reference: atan2
    ulps: 2
    inputs: {a: f32, b: f32}
    outputs: {out: f32}
    scratch: *memory
    routine: program_atan2(&a, &b, &out, code, data)
