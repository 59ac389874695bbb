# For ci/rehearse-watch.
dependencies:
  - pytorch=2.10.0=cuda129*
  - python=3.13
