# prepare.py copies this suite, and adds Copapy's loader and the programs that its compiler emits.
format: 1
targets: [arm64, armv6, armv7, armv7thumb, armv7mthumb, x86, x86_64]
sources: [src, loader, "programs/{target}.c"]
build:
  - includes: [src, loader]
strict_flags: [-Wall, -Wextra, -Werror]
allow: [memcpy, memset]
known_failures:
  - target: x86
    symbol: program_floordiv_float
    kind: value
    reason: x87 excess precision; the quotient is not rounded to float before the floor
