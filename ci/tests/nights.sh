#!/usr/bin/env bash
# Four nights of a Python-only case go through the workflow's scripts, each in a fresh clone, and every summary leads
# with what happened.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

python=$build/tools/bin/python
[[ -x $python ]] || skip "no Python with torch: run ci/test"
command -v git >/dev/null || skip "no git"
"$CMAKE" --install "$build" --prefix installed --component harness >/dev/null
case=installed/share/memslope/cases/carried
mkdir $case
sed '/^cuda/d' "$root/cases/rnn_hidden_state/case.toml" >$case/case.toml
cp "$root/cases/rnn_hidden_state/repro.py" $case

mkdir -p project/ci
cp "$root"/ci/nightly-{records,summary} project/ci
ln -s "$work/installed/bin/memslope" project/memslope
git -C project init -q && git -C project add . && git -C project -c user.name=t -c user.email=t@invalid commit -qm project
git clone -q --bare project origin.git

# Usage: night STATUS TITLE ALLOCATOR...
night() {
  rm -rf clone && git clone -q --depth 1 "file://$work/origin.git" clone
  mkdir clone/legs
  for allocator in "${@:3}"; do
    MEMSLOPE_PYTHON=$python clone/memslope run carried --variant reported --allocator "$allocator" --out leg >/dev/null 2>&1 || true
    mv leg/results.json "clone/legs/$allocator.json"
  done
  clone/ci/nightly-records fetch clone/nights
  local status=0
  MEMSLOPE_NIGHTS=clone/nights clone/ci/nightly-summary clone/report clone/legs/{glibc,tcmalloc}.json >summary 2>errors || status=$?
  [[ $status == "$1" && $(head -n 1 summary) == "# Nightly: $2" ]] || fail "expected $1 and '$2', not $status and: $(cat summary errors)"
  clone/ci/nightly-records push clone/nights
}

night 0 "no cell has two nights to compare; all as expected" glibc tcmalloc
night 0 "no cell changed in the latest night; all as expected" glibc tcmalloc
night 3 "1 of 2 legs missing; 1 cell of the night before missing; no cell changed in the latest night" glibc
sed -i 's/, state)/, state).detach()/' $case/repro.py
night 1 "2 cells changed in the latest night; not as expected" glibc tcmalloc
expect 0 "the symptom is gone" grep -m 1 '^| carried/' summary
expect 0 "build of the case" grep -m 1 '^| carried/' summary
expect 0 "2 cells: 0 as expected, 2 failed" cat summary
expect 0 "<svg" cat clone/report/history.html
expect 0 4 git -C origin.git rev-list --count refs/nightly/records

summary() { MEMSLOPE_NIGHTS=again clone/ci/nightly-summary report "$@"; }
mkdir again && cp "$(find clone/nights -name '*.json' | sort | head -n 1)" again/1.json
for _ in first second; do MEMSLOPE_NIGHT=2 expect 1 "# Nightly: 2 cells changed" summary clone/legs/*.json; done
echo '{"format": 3}' >again/0.json
expect 1 "# Nightly: a past night's record cannot be read; not as expected" summary clone/legs/*.json
expect 3 "1 skipped" env -u MEMSLOPE_PYTHON clone/memslope run carried --variant reported --allocator glibc --out skipped
expect 3 "# Nightly: 1 of 1 legs missing" summary skipped/results.json

# A past that cannot be reached is not an empty one.
mv origin.git gone.git
expect 128 "" clone/ci/nightly-records fetch elsewhere
