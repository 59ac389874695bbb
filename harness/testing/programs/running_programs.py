"""Programs for `watch --pid`. Each makes the file `up` once it may be attached to."""

import collections
import ctypes
import mmap
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

kept: list[object] = []


def work(step: Callable[[], object], pause: float = 0.004) -> None:
    Path("up").touch()
    for _ in range(int(40 / pause)):
        step()
        time.sleep(pause)


def leak() -> None:
    kept.append(b"x" * 20_000)  # the leaking line


def objects() -> None:
    work(leak)


def in_a_thread() -> None:
    """The main thread only waits."""
    thread = threading.Thread(target=objects)
    thread.start()
    thread.join()


def in_a_later_child() -> None:
    Path("up").touch()
    time.sleep(0.5)
    subprocess.run([sys.executable, __file__, "objects"])


def in_forked_workers() -> None:
    kept.append(bytearray(b"x") * 100_000_000)
    for _ in range(2):
        if os.fork() == 0:
            objects()
    os.wait()


def turn_over(make: Callable[[], object], count: int) -> None:
    ring = collections.deque((make() for _ in range(count)), maxlen=count)
    work(lambda: ring.append(make()))


def ring_of_tensors() -> None:
    import torch

    turn_over(lambda: torch.ones(10_000), 3000)


def ring_of_small_objects() -> None:
    turn_over(lambda: [str(number) * 9 for number in range(300)], 3000)


def ring_of_mappings() -> None:
    def make() -> mmap.mmap:
        pages = mmap.mmap(-1, 40_960, flags=mmap.MAP_PRIVATE)
        pages.write(b"x" * len(pages))
        return pages

    turn_over(make, 3000)


def leak_after_a_release() -> None:
    """It frees far more from before than it then leaks."""
    earlier = bytearray(b"x") * 200_000_000
    Path("up").touch()
    time.sleep(0.7)
    del earlier
    objects()


def fills_a_pool() -> None:
    pool = mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE)
    work(lambda: kept.append(pool.write(b"x" * 100_000)))


def last_peak() -> None:
    """It ends with a rise that it frees."""
    Path("up").touch()
    for step in range(1200):
        kept.append(b"x" * 500_000)
        if step < 900:
            kept.clear()
        time.sleep(0.004)
    kept.clear()


def late_torch() -> None:
    Path("up").touch()
    time.sleep(0.5)
    import torch

    work(lambda: kept.append(torch.ones(10_000)))


def asleep() -> None:
    table = bytearray(b"x") * 120_000_000
    Path("up").touch()
    print(ctypes.CDLL(None).sleep(40), len(table))


globals()[sys.argv[1]]()
