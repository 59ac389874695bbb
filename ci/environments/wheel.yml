# extends default.yml
# What the wheel is compiled with.
without: libtorch libopencv benchmark gtest rapidcheck
dependencies:
  - patchelf=0.19.2
  - python=3.13
  - py-lief=0.17.6
