#!/usr/bin/env bash
# Under a real memory limit, a census costs the job nothing, and the report outlives a container that is killed whole.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

python=$build/tools/bin/python
[[ -x $python ]] || skip "no Python with torch: run ci/test"
group=/sys/fs/cgroup/memory$(grep -oP '^\d+:memory:\K.*' /proc/self/cgroup || true)/memslope-test-$$
mkdir "$group" 2>/dev/null || skip "no memory cgroup of version 1 can be made here"
kill_group() { xargs -r kill -KILL <"$group/cgroup.procs" 2>/dev/null || true; }
trap 'kill_group; sleep 0.5; rmdir "$group"; rm -rf "$work"' EXIT
echo 700M >"$group/memory.limit_in_bytes"

limited() { (echo "$BASHPID" >"$group/cgroup.procs" && exec "$@"); }
watch() { limited "$build/bin/memslope" watch --explain --out out -- "$python" "$root/harness/testing/programs/census_programs.py" "$@"; }
oom_kills() { grep -oP '^oom_kill \K\d+' "$group/memory.oom_control"; }

watch just_fits >output 2>&1 || true
grep -qF "exited with status 0" output || fail "the job did not finish: $(cat output)"
(($(oom_kills) == 0)) || fail "a census set off the OOM killer"

# The kernel's kill leaves the lines, and the variables from earlier.
expect 3 "by one jump, and not by a leak" watch jumps
for words in "700 MiB, the cgroup's" "1 GiB     census_programs.py:" "before the kill"; do
  grep -qF "$words" output || fail "the report lacks '$words': $(cat output)"
done

# Pages that have been read twice are active.
limited sh -c 'head -c 640M /dev/zero >cached && sync cached && cat cached cached >/dev/null'
expect 1 "Held by   kept" watch stale_locals
rm cached

watch endless >/dev/null 2>&1 &
until (($(grep -oP '^total_rss \K\d+' "$group/memory.stat") > 650 << 20)); do sleep 0.02; done
kill_group
wait || true
expect 0 "Held by   kept" "$build/bin/memslope" report out
