# extends default.yml
# For the commands that run no case.
without: libtorch libopencv benchmark gtest rapidcheck
