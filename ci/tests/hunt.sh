#!/usr/bin/env bash
# A slice of the hunt. It finds a planted leak of 16 bytes a call and a published one, takes a cache for none, and
# survives a crash.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

mkdir planted
cat >planted/sitecustomize.py <<'PYTHON'
import ctypes, functools, itertools, os, sys

if "describe.py" not in sys.orig_argv[1] and "memslope._hunt.catalogue" not in sys.orig_argv:
    import torch

    def plant(name, fault):
        function = getattr(torch, name)
        setattr(torch, name, lambda *args, **kwargs: (fault(), function(*args, **kwargs))[1])

    def lose_a_block_beside_garbage(malloc=ctypes.CDLL(None).malloc):
        malloc(16)
        cycle = [bytes(10_000)]
        cycle.append(cycle)

    cache, keys = functools.lru_cache(1024)(lambda _: bytes(10_000)), itertools.count()
    plant("cumsum", lose_a_block_beside_garbage)
    plant("cummin", lambda: cache(next(keys)))
    plant("cummax", os.abort)
PYTHON
PYTHON=$("$root/ci/setup" pytorch-2.14.1)/bin/python
export PYTHON PYTHONPATH=planted
memslope=$build/bin/memslope
hunt=("$memslope" hunt cum plain save_on_cpu --jobs 2 --out out)

expect 2 "has no torch" env "PYTHON=$("$root/ci/setup" python-3.12)/bin/python" "${hunt[@]}"
expect 2 "is not the record of a hunt" "${hunt[@]}" --known "$root/results/quick"

expect 1 "2 leaks, 1 new" "${hunt[@]}"
# glibc's smallest block has 24 bytes.
grep -qE '^ *cumsum\S*-plain \(new\) .*▲ 24 B' output || fail "the planted leak is missing: $(cat output)"
grep -qE '^ *\S+-save_on_cpu +[0-9]+ +▲' output || fail "the leak under save_on_cpu is missing: $(cat output)"
grep -qE '^ *cummin.*does not last' output || fail "the cache is missing: $(cat output)"
grep -qE 'cummax/plain.*signal 6' out/report.md || fail "the crash is missing: $(cat out/report.md)"

planted=$(basename out/cumsum*-plain)
expect 0 "torch.cumsum(" "$memslope" cite out "$planted"
expect 0 "MiB" "$PYTHON" out/*-save_on_cpu/repro.py
awk 'NR == 2 { first = $4 } END { exit !($4 > first + 10) }' output || fail "RSS does not grow: $(cat output)"

# A kill may leave half a line. Against its own record, nothing is new.
cp out/results.json known.json
truncate --size -5 out/screened.jsonl
expect 0 "finished pairs" "${hunt[@]}" --resume --known known.json
grep -q "hunt: 2 leaks$" output || fail "the resumed hunt differs: $(cat output)"
