#!/usr/bin/env bash
# The committed tables, reports and plots are what their records render, and stay small. Reproducers have one helper.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

"$root/ci/render" --check "$build"
bytes=$(find "$root/results" -type f ! -name results.previous.json ! -name 'report.*' -exec cat {} + | wc -c)
((bytes < 9000000)) || fail "results/ holds $bytes bytes, over 9 MB"
! LC_ALL=C.UTF-8 grep -E '^\|(.{220}|([^|]*\|){8})' "$root/README.md" || fail "a table in the README is over 220 characters or 7 columns wide"
! grep -rl '"dirty":"yes"' "$root/results" || fail "a published record comes from uncommitted code"
