# A small interpreter that is built as CPython's JIT is: a file for each uop, and one entry in all.
format: 1
targets: [x86_64, arm64]
sources: [uops]
entry: _JIT_ENTRY
convention: preserve_none
holes: ["_JIT_*"]
continuations: [_JIT_CONTINUE, _JIT_JUMP_TARGET, _JIT_ERROR_TARGET]
externs: ["vm_*"]
twin: {sources: [twins.c]}
build:
  - base_flags: [-O3, -fpic, -fno-plt, -fno-stack-protector, -fno-asynchronous-unwind-tables]
    includes: [.]
strict_flags: [-Wall, -Wextra, -Werror]
