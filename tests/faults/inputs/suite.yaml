format: 1
sources: [routines.c]
