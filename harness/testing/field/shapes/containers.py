"""Containers that grow in leaps, or stop growing. The first argument names one."""

import functools
import random
import sys
import time

import numpy as np

STEPS = round(780 * float(sys.argv[2]))


def work():
    sum(range(20000))
    time.sleep(0.005)


def doubling_array():
    rows = np.ones((64, 16384), "f4")
    for step in range(STEPS):
        if step == len(rows):
            rows = np.resize(rows, (2 * step, 16384))
        rows[step] = 1
        work()


def set_of_ids():
    seen, ids = set(), iter(list(range(4000 * STEPS)))
    for _ in range(STEPS):
        seen.update(next(ids) for _ in range(2000))
        work()


def losses():
    kept = []
    for _ in range(STEPS):
        kept.append(random.random())
        work()


def bounded_cache():
    embed = functools.lru_cache(maxsize=256)(lambda key: bytearray(b"x" * 65536))
    for _ in range(2 * STEPS):
        embed(random.randrange(100_000))
        work()


def last_peak():
    for _ in range(STEPS):
        bytes(100_000)
        work()
    parts = []
    for count in range(40):
        parts.append(b"x" * (10_000_000 + count))
        time.sleep(0.05)
    del parts


globals()[sys.argv[1]]()
