#!/usr/bin/env bash
# The wheel is small, and works in a fresh virtual environment, from a path with a space, without the project's cache.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

# Usage: hide_cache_and_run COMMAND... Only the user's stand-in, a Python with torch and pytest, stays in sight.
hide_cache_and_run() {
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare --map-root-user --mount bash -euc 'mkdir -p "cache/${0##*/}"; mount --bind "$0" "cache/${0##*/}"
    mount --rbind cache "${0%/*}"; "$@"' "$tools" "$@"
}

[[ $build -ef $root/build ]] || skip "ci/wheel builds under build/"
tools=$("$root/ci/setup" tools)
if [[ $# == 1 ]]; then
  wheel=$("$root/ci/wheel")
  (($(stat -c %s "$wheel") < 20 * 1024 * 1024)) || fail "the wheel is over 20 MiB"
  if hide_cache_and_run true; then hide_cache_and_run "$root/ci/tests/wheel.sh" "$build" "$wheel" && exit; exit 1; fi
  "$root/ci/tests/wheel.sh" "$build" "$wheel"
  skip "all passed, but with the cache in sight: this machine allows no mount namespace"
fi

"$tools/bin/python" -m venv --system-site-packages "a folder"
PATH="$work/a folder/bin:/usr/bin:/bin"
pip install --quiet --no-index "$2"
installed=$(python -c 'import memslope; print(memslope.__path__[0])')
for program in "$installed"/{bin/memslope,lib/memslope/{memslope-*,signal-forwarder,lib*-*.so}}; do
  # The census takes Python's symbols from the watched interpreter, as an extension module does.
  ! ldd -r "$program" | grep -vE 'symbol: _?Py.*census' | grep -e "not found" -e "undefined symbol" ||
    fail "$program needs more than the wheel"
done
for licence in libjemalloc/COPYING mimalloc/LICENSE gperftools/COPYING; do
  [[ -s $installed/share/doc/memslope/licenses/$licence ]] || fail "the wheel lacks $licence"
done

cases=$installed/share/memslope/cases
cp "$cases/rnn_hidden_state/repro.py" .
expect 1 "Held by   " memslope watch --explain --details -- python repro.py
for words in "Made at   repro.py:" "(libtorch_cpu.so)" "at::" "instead of"; do
  grep -qF "$words" output || fail "the report lacks '$words': $(cat output)"
done
expect 1 "did best" memslope watch --allocator glibc,jemalloc --out out -- python repro.py
expect 1 "in CPU tensor storage" memslope watch --allocator mimalloc,tcmalloc --out out-2 -- python repro.py
for allocator in glibc jemalloc mimalloc tcmalloc; do
  grep -q "\"id\":\"watch/$allocator\".*\"growing\"" out*/results.json || fail "nothing was measured under $allocator"
done
slow_leak='import time; kept = [(bytearray(10**6), print("step"), time.sleep(0.05)) for _ in range(60)]'
expect 1 "matches '^step'; there were 60 steps" memslope watch --step '^step' -- python -c "$slow_leak"
expect 1 "matches '^step'" memslope watch --allocator mimalloc,tcmalloc --step '^step' -- python -c "$slow_leak"

cp -r "$root/python/tests" .
python -m pytest --quiet tests
