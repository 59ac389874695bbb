# For the variants in Python.
dependencies:
  - pytorch=2.5.1=cpu_mkl*
  - python=3.12
  - pillow=12
  - py-opencv=4.11.0=headless*
