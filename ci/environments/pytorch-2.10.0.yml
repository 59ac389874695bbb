# For the variants in Python.
dependencies:
  - pytorch=2.10.0=cpu_mkl*
  - python=3.12
  - pillow=12
  - py-opencv=4.13.0=headless*
