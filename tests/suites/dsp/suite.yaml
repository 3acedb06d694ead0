format: 1
sources: [structs.c, state.c]
build:
  - flags: [-ffp-contract=off, -Wall, -Wextra, -Werror]
allow: [memset, memcpy]
