# For ci/pythons.
dependencies:
  - python=3.11
