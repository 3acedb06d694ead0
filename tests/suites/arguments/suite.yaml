format: 1
sources: [arguments.c]
