# What copapy 0.0.7.post0 gets wrong. docs/copapy.md explains both causes.
format: 1
known_failures:
  - symbol: mod_int_int
    kind: value
    reason: the remainder has the sign of the dividend, although floordiv_int_int rounds down

  - target: x86
    symbol:
      - "{add,sub,mul,div,gt,ge,eq,ne}_{int_float,float_int}"
      - div_int_int
      - sqrt_int
    kind: value
    reason: x87 excess precision; an int operand past 2^24 is not rounded to float

  - target: x86
    symbol: "floordiv_{float_float,float_int,int_float}"
    kind: value
    reason: x87 excess precision; neither an int operand nor the quotient is rounded to float before the floor

  # Only `audit` sees these two, since neither is a stencil.
  - symbol: entry_function_shell
    kind: tail-call
    reason: it is the way in from C, and calls the first stencil so that the last one can return

  - symbol: __init_ssp
    kind: undefined-symbol
    reason: it comes with musl and needs memcpy, but no stencil reaches it
