# The routine of Arm's libgcc is one unit off here.
format: 1
steps:
  - {symbol: subtracts, input: {operands: {a: "0x41e0000000000000", b: "0x3fd5555555500000"}}}
