name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two nights at once would both add to the same past.
concurrency: nightly

env:
  # Set this repository variable to the label of a runner with a GPU, to add a leg there.
  GPU_RUNNER: ${{ vars.GPU_RUNNER }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      legs: ${{ steps.list.outputs.legs }}
    steps:
      - uses: actions/checkout@v7
      - id: list
        run: echo "legs=$(ci/nightly-legs | jq -Rnc '[inputs]')" >>"$GITHUB_OUTPUT"

  leg:
    needs: plan
    runs-on: ${{ startsWith(matrix.leg, 'gpu_') && vars.GPU_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        leg: ${{ fromJSON(needs.plan.outputs.legs) }}
    env:
      LEG: ${{ matrix.leg }}
    steps:
      - uses: actions/checkout@v7
      - id: build
        run: echo "name=${LEG%%_*}" >>"$GITHUB_OUTPUT"
      - uses: actions/cache@v6
        with:
          path: ~/.cache/memslope/ccache
          key: ccache-${{ steps.build.outputs.name }}-${{ github.sha }}
          restore-keys: ccache-${{ steps.build.outputs.name }}-
      - run: ci/nightly-leg "$LEG" memslope-out/legs
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: leg-${{ matrix.leg }}
          path: memslope-out/legs/*.json

  hunt:
    # It fails for a leak that results/hunt lacks, and for one that has gone.
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
      - run: ci/nightly-hunt memslope-out/hunt >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: hunt
          path: memslope-out/hunt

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
    timeout-minutes: 60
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

  report:
    needs: leg
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write # for the records
    env:
      MEMSLOPE_NIGHTS: memslope-out/nights
      MEMSLOPE_NIGHT: ${{ github.run_id }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: leg-*
          path: memslope-out/legs
          merge-multiple: true
      - id: past
        run: ci/nightly-records fetch "$MEMSLOPE_NIGHTS"
      - run: |
          mapfile -t legs < <(ci/nightly-legs | sed 's|.*|memslope-out/legs/&.json|')
          ci/nightly-summary memslope-out/report "${legs[@]}" >>"$GITHUB_STEP_SUMMARY"
      # A trial on another branch must not enter the past.
      - if: ${{ !cancelled() && steps.past.outcome == 'success' && github.ref_name == (github.event.repository.default_branch || github.ref_name) }}
        run: ci/nightly-records push "$MEMSLOPE_NIGHTS"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: report
          path: memslope-out/report
