# For the variants in Python.
dependencies:
  - pytorch=2.8.0=cpu_mkl*
  - python=3.12
  - pillow=12
  - py-opencv=4.12.0=headless*
