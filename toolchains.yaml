# Targets, toolchains and emulators. docs/configuration.md describes the keys, and how to add to this
# file from one of your own.
#
# `flags` reach every compile, so they only select the CPU and the ABI. Whatever else changes the
# code goes in `default_flags`, which a suite's `base_flags` drop.
format: 1

runners:
  user:
    package: qemu-user
    # That of Debian 13 is linked statically.
    plugins_from: bookworm
    args: "{agent}"
    gdb_args: -g {socket}
    page: 4096
  system:
    # Translated code would grow to 1 GiB in a long run, though most of it never runs again.
    args: >-
      -machine memory-backend=ram
      -object memory-backend-file,id=ram,size={ram_size},mem-path={ram},share=on
      -accel tcg,tb-size=32 -no-user-config -display none -serial none -monitor none -nic none
    gdb_args: -S -chardev socket,id=gdb,path={socket},server=on,wait=off -gdb chardev:gdb
    page: 4096
  cortex-m: {like: system, program: qemu-system-arm, package: qemu-system-arm}

# Headers only, so a call into the library stays undefined. `{arch}` is a target's `debian_arch`.
c_libraries:
  glibc:
    c:
      packages: libc6-dev-{arch}-cross linux-libc-dev-{arch}-cross
      folders: /usr/{triple}/include
    cxx:
      packages: libstdc++-12-dev-{arch}-cross
      release: bookworm
      folders: /usr/{triple}/include/c++/12 /usr/{triple}/include/c++/12/{triple}
  newlib:
    c: {packages: libnewlib-dev, folders: /usr/include/newlib}
    # Debian has these only for Arm, but they take the sizes of types from the compiler.
    cxx:
      packages: libstdc++-arm-none-eabi-dev
      release: bookworm
      folders: /usr/include/newlib/c++/12.2.1 /usr/include/newlib/c++/12.2.1/arm-none-eabi

