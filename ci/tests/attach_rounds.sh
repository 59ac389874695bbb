#!/usr/bin/env bash
# A slice of ci/attach/rounds.py: no program notices that memslope enters it, leaves it or is killed.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

python=$build/tools/bin/python
[[ -x $python ]] || skip "no Python: run ci/test"
[[ $(uname -m) == x86_64 ]] || skip "attaching needs x86-64"
"$python" -B "$root/ci/attach/rounds.py" "$build" --rounds 110 || fail "see the rounds above"
