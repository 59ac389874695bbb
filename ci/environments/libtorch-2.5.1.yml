# extends default.yml
dependencies:
  - libtorch=2.5.1=cpu_mkl*
  - libopencv=4.12.0=headless*
