#!/usr/bin/env bash
# `watch --explain` on pip's torch, which is a CUDA build. A job on the CPU is told nothing about CUDA.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

python=$("$root/ci/environments/setup-pip" "$(<"$root/ci/environments/pip-torch")")/bin/python
expect 1 "Held by   total" "$build/bin/memslope" watch --explain --out out -- "$python" "$root/cases/loss_accumulation/repro.py" steps=3000
grep -qF "Made at   repro.py:" output || fail "no line is named: $(cat output)"
! grep CUDA output || fail "a CPU job got a note about CUDA"
expect 0 '"libtorch_source":"pip"' cat out/results.json
