# extends default.yml
# What the cases are compiled with for pip's torch. It has no libtorch that could be loaded in the wheel's place.
without: libtorch benchmark gtest rapidcheck
dependencies:
  - libopencv=4.13.0=headless*