targets:
  arm64:
    core: true
    isa: aarch64
    convention: aarch64
    startup: aarch64/linux.S
    triple: aarch64-linux-gnu
    c_library: glibc
    debian_arch: arm64
    flags: -march=armv8-a
    default_flags: -mbranch-protection=none
    native_needs: aarch64
    runner: {like: user, program: qemu-aarch64, machine: -cpu cortex-a53}

  armv6:
    core: true
    isa: arm
    convention: arm
    startup: arm/linux.S
    triple: arm-none-eabi
    c_library: newlib
    flags: -march=armv6 -mfpu=vfp -mfloat-abi=hard -marm
    runner: {like: user, program: qemu-arm, machine: -cpu arm1176}

  armv7:
    like: armv6
    core: true
    flags: -march=armv7-a -mfpu=neon-vfpv3 -mfloat-abi=hard -marm
    # clang would put adjacent scalar operations on NEON, which flushes subnormals.
    clang_default_flags: -fno-slp-vectorize
    runner: {machine: -cpu cortex-a9}

  armv7thumb:
    like: armv7
    core: true
    isa: thumb
    flags: -march=armv7-a -mfpu=neon-vfpv3 -mfloat-abi=hard -mthumb

  armv7mthumb:
    core: true
    isa: thumb
    convention: arm
    startup: arm/cortex_m.S
    triple: arm-none-eabi
    c_library: newlib
    flags: -march=armv7e-m -mfpu=fpv4-sp-d16 -mfloat-abi=hard -mthumb
    runner:
      like: cortex-m
      machine: -M mps2-an386 -cpu cortex-m4 -kernel {agent}
      board: {ram: 0x21000000, backing: 0x1000000, usable: 0x1000000, agent: 0, mpu_regions: 8}

  armv7mthumb_fpv5:
    like: armv7mthumb
    core: true
    flags: -mcpu=cortex-m7 -mfloat-abi=hard -mthumb
    runner:
      machine: -M mps2-an500 -cpu cortex-m7 -kernel {agent}
      board: {ram: 0x60000000, backing: 0x1000000, usable: 0x1000000, agent: 0, mpu_regions: 8}

  armv81mthumb:
    like: armv7mthumb
    core: true
    flags: -mcpu=cortex-m55 -mfloat-abi=hard -mthumb
    # Both compilers use MVE for floats.
    flushes_subnormals: true
    runner:
      machine: -M mps3-an547 -cpu cortex-m55 -kernel {agent}
      board: {ram: 0x60000000, backing: 0x80000000, usable: 0x10000000, agent: 0, mpu_regions: 16}

  riscv32:
    core: true
    isa: riscv32
    convention: riscv32
    startup: riscv/linux.S
    triple: riscv64-unknown-elf
    c_library: newlib
    flags: -march=rv32imafc -mabi=ilp32f -mcmodel=medany
    clang_flags: --target=riscv32-unknown-elf
    runner: {like: user, program: qemu-riscv32, machine: -cpu sifive-e34}

  riscv64:
    core: true
    isa: riscv64
    convention: riscv64
    startup: riscv/linux.S
    triple: riscv64-unknown-elf
    c_library: newlib
    flags: -march=rv64gc -mabi=lp64d -mcmodel=medany
    runner: {like: user, program: qemu-riscv64, machine: -cpu sifive-u54}

  tricore:
    core: true
    isa: tricore
    convention: tricore
    startup: tricore/start.S
    triple: tricore-elf
    c_library: newlib
    gcc_flags: -mcpu=tc27xx
    gcc_default_flags: -foptimize-sibling-calls
    # clang has no TriCore target. It borrows one with the same type sizes, and stops at LLVM IR.
    # Our back end takes neither vectors nor jump tables.
    clang_flags: >-
      --target=riscv32-unknown-elf -march=rv32imf -mabi=ilp32 -fsigned-char
      -fno-vectorize -fno-slp-vectorize -fno-jump-tables
      -U__riscv -U__riscv_xlen -U__riscv_flen -D__tricore__ -D__TRICORE__ -D__IEEE_LITTLE_ENDIAN
    flushes_subnormals: true
    fallback: clang
    debugger: tricore-elf-gdb
    runner:
      like: system
      program: qemu-system-tricore
      package: qemu-system-misc
      machine: -M none -cpu tc27x -m 16M -device loader,file={agent},cpu-num=0
      board: {ram: 0, backing: 0x1000000, usable: 0x1000000, agent: 0x10000, mpu_regions: 0}

  x86:
    core: true
    isa: x86
    convention: x86
    startup: x86/i386.S
    triple: i686-linux-gnu
    c_library: glibc
    debian_arch: i386
    flags: -march=i686 -msse2
    # x87 arithmetic would keep excess precision.
    default_flags: -mfpmath=sse -fcf-protection=none
    native_needs: x86_64
    runner: {like: user, program: qemu-i386, machine: "-cpu qemu32,sse3=off"}

  x86_64:
    core: true
    isa: x86_64
    convention: x86_64
    startup: x86/x86_64.S
    triple: x86_64-linux-gnu
    c_library: glibc
    debian_arch: amd64
    flags: -march=x86-64
    default_flags: -fcf-protection=none
    native_needs: x86_64
    runner: {like: user, program: qemu-x86_64, machine: "-cpu qemu64,sse3=off,cx16=off,lahf-lm=off"}

  sparc64:
    isa: sparc64
    convention: sparc64
    startup: sparc/linux.S
    triple: sparc64-linux-gnu
    c_library: glibc
    debian_arch: sparc64
    flags: -mcpu=ultrasparc -mcmodel=medlow
    runner: {like: user, program: qemu-sparc64, machine: -cpu TI-UltraSparc-II, page: 8192}

  mips:
    isa: mips
    convention: mips
    startup: mips/linux.S
    triple: mips-linux-gnu
    c_library: glibc
    debian_arch: mips
    flags: -march=mips32r2 -mno-abicalls -G0
    # This ABI has no position-independent code, which is the default of Debian's gcc.
    gcc_flags: -fno-pie
    # On MIPS, LLVM makes tail jumps only on request.
    clang_default_flags: -mllvm -mips-tail-calls
    runner: {like: user, program: qemu-mips, machine: -cpu 24Kf}

  s390x:
    isa: s390x
    convention: s390x
    startup: s390x/linux.S
    triple: s390x-linux-gnu
    c_library: glibc
    debian_arch: s390x
    flags: -march=z196
    # QEMU lacks parts of every real model. Its own, without vectors, is the nearest to a z196.
    runner: {like: user, program: qemu-s390x, machine: "-cpu qemu,vx=off,vxeh=off,vxeh2=off"}

  armv7mthumb_soft:
    like: armv7mthumb
    convention: arm_soft
    flags: -mcpu=cortex-m3 -mfloat-abi=soft -mthumb
    runner: {machine: "-M mps2-an385 -cpu cortex-m3 -kernel {agent}"}

  # QEMU's only Cortex-M0 board has no MPU for the guards, and cannot share its RAM.
  armv6mthumb:
    like: armv7mthumb_soft
    subset: Armv6-M
    flags: -mcpu=cortex-m0 -mfloat-abi=soft -mthumb
    notes:
      tail-call: >-
        neither GCC nor Clang makes a tail jump on Armv6-M. Write the jump in assembly, as
        the built-in stencils do, or list this kind among the known failures

  riscv32_soft:
    like: riscv32
    convention: riscv32_soft
    flags: -march=rv32imc -mabi=ilp32 -mcmodel=medany
    runner: {machine: -cpu lowrisc-ibex}

  riscv64_v:
    like: riscv64
    flags: -march=rv64gcv -mabi=lp64d -mcmodel=medany
    runner:
      # Lanes that an instruction leaves open become ones. They would else keep their values.
      machine: >-
        -cpu rv64,v=true,vext_spec=v1.0,vlen={vector_bits},rvv_ta_all_1s=true,rvv_ma_all_1s=true,zba=false,zbb=false,zbc=false,zbs=false
      vector_lengths: [128, 256, 512, 1024]

  arm64_sve:
    like: arm64
    flags: -march=armv9-a+sve2
    default_flags: -mbranch-protection=none
    runner:
      machine: -cpu max,sme=off,sve-default-vector-length={vector_bytes}
      vector_lengths: [128, 256, 512, 1024, 2048]

  x86_64_avx2:
    like: x86_64
    flags: -march=x86-64-v3
    default_flags: -fcf-protection=none
    native_needs: x86_64 pni ssse3 sse4_1 sse4_2 popcnt cx16 lahf_lm avx avx2 bmi1 bmi2 f16c fma abm movbe xsave
    runner:
      machine: >-
        -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+avx,+avx2,+bmi1,+bmi2,+f16c,+fma,+abm,+movbe,+xsave

