"""Usage: object_programs.py PROGRAM. Leaks for `watch --explain` that need nothing but Python.

A comment names the program whose memory each line makes.
"""

import atexit
import ctypes
import functools
import gc
import mmap
import multiprocessing
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

SIZE = 100_000
libc = ctypes.CDLL(None)
mark = getattr(libc, "memslope_step", lambda: None)


def steps(seconds_each: float = 0.01) -> Iterator[int]:
    for step in range(150):
        yield step
        time.sleep(seconds_each)
        mark()


class Trainer:
    def __init__(self) -> None:
        self.state: dict[str, list[object]] = {"history": [], "settings": []}
        self.itself: Trainer | None = None


trainer = Trainer()
errors: list[Exception] = []
callbacks: list[Callable[[], int]] = []


def attribute() -> None:
    for _ in steps():
        scratch = bytearray(10 * SIZE)
        trainer.state["history"].append(scratch[:SIZE])  # attribute


def small_objects() -> None:
    for _ in steps():
        rows = [(random.random(),) * 20 for _ in range(2000)]  # small_objects
        trainer.state["history"].append(rows)


def cell_results() -> None:
    """As IPython keeps them."""
    results: dict[int, bytearray] = {}
    globals().update(_oh=results, Out=results)
    for step in steps():
        results[step] = globals()[f"_{step}"] = bytearray(SIZE)  # cell_results


def frozen() -> None:
    for _ in steps():
        atexit.register([bytearray(SIZE)].clear)  # frozen
        gc.freeze()


def closure() -> None:
    def callback_for(block: bytearray) -> Callable[[], int]:
        return lambda: len(block)

    for _ in steps():
        callbacks.append(callback_for(bytearray(SIZE)))  # closure


@functools.cache
def decode(index: int) -> bytearray:
    return bytearray(SIZE + index % 2)  # cache


def cache() -> None:
    for step in steps():
        decode(step)


def traceback() -> None:
    def fail() -> None:
        block = bytearray(SIZE)  # traceback
        raise ValueError(len(block))

    for _ in steps():
        try:
            fail()
        except ValueError as error:
            errors.append(error)


def thread() -> None:
    def serve() -> None:
        answers = []
        for _ in steps():
            answers.append(bytearray(SIZE))  # thread

    server = threading.Thread(target=serve)
    server.start()
    server.join()


def brief_thread() -> None:
    def serve() -> None:
        for _ in steps(0.0001):
            trainer.state["history"].append(bytearray(SIZE))  # brief_thread

    time.sleep(0.1)
    threading.Thread(target=serve).start()


def backlog() -> None:
    pool, finished = ThreadPoolExecutor(1), threading.Event()
    pool.submit(finished.wait)
    for _ in steps():
        pool.submit(len, bytearray(SIZE))  # backlog
    finished.set()


def exit_handlers() -> None:
    for _ in steps():
        atexit.register(functools.partial(len, bytearray(SIZE)))  # exit_handlers


def comprehension() -> None:
    print(len([bytearray(SIZE) for _ in steps()]))  # comprehension


def garbage() -> None:
    gc.disable()
    for _ in steps():
        cycle = Trainer()
        cycle.itself = cycle
        cycle.state["history"].append(bytearray(SIZE))  # garbage


def native() -> None:
    libc.calloc.restype = ctypes.c_void_p
    for _ in steps():
        ctypes.memset(libc.calloc(SIZE, 1), 1, SIZE)  # native


def native_after_cache() -> None:
    libc.calloc.restype = ctypes.c_void_p
    for step in steps(0.06):
        decode(step)
    for _ in steps(0.1):
        ctypes.memset(libc.calloc(SIZE, 1), 1, SIZE)  # native_after_cache


def native_after_level() -> None:
    libc.calloc.restype = ctypes.c_void_p
    for _ in steps(0.1):
        bytearray(SIZE)
    for _ in steps(0.08):
        ctypes.memset(libc.calloc(SIZE, 1), 1, SIZE)  # native_after_level


def slow() -> None:
    for _ in steps(0.1):
        trainer.state["history"].append(bytearray(SIZE))


def forgotten_children() -> None:
    context = multiprocessing.get_context("fork")
    for step in steps():
        time.sleep(0.02)
        if step % 5 == 0:
            context.Process(target=time.sleep, args=(60,), daemon=True).start()


def forked_worker() -> None:
    """Healthy, with 40 MB that a census's copy shares too."""
    trainer.state["settings"].append(b"x" * 400 * SIZE)
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.close(writer)
        os._exit(len(os.read(reader, 1)))
    healthy()
    os.close(writer)
    os.wait()


def healthy() -> None:
    history = trainer.state["history"]
    for _ in steps():
        history[:] = [*history[-4:], bytearray(SIZE)]


def reserved_addresses() -> None:
    for _ in steps():
        rows = [(random.random(),) * 20 for _ in range(1000)]  # reserved_addresses
        trainer.state["history"].append(rows)
        trainer.state["settings"].append(mmap.mmap(-1, 200 * SIZE, mmap.MAP_PRIVATE, 0))
        trainer.state["settings"].append(mmap.mmap(-1, 200 * SIZE, mmap.MAP_PRIVATE))


def many_workers() -> None:
    for _ in range(100):
        if os.fork() == 0:
            bytes(SIZE)
            time.sleep(3)
            os._exit(0)
    for _ in range(100):
        os.wait()


def touchy() -> None:
    """Prints whatever a census could set off or change."""

    class Watchful:
        def __getattribute__(self, name: str) -> object:
            print("asked for", name, flush=True)
            return object.__getattribute__(self, name)

        def __del__(self) -> None:
            print("finalized", flush=True)

    tell = functools.partial(print, "forked", flush=True)
    os.register_at_fork(before=tell, after_in_parent=tell, after_in_child=tell)
    atexit.register(print, "at exit")
    trainer.state["settings"].append(Watchful())
    random.seed(0)
    print("this waits in the buffer")
    attribute()
    with suppress(ChildProcessError):
        print("has a child", os.wait())
    print(random.random(), gc.isenabled(), len(sys.modules))
    sys.exit(7)


globals()[sys.argv[1]]()
