# The loader and C library behind the allocator glibc-2.34.
dependencies:
  - sysroot_linux-64=2.34
