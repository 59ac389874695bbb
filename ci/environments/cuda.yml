# extends default.yml
dependencies:
  - libtorch=2.10.0=cuda130*
  - cuda-version=13.0
  - libopencv=4.13.0=headless*
