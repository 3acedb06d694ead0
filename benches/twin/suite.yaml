# The built-in dot product, judged by a twin, for benches/throughput.rs.
format: 1
sources: [../../stencils/array, ../../stencils/routines]
