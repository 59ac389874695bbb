# For the variants in Python on CUDA, and for ci/rehearse-watch.
dependencies:
  - pytorch=2.10.0=cuda129*
  - python=3.13
  - pillow=12
  - py-opencv=4.13.0=headless*
