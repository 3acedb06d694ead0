format: 1
sources: [code.c]
holes: ["hole_*"]
continuations: [next, error]
externs: ["runtime_*"]
strict_flags: [-Wall, -Wextra, -Werror]
