# For the cases that have only a repro.py.
dependencies:
  - pytorch=2.13.0=cpu_mkl*
  - python=3.12
