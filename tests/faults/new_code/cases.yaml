format: 1
cases:
  - name: ${NAME}
    variants:
      - {NAME: right, ALIGN: 4096}
      - {NAME: right_anywhere, ALIGN: 16}
      - {NAME: spins, ALIGN: 4096}
      - {NAME: writes_once, ALIGN: 4096}
      - {NAME: reads_too_far, ALIGN: 4096}
      - {NAME: writes_too_far, ALIGN: 4096}
      - {NAME: misaligns, ALIGN: 4096}
      - {NAME: traps, ALIGN: 4096}
    reference: abs
    inputs: {a: &input {type: "int[2]", range: -1000..1000}}
    outputs: {r: "int[2]"}
    scratch: {code: {type: "u8[1000]", align: "${ALIGN}", executable: true}}
    routine: ${NAME}(a, r, code)

  - name: runs_data
    reference: abs
    inputs: {a: *input}
    outputs: {r: "int[2]"}
    scratch: {code: {type: "u8[1000]", align: 16}}
    routine: runs_data(a, r, code)

  - name: leaks
    constant_time: [turns]
    inputs: {turns: {type: int, range: 0..3}}
    scratch: {code: {type: "u8[1000]", executable: true}}
    routine: leaks(&turns, code)
