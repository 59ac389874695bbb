#!/usr/bin/env bash
# The committed tables, reports and plots are what their records render, and stay small. Reproducers have one helper.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

"$root/ci/render" --check "$build"
bytes=$(find "$root/results" -type f ! -name results.previous.json -exec cat {} + | wc -c)
((bytes < 5000000)) || fail "results/ holds $bytes bytes, over 5 MB"
! grep -rl '"dirty":"yes"' "$root/results" || fail "a published record comes from uncommitted code"
