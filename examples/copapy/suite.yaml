# The built-in scalar cases, entered as Copapy's own runtime enters them.
format: 1
targets: [arm64, armv6, armv7, armv7thumb, armv7mthumb, x86, x86_64]
built_in_cases: [scalar, libm, move]
stack_offset: {x86_64: 8}
