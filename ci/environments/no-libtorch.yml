# extends default.yml
# For building against a libtorch of one's own, with the compiler that built it.
without: libtorch gxx_linux-64 sysroot_linux-64 benchmark gtest rapidcheck ccache
dependencies:
  - libopencv=4.13.0=headless*
