format: 1
sources: [src]
