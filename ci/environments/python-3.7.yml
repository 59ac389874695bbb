# For pip's torch before 2.0.
dependencies:
  - python=3.7
