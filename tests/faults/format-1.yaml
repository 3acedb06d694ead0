# Every later version must still read this file. It must never be edited.
format: 1
kind: value
build:
  target: arm64
  toolchain: gcc
  versions: [GCC 12.2.0, qemu-aarch64 7.2.0]
  directory: /a/folder/on/another/machine
  suite: suite
  config: [tools.yaml]
  timeout: 2.0
  code:
    sources: [sum.c]
    objects: []
    libraries: []
    cflags: [-DWRONG]
steps:
- symbol: aux_arr_sum_float
  input:
    sizes:
      n: 3
    operands:
      a: 0.1 -0.0 0x40400000
placement:
  stage: 2
  buffers: misaligned
  noise: 305419896
  code:
    offset: 2040
    keeps_jump: true
times: 2
earlier:
- steps:
  - symbol: aux_arr_sum_float
    input:
      sizes:
        n: 2
      operands:
        a: inf 0x7fc00001
  placement:
    buffers: guard-before
