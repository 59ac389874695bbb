# The loader and C library behind the allocator glibc-2.39.
dependencies:
  - sysroot_linux-64=2.39
