# What to build. The cases are in cases/*.yaml, and saved inputs go in cases/regressions/.
format: 1
sources: [src]
strict_flags: [-Wall, -Wextra, -Werror]
