#!/usr/bin/env bash
# Each folder of the harness includes only the folders that its row names, and only workload/ includes libtorch.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

cd "$root/harness"
data="base trend record capture"
reports="$data os launch diagnose diagnose/growth history suite report/render report"
declare -A may_include=(
  [base]=""
  [include/memslope]=""
  [probe]=""
  [census]="base probe"
  [helpers/attach]="base os probe"
  [helpers/relay]="probe"
  [helpers/symbols]=""
  [helpers/signal_forwarder]=""
  [workload]=""
  [trend]=""
  [record]="base trend"
  [capture]="$data probe census"
  [logs]="$data"
  [os]="$data helpers/signal_forwarder"
  [mask]="$data os"
  [launch]="$data os probe helpers/attach helpers/relay"
  [collect]="$data os probe launch"
  [diagnose/growth]="$data logs diagnose"
  [diagnose/cause]="$data diagnose diagnose/growth"
  [diagnose]="$data diagnose/growth diagnose/cause"
  [history]="$data mask diagnose/growth"
  [suite]="$data os mask launch collect diagnose/growth"
  [screen]="$data os launch collect"
  [hunt]="$data os mask launch collect diagnose screen suite report"
  [report/render]="base trend"
  [report/corpus]="$reports"
  [report/watch]="$reports"
  [report/hunt]="$reports report/watch"
  [report]="$reports report/corpus report/watch report/hunt"
  [cli]="$reports report/corpus logs mask collect diagnose/cause report/watch screen hunt"
  [suite/gtest]="$reports report/corpus testing/support"
  [testing/support]="$data diagnose"
  [testing/benchmarks]="$data history testing/support"
  [testing/programs]="workload models"
  [testing/stand_in]=""
)

while read -r file; do
  folder=${file%/*}
  [[ -v may_include[$folder] ]] || fail "$folder has no row in this test"
  while read -r header; do
    [[ $header != */* || " $folder ${may_include[$folder]} " == *" ${header%/*} "* ]] || fail "$file includes $header"
  done < <(grep -oP '^#include "\K[^"]+' "$file")
  [[ $folder =~ ^(workload|testing/) ]] || ! grep -E '^#include <(torch|ATen|c10)/' "$file" || fail "$file includes libtorch"
  # A diagnosis is a pure function of its capture.
  [[ $folder != diagnose* ]] || ! grep -E '^#include .(base/(files|clock)|fstream|chrono|unistd|sys/)' "$file" ||
    fail "$file can reach a file, a clock or a process"
done < <(find . -name '*.h' -o -name '*.cpp' ! -name '*_test.cpp' | cut -c3-)