toolchains:
  gcc:
    family: gcc
    description: GCC
    program: "{triple}-gcc"
    package: gcc-{triple}
    cxx_package: g++-{triple}
    base_flags: &base -O3 -ffunction-sections -fdata-sections -ffreestanding -fno-math-errno
    # These let <stdint.h> and <limits.h> work without a C library, and leave the code as it is.
    flags: -ffreestanding -fbuiltin -D_LIBC_LIMITS_H_
    # These undo what distributions turn on.
    default_flags: &undo -fno-pic -fno-stack-protector -fno-stack-clash-protection -U_FORTIFY_SOURCE
    overrides:
      armv6: &bare {cxx_package: ""}
      armv7mthumb: *bare
      riscv32: *bare
      riscv64: *bare
      tricore:
        description: the vendor's tricore-elf-gcc
        package: ""
        cxx_package: ""
        flags: ""

  gcc-11:
    like: gcc
    description: GCC
    program: "{triple}-gcc-11"
    package: gcc-11-{triple}
    cxx_package: g++-11-{triple}
    release: bookworm
    targets: [arm64, armv7, armv7thumb, x86, x86_64, s390x]
    overrides:
      armv7: &armhf
        program: arm-linux-gnueabihf-gcc-11
        package: gcc-11-arm-linux-gnueabihf
        cxx_package: g++-11-arm-linux-gnueabihf
        # The machine's own headers would come before the target's.
        flags: &rootless -ffreestanding -fbuiltin -D_LIBC_LIMITS_H_ --sysroot=/nonexistent
        default_flags: *undo
        # Its own division routines call raise(), which is in the C library.
        libgcc: gcc
      armv7thumb: *armhf

  # Each release has one gcc for bare metal. Its package names no version, but this program does.
  gcc-12:
    like: gcc
    description: GCC
    program: "{triple}-gcc-12"
    package: gcc-12-{triple}
    cxx_package: g++-12-{triple}
    release: bookworm
    except: [tricore]
    overrides:
      armv6: &arm-12 {program: arm-none-eabi-gcc-12.2.1, package: gcc-arm-none-eabi}
      armv7mthumb: *arm-12
      riscv32: &riscv-12 {program: riscv64-unknown-elf-gcc-12.2.0, package: gcc-riscv64-unknown-elf}
      riscv64: *riscv-12

  gcc-13:
    like: gcc
    description: GCC
    program: "{triple}-gcc-13"
    package: gcc-13-{triple}
    cxx_package: g++-13-{triple}
    release: trixie
    targets: [arm64, armv7, armv7thumb, x86, x86_64, sparc64, mips, s390x, arm64_sve, x86_64_avx2]
    overrides:
      armv7:
        program: arm-linux-gnueabihf-gcc-13
        package: gcc-13-arm-linux-gnueabihf
        cxx_package: g++-13-arm-linux-gnueabihf
        flags: *rootless
        default_flags: *undo
        libgcc: gcc

  gcc-14:
    like: gcc
    description: GCC
    program: "{triple}-gcc-14"
    package: gcc-14-{triple}
    cxx_package: g++-14-{triple}
    release: trixie
    except: [tricore]
    overrides:
      armv6: &arm-14 {program: arm-none-eabi-gcc-14.2.1, package: gcc-arm-none-eabi}
      armv7mthumb: *arm-14
      riscv32: &riscv-14 {program: riscv64-unknown-elf-gcc-14.2.0, package: gcc-riscv64-unknown-elf}
      riscv64: *riscv-14

  clang:
    family: clang
    description: Clang
    program: clang-19
    package: clang-19
    base_flags: *base
    flags: --target={triple} -fintegrated-as -nostdlibinc -Qunused-arguments
    default_flags: &plain -fno-pic -fno-stack-protector
    libgcc: gcc
    overrides:
      tricore:
        description: stencilcheck's own back end, which says nothing about a vendor's compiler, behind Clang
        back_end: tricore
        flags: -nostdlibinc -Qunused-arguments
        default_flags: *plain
        unsupported:
          types: [f64, i64, u64]
          reason: stencilcheck's TriCore back end has no doubles and no 64-bit integers

  clang-16: {like: clang, description: Clang, program: clang-16, package: clang-16, release: bookworm}
  clang-17: {like: clang, description: Clang, program: clang-17, package: clang-17, release: trixie}
  clang-18: {like: clang, description: Clang, program: clang-18, package: clang-18, release: trixie}
  clang-19: {like: clang, description: Clang, program: clang-19, package: clang-19}
  clang-22: {like: clang, description: Clang, program: clang-22, package: clang-22}

emulators:
  qemu-10: {release: trixie}
