format: 1
targets: [all]
sources: [src]
strict_flags: [-Wall, -Wextra, -Werror]
