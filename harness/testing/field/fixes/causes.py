"""Usage: causes.py NAME [fixed] SCALE. With `fixed`, each applies the fix that a report gives."""

import asyncio
import collections
import contextlib
import functools
import itertools
import sys
import threading
import time

fixed = "fixed" in sys.argv
tables = []


def rounds(seconds=6, pause=0.01):
    end = time.monotonic() + seconds * int(sys.argv[-1])
    for number in itertools.count():
        if time.monotonic() > end:
            return
        yield number
        time.sleep(pause)


def block():
    return b"x" * (100_000 + len(sys.argv))


def threads():
    def heartbeat(stop):
        state = block()
        while not stop.wait(1):
            len(state)

    for _ in rounds(pause=0.03):
        stop = threading.Event()
        thread = threading.Thread(target=heartbeat, args=(stop,), daemon=True)
        thread.start()
        if fixed:
            stop.set()
            thread.join()


def tasks():
    async def keep_alive(session):
        while session:
            await asyncio.sleep(5)

    async def serve():
        for _ in rounds(pause=0):
            task = asyncio.create_task(keep_alive(block()))
            await asyncio.sleep(0.01)
            if fixed:
                task.cancel()

    asyncio.run(serve())


def recompilation():
    import torch

    torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit = 10_000
    pool = torch.compile(lambda x: x.tanh().mean(0), backend="aot_eager", dynamic=fixed)
    pool(torch.ones(2, 4))
    for length in rounds(12):
        pool(torch.ones(3 + length, 4))


def bounded_cache():
    @functools.lru_cache(maxsize=16 if fixed else 2000)
    def thumbnail(key):
        return block()

    for number in rounds():
        thumbnail(number)


def filling():
    import numpy as np

    spare = np.zeros(4 << 30, np.uint8)
    replay = np.zeros((200 if fixed else 5000, 200_000), np.uint8)
    for number in rounds(pause=0.005):
        replay[number % len(replay)] = spare[0] + 1


def library_pool():
    import pandas as pd

    names = [f"user {number:040}" for number in range(4000)]
    for _ in rounds():
        tables.append(pd.Series(names, dtype="str"))
        if fixed:
            tables.clear()


def views_in_state():
    import torch
    from fastapi import FastAPI

    app = FastAPI()
    app.state.latest = collections.deque(maxlen=16) if fixed else []
    for _ in rounds():
        row = torch.rand(8, 8192)[0]
        app.state.latest.append(row.clone() if fixed else row)


def two_faults():
    import torch

    model, samples, total = torch.nn.Sequential(*[torch.nn.Linear(64, 64)] * 20), [], 0
    for _ in rounds():
        output = model(torch.randn(2048, 64))
        loss = output.sum()
        loss.backward()
        total += loss.item() if fixed else loss
        samples.append(output.detach())
        if fixed:
            samples.clear()


def private_attribute():
    with contextlib.ExitStack() as stack:
        for _ in rounds():
            stack.callback(len, block())
            if fixed:
                stack.close()


globals()[sys.argv[1]]()
