format: 1
sources: [mean.c]
