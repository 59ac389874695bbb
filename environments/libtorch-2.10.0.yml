# extends environment.yml
dependencies:
  - libtorch=2.10.0=cpu_mkl*
