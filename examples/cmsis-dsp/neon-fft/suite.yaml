# Neon's complex FFTs, which have sources and arguments of their own.
format: 1
targets: [arm64]
sources:
  - ../CMSIS-DSP/Source/CommonTables/CommonTables.c
  - ../CMSIS-DSP/Source/CommonTables/arm_neon_tables.c
  - ../CMSIS-DSP/Source/SupportFunctions/SupportFunctions.c
  - ../CMSIS-DSP/Source/TransformFunctions/TransformFunctions.c
  - ../CMSIS-DSP/Ne10
exclude: ["*float16*", CMSIS_NE10_fft_generic_int32.c]
build:
  - base_flags: [-O3, -fno-math-errno, -fno-pic, -ffunction-sections, -fdata-sections]
    includes: [../CMSIS-DSP/Include, ../CMSIS-DSP/PrivateInclude]
  - target: arm64
    includes: [../CMSIS-DSP/Ne10, ../CMSIS-DSP/ComputeLibrary/Include]
    defines: {ARM_MATH_NEON: , __GNUC_PYTHON__: , NDEBUG: }
allow: [memset, memcpy]
twin:
  sources:
    - ../CMSIS-DSP/Source/CommonTables/CommonTables.c
    - ../CMSIS-DSP/Source/SupportFunctions/SupportFunctions.c
    - ../CMSIS-DSP/Source/TransformFunctions/TransformFunctions.c
  defines: {__GNUC_PYTHON__: }
