# extends default.yml
dependencies:
  - libtorch=2.8.0=cpu_mkl*
  - libopencv=4.13.0=headless*
