# What the Python reproducers, the linters, the wheel and the benchmarks need.
dependencies:
  - pytorch=2.14.1=cpu_mkl*
  - pillow=12
  - py-opencv=5.0.0
  - memray=1.19.2
  - ruff=0.15.9
  - mypy=1.20.0
  - clang=22.1.0
  - clang-tools=22.1.0
  - shellcheck=0.11.0
  - actionlint=1.7.12
  - pip=26
  - scikit-build-core=1.1.1
  - auditwheel=6.6.0
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - py-lief=0.17.6
