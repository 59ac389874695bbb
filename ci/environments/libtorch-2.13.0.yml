# extends default.yml
dependencies:
  - libtorch=2.13.0=cpu_mkl*
