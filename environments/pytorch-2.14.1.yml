# For the cases that have only a repro.py.
dependencies:
  - pytorch=2.14.1=cpu_mkl*
  - python=3.13
