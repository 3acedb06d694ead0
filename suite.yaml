# The built-in suite. docs/suites.md explains the keys, and cases/ says what each symbol must do.
format: 1
sources: [stencils/array, stencils/routines, stencils/scalar]
strict_flags: [-Wall, -Wextra, -Werror]
