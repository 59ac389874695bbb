"""Adding or multiplying sparse CSR tensors loses MKL's result."""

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


recurrent = torch.rand(100, 100).to_sparse_csr().requires_grad_()  # the remedy is to_sparse_coo
readout = torch.rand(1, 100, requires_grad=True)
for _ in steps(200):
    recurrent.grad = readout.grad = None
    state = torch.zeros(100, 1)
    for _ in range(2):
        state = torch.sparse.mm(recurrent, state)
        output = torch.sparse.mm(readout, state)
    output.backward()  # adds the two CSR gradients of `recurrent`
