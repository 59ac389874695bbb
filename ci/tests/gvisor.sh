#!/usr/bin/env bash
# The probe, the cells and the censuses work in gVisor, the sandbox that many GPUs are rented in.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

python=$build/tools/bin/python
[[ -x $python ]] || skip "no Python with torch: run ci/test"
command -v runsc >/dev/null || skip "no runsc on PATH"
# Debian's old build fails the calls with which LLVM's OpenMP binds its threads.
sandboxed() { KMP_AFFINITY=disabled runsc --root "$work/state" --network=none --ignore-cgroups --platform=ptrace 'do' "$@"; }
sandboxed true || skip "gVisor cannot start here"

expect 0 "2 cells: 2 as expected" sandboxed "$build/bin/memslope" run rnn_hidden_state --device cpu --allocator jemalloc \
  --env KMP_AFFINITY=disabled --out /tmp/out
grep -qE "reproduces: leak +▲ 20$" output || fail "the tensors were not counted: $(cat output)"

# Its kernel does not tell copied pages, so a case about those has no answer there.
expect 3 "1 skipped" sandboxed "$build/bin/memslope" run image_loader_workers --variant persistent_workers --device cpu \
  --allocator glibc --env KMP_AFFINITY=disabled --out /tmp/out

expect 1 "Held by   total" sandboxed "$build/bin/memslope" watch --explain -- "$python" "$root/cases/loss_accumulation/repro.py" steps=2000
grep -qF "Made at   repro.py:" output || fail "no line is named: $(cat output)"

# Its kernel counts a shared page in every process, which must not add up to the limit. Nor must memslope's own memory.
programs=$root/harness/testing/programs/census_programs.py
for program in shared_pages_after_growth shared_memory; do
  sandboxed "$build/bin/memslope" watch --pass-status --max-memory 300MiB -- "$python" "$programs" "$program" >output 2>&1 ||
    fail "a job within its limit was ended: $(cat output)"
done
expect 1 "300 MiB" sandboxed "$build/bin/memslope" watch --max-memory 300MiB --timeout 60 -- "$python" "$programs" endless
