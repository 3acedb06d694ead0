# Stencils in the style of CPython's JIT. Each passes the interpreter's state on as arguments.
format: 1
sources: [src]
strict_flags: [-Wall, -Wextra, -Werror]
