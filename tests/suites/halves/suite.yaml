format: 1
sources: [halves.c]
targets: [arm64, armv7mthumb_fpv5, armv81mthumb, x86, x86_64]
build:
  - {target: "armv*", toolchain: "gcc*", flags: [-mfp16-format=ieee]}
