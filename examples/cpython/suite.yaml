# CPython's uops, as prepare.py writes them. The flags are those of Tools/jit/_targets.py in 3.13.
format: 1
targets: [x86_64, arm64]
sources: [build/uops]
entry: _JIT_ENTRY
convention: preserve_none
holes: ["_JIT_*"]
continuations: [_JIT_CONTINUE, _JIT_JUMP_TARGET, _JIT_ERROR_TARGET, _JIT_TOP]
externs: ["_Py*", "Py*"]
twin: {sources: [twins.c]}

build:
  - base_flags:
      [-O3, -std=c11, -fpic, -fno-plt, -fno-builtin, -fno-stack-protector, -fno-asynchronous-unwind-tables]
    defines:
      NDEBUG:
      Py_BUILD_CORE_MODULE:
      _Py_JIT:
      _PyJIT_ACTIVE:
    includes:
      - build
      - build/cpython/Include
      - build/cpython/Include/internal
      - build/cpython/Include/internal/mimalloc
      - build/cpython/Python
      - build/cpython/Tools/jit
  - target: arm64
    flags: [-mno-outline-atomics]

# The types for which Tools/jit/_stencils.py has a patch function. It cannot place .bss.
supported:
  - sections: [".text*", ".ltext*", ".rodata*", ".lrodata*", ".data*"]
  - target: x86_64
    relocation_types: ["R_X86_64_{64,PC32,GOTPCREL,GOTPCRELX,REX_GOTPCRELX}"]
  - target: arm64
    relocation_types:
      - R_AARCH64_{ABS64,CALL26,JUMP26}
      - R_AARCH64_{ADR_PREL_PG_HI21,ADD_ABS_LO12_NC,ADR_GOT_PAGE,LD64_GOT_LO12_NC}
      - R_AARCH64_MOVW_UABS_{G0_NC,G1_NC,G2_NC,G3}
