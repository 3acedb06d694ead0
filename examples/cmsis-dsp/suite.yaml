# CMSIS-DSP on a Cortex-M4, on an M55 with Helium and on arm64 with Neon, against its plain C.
format: 1
targets: [armv7mthumb, armv81mthumb, arm64]
sources:
  - CMSIS-DSP/Source/BasicMathFunctions/BasicMathFunctions.c
  - CMSIS-DSP/Source/BasicMathFunctions/BasicMathFunctionsF16.c
  - CMSIS-DSP/Source/CommonTables/CommonTables.c
  - CMSIS-DSP/Source/CommonTables/CommonTablesF16.c
  - CMSIS-DSP/Source/ComplexMathFunctions/ComplexMathFunctions.c
  - CMSIS-DSP/Source/ComplexMathFunctions/ComplexMathFunctionsF16.c
  - CMSIS-DSP/Source/ControllerFunctions/ControllerFunctions.c
  - CMSIS-DSP/Source/FastMathFunctions/FastMathFunctions.c
  - CMSIS-DSP/Source/FastMathFunctions/FastMathFunctionsF16.c
  - CMSIS-DSP/Source/FilteringFunctions/FilteringFunctions.c
  - CMSIS-DSP/Source/FilteringFunctions/FilteringFunctionsF16.c
  - CMSIS-DSP/Source/MatrixFunctions/MatrixFunctions.c
  - CMSIS-DSP/Source/MatrixFunctions/MatrixFunctionsF16.c
  - CMSIS-DSP/Source/QuaternionMathFunctions/QuaternionMathFunctions.c
  - CMSIS-DSP/Source/StatisticsFunctions/StatisticsFunctions.c
  - CMSIS-DSP/Source/StatisticsFunctions/StatisticsFunctionsF16.c
  - CMSIS-DSP/Source/SupportFunctions/SupportFunctions.c
  - CMSIS-DSP/Source/TransformFunctions/TransformFunctions.c
  - CMSIS-DSP/Source/TransformFunctions/TransformFunctionsF16.c
  # SupportFunctionsF16.c would bring arm_barycenter_f16.c, which GCC 12 cannot compile for Helium.
  - CMSIS-DSP/Source/SupportFunctions/arm_copy_f16.c
  - CMSIS-DSP/Source/SupportFunctions/arm_fill_f16.c
  - CMSIS-DSP/Source/SupportFunctions/arm_f16_to_f64.c
  - CMSIS-DSP/Source/SupportFunctions/arm_f16_to_float.c
  - CMSIS-DSP/Source/SupportFunctions/arm_f16_to_q15.c
  - CMSIS-DSP/Source/SupportFunctions/arm_f64_to_f16.c
  - CMSIS-DSP/Source/SupportFunctions/arm_float_to_f16.c
  - CMSIS-DSP/Source/SupportFunctions/arm_q15_to_f16.c

build:
  - base_flags: [-O3, -fno-math-errno, -fno-pic, -ffunction-sections, -fdata-sections]
    includes: [CMSIS-DSP/Include, CMSIS-DSP/PrivateInclude]
    defines: {ARM_MATH_LOOPUNROLL: }
  - target: [armv7mthumb, armv81mthumb]
    includes: [CMSIS_6/CMSIS/Core/Include]
    flags: [-mfp16-format=ieee, -flax-vector-conversions]
  - target: arm64
    includes: [CMSIS-DSP/Ne10, CMSIS-DSP/ComputeLibrary/Include]
    defines:
      ARM_MATH_NEON:
      __GNUC_PYTHON__: # The library's switch for a build without CMSIS Core.
      # The matrix product's static buffers follow from these, and would take 17 MB.
      ARM_MATH_L1_CACHE_SIZE: 1024
      ARM_MATH_L2_CACHE_SIZE: 4096
      ARM_MATH_L3_CACHE_SIZE: 4096
      # These have other arguments with Neon, so they must not meet the cases. neon-fft/ tests them.
      arm_cfft_q15: neon_cfft_q15
      arm_cfft_q31: neon_cfft_q31
      arm_cfft_f32: neon_cfft_f32
  # Helium has an init function of its own here. Under its name, the usual one takes its place.
  - target: [armv7mthumb, arm64]
    defines:
      arm_biquad_cascade_df1_init_f16: arm_biquad_cascade_df1_mve_init_f16
      arm_biquad_cascade_df1_init_f32: arm_biquad_cascade_df1_mve_init_f32
allow: [memset, memcpy]

