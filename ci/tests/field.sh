#!/usr/bin/env bash
# Every committed capture replays, and the field set scores as the docs say.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

python=$build/tools/bin/python
[[ -x $python ]] || skip "no Python: run ci/test"
"$python" -B "$root/ci/field/score.py" "$build" | grep . >score
sed -n '/^<!-- ci\/benchmark field -->$/,/^<!-- end -->$/{/^|/p}' "$root/docs/replay.md" | diff - score ||
  fail "the score has changed; see why with ci/field/score.py --misses, and then run ci/benchmark field"
(($(cat "$root"/harness/testing/captures/*/* | wc -c) <= 25000000)) || fail "the captures take more than 25 MB"
