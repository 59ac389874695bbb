"""Usage: census_programs.py PROGRAM [ARGUMENT...]. Programs that a census could harm or misread.

Each leaks into `kept`, so that censuses are taken, and prints what it noticed.
"""

import asyncio
import atexit
import builtins
import collections
import ctypes
import functools
import gc
import mmap
import os
import sys
import tempfile
import threading
import time
import types
import weakref
from collections.abc import Callable, Iterator
from typing import Any

SIZE = 100_000
libc = ctypes.CDLL(None)
kept: list[object] = []
others: dict[str, Any] = {}


def leak(step: Callable[[], object] = lambda: kept.append(bytearray(SIZE))) -> None:
    for _ in range(150):
        step()
        time.sleep(0.01)
        libc.memslope_step()


def hooks() -> None:
    """A hook that runs in a copy aborts it, so every census would fail."""
    program = os.getpid()

    def hook(*_: object) -> Any:
        if os.getpid() != program:
            os.abort()

    def hooked(name: str, *bases: type) -> Any:
        methods = ["getattr", "len", "iter", "bool", "repr", "sizeof", "del", "eq", "hash", "call"]
        properties = dict.fromkeys(["__dict__", "__class__", "shape"], property(hook))
        return meta(name, bases, {f"__{each}__": hook for each in methods} | properties)

    class Meta(type):
        def __getattribute__(cls, name: str) -> object:
            hook()
            return type.__getattribute__(cls, name)

    meta: Any = Meta
    bases = [object, dict, list, tuple, set, str, collections.deque]
    others["hooked"] = [hooked("Hooked", base)() for base in bases]
    sys.modules["lazy"] = hooked("Lazy", types.ModuleType)("lazy")
    finder: Any = types.SimpleNamespace(find_spec=hook)
    sys.meta_path.insert(0, finder)
    sys.addaudithook(hook)
    gc.callbacks.append(hook)
    os.register_at_fork(after_in_child=os.abort)
    atexit.register(hook, hooked("Finalized", object)())
    others["finalizer"] = weakref.finalize(hook, hook)
    vars(builtins).update(open=hook, id=hook)
    if sys.version_info >= (3, 12):
        sys.monitoring.use_tool_id(3, "test")
        sys.monitoring.register_callback(3, sys.monitoring.events.PY_START, hook)
        sys.monitoring.set_events(3, sys.monitoring.events.PY_START)
    sys.setprofile(hook)
    leak()


def stale_locals() -> None:
    """Before 3.13, reading `f_locals` would drop the last reference to the folder."""
    folder: Any = tempfile.TemporaryDirectory()
    path = folder.name
    snapshot = locals()
    folder = None
    leak()
    print("the folder is there:", os.path.isdir(path), len(snapshot))


def planted(library: str, traversal: str) -> None:
    """Only the planted traversal leads from `carrier` to the list that grows."""

    class Carrier:
        pass

    functions = ctypes.PyDLL(library)
    page = mmap.mmap(-1, mmap.PAGESIZE)
    hidden: Any = ctypes.py_object([])
    ctypes.pythonapi.Py_IncRef(hidden)
    address = id(hidden.value)
    functions.prepare_traversal(hidden, ctypes.byref(ctypes.c_char.from_buffer(page)))
    del hidden
    tp_traverse = ctypes.c_void_p.from_address(id(Carrier) + 184)
    tp_traverse.value = ctypes.cast(functions[traversal], ctypes.c_void_p).value
    others["carrier"] = Carrier()
    leak(lambda: ctypes.cast(address, ctypes.py_object).value.append(bytearray(SIZE)))
    print("the shared page holds", page[0])


def without_seccomp() -> None:
    """A filter of its own makes prctl(PR_SET_SECCOMP) fail, as it does under an emulator."""
    prctl, load, jump_unless, give = 157, 0x20, 0x15, 0x06
    steps = [(load, 0, 0), (jump_unless, 3, prctl), (load, 0, 16), (jump_unless, 1, 22)]
    steps += [(give, 0, 0x50016), (give, 0, 0x7FFF0000)]
    code = (ctypes.c_uint64 * 6)(*(kind | skip << 24 | value << 32 for kind, skip, value in steps))
    libc.prctl(38, 1, 0, 0, 0)
    libc.prctl(22, 2, (ctypes.c_uint64 * 2)(len(code), ctypes.addressof(code)), 0, 0)
    leak()


