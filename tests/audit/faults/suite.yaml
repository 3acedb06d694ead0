# Each function's name says what the audit must find in it.
format: 1
sources: [faults.c]
holes: [operand]
continuations: ["next*"]
externs: ["runtime_*"]
supported:
  - sections: [".text*", ".ltext*", ".rodata*", ".srodata*", ".data*", ".sdata*"]
strict_flags: [-Wall, -Wextra, -Werror]
