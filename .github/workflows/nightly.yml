name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  cpu:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        libtorch: ["2.5.1", "2.10.0", "2.14.1"]
        # The runner's own glibc is 2.39.
        allocator: [glibc, glibc-2.34, jemalloc, mimalloc, tcmalloc]
    env:
      MEMSLOPE_ENV: libtorch-${{ matrix.libtorch }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache@v6
        with:
          path: ~/.cache/memslope/ccache
          key: ccache-${{ matrix.libtorch }}-${{ github.sha }}
          restore-keys: ccache-${{ matrix.libtorch }}-
      - run: ci/nightly leg --allocator ${{ matrix.allocator }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: leg-${{ matrix.libtorch }}-${{ matrix.allocator }}
          path: leg/results.json

  rehearsal:
    # The CUDA cells on a stand-in for the CUDA runtime. It needs no GPU, and measures none.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: default, setting: "", allocator: "." }
          - { name: expandable, setting: "expandable_segments:True", allocator: glibc }
          - { name: async, setting: "backend:cudaMallocAsync", allocator: glibc }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache@v6
        with:
          path: ~/.cache/memslope/ccache
          key: ccache-cuda-${{ github.sha }}
          restore-keys: ccache-cuda-
      - run: ci/rehearse -L ${{ matrix.allocator }}
        env:
          PYTORCH_CUDA_ALLOC_CONF: ${{ matrix.setting }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: leg-rehearsal-${{ matrix.name }}
          path: memslope-out/rehearsal/results.json

  watch-rehearsal:
    # `watch` on Python scripts for a GPU, over the same stand-in.
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: ci/rehearse-watch

  pythons:
    # Sites and holders on the other versions of CPython.
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - run: ci/pythons

  wheel:
    # It is kept here, and published to no registry.
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - run: ci/installs
      - uses: actions/upload-artifact@v7
        with:
          name: wheel
          path: build/dist/*.whl
          if-no-files-found: error

  sanitizers:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: ci/sanitize

  cuda:
    # Set the repository variable GPU_RUNNER to the label of a runner with a GPU.
    if: vars.GPU_RUNNER != ''
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 120
    env:
      MEMSLOPE_ENV: cuda
      MEMSLOPE_REQUIRE_CUDA: "1"
    steps:
      - uses: actions/checkout@v7
      - run: ci/nightly leg --allocator glibc
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: leg-cuda
          path: leg/results.json

  report:
    needs: [cpu, rehearsal, cuda]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: leg-*
          path: legs
      - run: ci/nightly-summary report legs/*/results.json >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report
