#!/usr/bin/env bash
# A folder of the harness includes only folders before it, and only workload/ includes libtorch.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

cd "$root/harness"
allowed=
for folder in base probe census relay symbols witness workload trend record capture logs measure mask sites history suite analysis report cli; do
  allowed+="|$folder"
  sources=(--include='*.h' --include='*.cpp' --exclude='*_test.cpp' --exclude='*_benchmark.cpp' "$folder")
  ! grep -r '^#include "' "${sources[@]}" | grep -vE "\"(${allowed#|})/" || fail "$folder includes a later folder"
  [[ $folder == workload ]] || ! grep -rE '^#include <(torch|ATen|c10)/' "${sources[@]}" || fail "$folder includes libtorch"
done
