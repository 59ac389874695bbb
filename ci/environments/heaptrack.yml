# For ci/benchmark. Its libunwind is too old to share an environment with memray.
dependencies:
  - heaptrack=1.5.0
