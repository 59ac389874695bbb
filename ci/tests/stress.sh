#!/usr/bin/env bash
# Usage: ci/tests/stress.sh BUILD [SEEDS]. Forks, signals and threads never hang or fail under the probe.
seeds=${2:-40}
set -- "$(readlink -f "$1")"
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

# The inner timeout kills the program's whole process group, whatever signals it has blocked. watch's own status
# says only that the run was too short to judge.
for ((seed = 1; seed <= seeds; ++seed)); do
  rm -f ended-well
  timeout --kill-after=5 60 "$build/bin/memslope" watch -- \
    timeout --signal=KILL 20 sh -c "\"\$@\" && touch ended-well" - "$build/tests/stress" "$seed" >output 2>&1 || (($? < 4)) ||
    fail "watch hung or crashed at seed $seed"
  [[ -e ended-well ]] || fail "the program hung or failed at seed $seed: $(cat output)"
done
echo "$seeds seeds ended well"
