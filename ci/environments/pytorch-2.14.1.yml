# For the variants in Python.
dependencies:
  - pytorch=2.14.1=cpu_mkl*
  - python=3.13
  - pillow=12
  - py-opencv=5.0.0
