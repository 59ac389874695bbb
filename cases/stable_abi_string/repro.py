"""The stable ABI loses a string for each str argument."""

import ctypes
from collections.abc import Iterator

import torch


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


torch.library.define("memslope::by_name", "(str type) -> int")
torch.library.impl("memslope::by_name", "CompositeExplicitAutograd", len)

torch.ones(1)  # memslope learns the version of libtorch at its first tensor
abi = ctypes.CDLL(torch._C.__file__)
version = ctypes.c_uint64(2 << 56 | 10 << 48)
stack = (ctypes.c_uint64 * 1)()
for _ in steps(100):
    for _ in range(1000):
        failed = abi.torch_new_string_handle(b"auto", ctypes.c_size_t(4), stack)
        if failed or abi.torch_call_dispatcher(b"memslope::by_name", b"", stack, version):
            raise RuntimeError("the call failed")
