# extends environment.yml
dependencies:
  - libtorch=2.8.0=cpu_mkl*
