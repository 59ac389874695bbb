#!/usr/bin/env bash
# CTest's labels select the right cells, and a required GPU cannot be skipped.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

cp "$build/harness/testing/corpus.cmake" CTestTestfile.cmake
ctest=$(dirname "$CMAKE")/ctest
for label in cuda cpu jemalloc python loss_accumulation; do
  "$ctest" -N -L $label | grep -oP 'Test +#\d+: \K.*' >names || fail "-L $label selects nothing"
  ! grep -v $label names || fail "-L $label selects other tests"
done
export CUDA_VISIBLE_DEVICES=
cell=(--output-on-failure -R '^rnn_hidden_state/reported/cuda/glibc$')
expect 0 "(Skipped)" env -u MEMSLOPE_REQUIRE_CUDA "$ctest" "${cell[@]}"
expect 8 "./memslope run rnn_hidden_state --variant reported --device cuda" env MEMSLOPE_REQUIRE_CUDA=1 "$ctest" "${cell[@]}"

# Under CTest, a CUDA cell takes the caching allocator's settings from the caller, and its record has them.
expect 0 MALLOC_ARENA_MAX env -u MEMSLOPE_REQUIRE_CUDA MEMSLOPE_RECORDS="$work/records" \
  PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True MALLOC_ARENA_MAX=1 "$ctest" --verbose "${cell[@]}"
expect 0 '"env PYTORCH_CUDA_ALLOC_CONF":"expandable_segments:True"' cat records/*.json

# CTest itself says that it rehearses, since it shows nothing of a test that passes.
expect 0 "no GPU is measured" env MEMSLOPE_STAND_IN=1 "$ctest" -N -L cuda