# The same sources, with no vector or DSP instructions and no unrolling.
twin:
  defines:
    __GNUC_PYTHON__:
    __ARM_FP16_FORMAT_IEEE:
    __fp16: _Float16
    arm_biquad_cascade_df1_init_f16: arm_biquad_cascade_df1_mve_init_f16
    arm_biquad_cascade_df1_init_f32: arm_biquad_cascade_df1_mve_init_f32
  flags: [-fexcess-precision=16] # Each operation on halves is rounded, as on Arm.

# What CMSIS-DSP ec1bb75 gets wrong with GCC 12. README.md has an input for each.
known_failures:
  # Wrong results.
  - target: armv7mthumb
    symbol: "arm_{conv,correlate,fir_decimate}_q15"
    kind: value
    reason: some products of two negative numbers are 1 too large
  - target: [armv7mthumb, armv81mthumb]
    symbol: arm_cmplx_mag_squared_q15
    kind: value
    reason: the square of (-1, -1) comes out negative
  - target: armv81mthumb
    symbol: "arm_biquad_cascade_df1_{f16,f32}"
    kind: value
    reason: a block of one sample loses the input before it
  - target: armv81mthumb
    symbol: [arm_fir_decimate_f32, "arm_mat_vec_mult_{f16,f32}"]
    kind: value
    reason: a NaN past the end of a buffer reaches the result
  - target: armv81mthumb
    symbol: arm_std_q15
    kind: value
    reason: a variance past 1 gives 0, where the plain build saturates
  - target: armv81mthumb
    symbol: "arm_cmplx_mult_cmplx_{q15,q31}"
    kind: value
    reason: a sum past 1 saturates before it is scaled down
  - target: armv81mthumb
    symbol: ["arm_{min,max,absmin}_{q7,q15,q31,f16,f32}", "arm_absmax_{f16,f32}"]
    kind: value
    reason: among equal elements the index is not that of the first
  - target: armv81mthumb
    symbol: "arm_absmax_{q7,q15,q31}"
    kind: value
    reason: zeros alone give an index that was never set
  - target: arm64
    symbol: arm_max_no_idx_f64
    kind: value
    reason: minus infinities alone give minus infinity, and in plain C the least finite number
  - target: armv81mthumb
    symbol: "arm_absmin_no_idx_{f16,f32}"
    kind: value
    reason: infinities alone give the largest finite number
  - target: armv81mthumb
    symbol: "arm_clip_{f16,f32}"
    kind: value
    reason: a NaN becomes the lower limit
  - target: armv81mthumb
    symbol: "arm_vlog_{q15,q31}"
    kind: value
    reason: the last bit differs
  # Stray writes.
  - target: armv81mthumb
    symbol: "arm_fir_{q31,f32}"
    kind: memory
    reason: it writes past a state of the documented size
  - target: armv81mthumb
    symbol: arm_biquad_cascade_df1_q31
    kind: memory
    reason: a block of one sample is written past its end
  # Stray reads of a whole vector or more.
  - target: arm64
    symbol: [arm_dot_prod_f32, arm_conv_f32]
    kind: memory
    reason: it reads a whole vector past its input
  - target: arm64
    symbol: "arm_{max,absmax,absmin}_no_idx_f64"
    kind: memory
    reason: with one element it reads on until it crashes
  - target: armv81mthumb
    symbol: "arm_conv_{q7,q15,q31,f32}"
    kind: memory
    reason: it reads before its input
  - target: armv81mthumb
    symbol:
      - "arm_clip_{q7,q15,q31,f16,f32}"
      - "arm_correlate_{q15,q31,f16,f32}"
      - "arm_mat_{trans,cmplx_trans}_{q15,q31,f16,f32}"
      - "arm_mat_{trans_q7,mult_q7,mult_q15}"
      - "arm_cfft_{q15,q31,f32}"
      - arm_cmplx_mag_squared_f16
      - arm_biquad_cas_df1_32x64_q31
    kind: memory
    reason: it reads further past a buffer than the padding that its manual asks for
  # Faults of the tools.
  - target: armv81mthumb
    symbol: ["arm_scale_{q7,q15}", arm_q15_to_q7]
    kind: value
    toolchain: "gcc*"
    compiler_version: "<13"
    reason: GNU as 2.40 assembles vqshrn as vqrshrn, which rounds
  - target: armv81mthumb
    symbol: arm_correlate_q7
    kind: undefined-symbol
    toolchain: "gcc*"
    compiler_version: "<13"
    reason: GCC 12's arm_mve.h finds no intrinsic for its types
