# The default environment. Another file here replaces or adds pins by package name.
channels: [conda-forge, nodefaults]
dependencies:
  - libtorch=2.14.1=cpu_mkl*
  - libopencv=5.0.0 # the only one that this libtorch solves with; it has no headless build
  - jemalloc=5.3.0
  - mimalloc=3.4.1
  - gperftools=2.18.1
  - gxx_linux-64=14.3.0
  - sysroot_linux-64=2.28
  - cmake=4.3.3
  - ninja=1.13.2
  - ccache=4.13.6
  - cli11=2.6.2
  - tomlplusplus=3.3.0
  - fmt=12.1.0
  - magic_enum=0.9.8
  - libunwind=1.8.3
  - cpptrace=1.0.4
  - libboost-headers=1.88.0
  - zstd-static=1.5.7
  - rapidcheck=2023.4.13
  - gtest=1.17.0
  - benchmark=1.9.5
