"""Usage: scenarios.py NAME. Python jobs whose captures scenario_test.cpp replays."""

import ctypes
import importlib
import mmap
import random
import sys
import time
from pathlib import Path

mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
kept: list[object] = []


def work(seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        bytes(100_000)


def late_rise() -> None:
    work(6)
    for _ in range(40):
        kept.append(bytearray(b"x" * 2_000_000))
        work(0.05)


def late_rise_freed() -> None:
    late_rise()
    kept.clear()


def late_rise_beside_model() -> None:
    model = bytearray(b"x" * 200_000_000)
    late_rise()
    del model


def reloaded_model() -> None:
    model = bytearray(200_000_000)
    for step in range(200):
        if step in (70, 180):
            model.clear()
        elif not model:
            model = bytearray(200_000_000)
        kept.append(bytearray(300_000))
        work(0.005)
        mark()


def late_imports() -> None:
    for number in range(40):
        Path(f"table_{number}.py").write_text("TABLE = list(range(40_000))")
    work(3)
    for number in range(40):
        importlib.import_module(f"table_{number}")
        work(2 if number % 10 == 9 else 0)


def free_lists() -> None:
    for _ in range(1500):
        tuple(each for each in range(3))
        mark()


def native_leak() -> None:
    """Loses a string at each step, beside a small cache that is full shortly before the end."""
    strdup = ctypes.CDLL(None).strdup
    cache: list[object] = [None] * 50
    for step in range(60):
        strdup(b"a" * 36)
        if step < len(cache):
            cache[step] = bytes(60)
        mark()


def loss_curve() -> None:
    for _ in range(4000):
        kept.append(random.random())
        work(0.0002)
        mark()


def leak_beside_buffer() -> None:
    buffer, audit = [], []
    for step in range(1700):
        buffer.append(bytearray(500_000))
        audit.append(bytearray(16_384))
        if step % 200 == 199:
            buffer.clear()
        work(0.004)
        mark()


def reserved_addresses() -> None:
    for _ in range(150):
        written = mmap.mmap(-1, 1 << 18, mmap.MAP_PRIVATE)
        written.write(bytes(1 << 18))
        kept.extend([written, mmap.mmap(-1, 1 << 24, mmap.MAP_PRIVATE)])
        work(0.01)
        mark()


def bursts_then_wait() -> None:
    def wait(ticks: int) -> None:
        """Wakes as an event loop does."""
        for _ in range(ticks):
            time.ctime()
            time.sleep(0.1)

    model = bytearray(b"x" * 200_000_000)
    work(1)
    wait(64)
    for _ in range(6):
        wait(12)
        for _ in range(6):
            kept.append(bytearray(600_000))
            work(0.01)
    wait(250)
    del model


def collectives() -> None:
    torch = importlib.import_module("torch")
    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
    )
    for _ in range(1500):
        torch.distributed.all_reduce(torch.ones(8))
        work(0.002)
        mark()
    torch.distributed.destroy_process_group()


def leak_with_holes() -> None:
    torch = importlib.import_module("torch")
    clip = torch.ones(512, 1024)
    for step in range(150):
        frames = torch.cat(clip.tensor_split(4 + step % 4 * 2))
        kept.append((torch.as_tensor(1.0), frames[:48].clone()))
        del frames
        mark()


def worker_batches() -> None:
    torch = importlib.import_module("torch")
    for batch in torch.utils.data.DataLoader(torch.ones(400, 4), num_workers=1):
        kept.append(batch)
        work(0.01)
        mark()


globals()[sys.argv[1]]()
