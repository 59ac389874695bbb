# For the variants in Python.
dependencies:
  - pytorch=2.13.0=cpu_mkl*
  - python=3.12
  - pillow=12
  - py-opencv=5.0.0