def registers_memory() -> None:
    libc.cudaHostRegister(ctypes.create_string_buffer(64), ctypes.c_size_t(64), 0)
    leak()


def shapes() -> None:
    """Each way to hold memory has the same part of the leak."""

    class Slotted:
        __slots__ = ("first", "log")
        log: list[object]

    class Plain:
        def __init__(self) -> None:
            self.unset: int
            self.log: list[object] = []

    class Row(tuple[int, ...]):
        log: list[object]

    def generate() -> Iterator[None]:
        log = []
        while True:
            log.append(bytearray(SIZE))
            yield

    async def serve() -> None:
        log = []
        while True:
            log.append(bytearray(SIZE))
            await asyncio.sleep(0)

    others.update(slotted=Slotted(), plain=Plain(), row=Row((1, 2, 3)))
    others["slotted"].log, others["row"].log = [], []
    others.update(generator=generate(), coroutine=serve(), finished=(each for each in [1]))
    list(others["finished"])

    def step() -> None:
        for name in "slotted", "plain", "row":
            others[name].log.append(bytearray(SIZE))
        for name in "generator", "coroutine":
            others[name].send(None)

    leak(step)


def wrappers() -> None:
    """The wrappers claim eight times the memory that they have."""
    import torch

    class Sharded(torch.Tensor):
        shard: torch.Tensor

        @classmethod
        def __torch_dispatch__(cls, *_: object) -> None:
            os.abort()

        @classmethod
        def __torch_function__(cls, *_: object) -> None:
            os.abort()

    shards = others["shards"] = []

    def step() -> None:
        wrapper: Any = torch.Tensor._make_wrapper_subclass(Sharded, (8 * SIZE,))
        wrapper.shard = torch.ones(SIZE)
        shards.append(wrapper)
        kept.append(torch.ones(3 * SIZE))

    leak(step)


def sparse_beside_a_thread() -> None:
    """The other thread always wants the GIL."""
    import torch

    def spin() -> None:
        while "stop" not in others:
            sum(range(100))

    threading.Thread(target=spin).start()
    leak(lambda: kept.append(functools.partial(len, torch.ones(100, 100).to_sparse())))
    others["stop"] = True


def just_fits() -> None:
    """Healthy: 200 MiB and then 350 more, all rewritten at every step."""
    for size in 200, 350:
        kept.append(bytearray(b"x") * (size << 20))
        for step in range(100):
            for each in kept:
                assert isinstance(each, bytearray)
                each[::4096] = bytes([step]) * (len(each) // 4096)
            time.sleep(0.01)


def shared_pages() -> None:
    """Healthy: five processes share 100 MiB."""
    data = b"x" * (100 << 20)
    for _ in range(4):
        if os.fork() == 0:
            data.count(b"y")
            time.sleep(2)
            os._exit(0)
    for _ in range(4):
        os.wait()


def shared_pages_after_growth() -> None:
    """Grows for long enough that its frames are resolved, which takes much memory in memslope."""
    for _ in range(600):
        kept.append([str(number) for number in range(100)])
        time.sleep(0.01)
    shared_pages()


def shared_memory() -> None:
    """Healthy: two processes write to one file of 200 MiB in /dev/shm."""
    with tempfile.TemporaryFile(dir="/dev/shm") as file:
        file.truncate(200 << 20)
        data = mmap.mmap(file.fileno(), 0)
    is_child = os.fork() == 0
    for offset in range(0, len(data), mmap.PAGESIZE):
        data[offset] = 1
    time.sleep(2)
    if not is_child:
        os.wait()


def jumps() -> None:
    """Works for two seconds, and then asks for a GiB at once."""
    for _ in range(200):
        str(bytearray(1000))
        time.sleep(0.01)
    kept.append(b"x" * (len(sys.argv[:1]) << 30))


def endless() -> None:
    while True:
        leak(lambda: kept.append(bytearray(b"x") * (1 << 20)))


globals()[sys.argv[1]](*sys.argv[2:])
