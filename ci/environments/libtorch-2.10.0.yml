# extends default.yml
dependencies:
  - libtorch=2.10.0=cpu_mkl*
  - libopencv=4.13.0=headless*
