# For the cases that have only a repro.py.
dependencies:
  - pytorch=2.8.0=cpu_mkl*
  - python=3.12
