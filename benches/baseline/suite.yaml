# The harness in the guest, as routines that stencilcheck merely launches.
format: 1
sources: [harness.c, ../../stencils/routines, ../../stencils/scalar]
strict_flags: [-Wall, -Wextra, -Werror]
