"""Ways in which each call differs from all before it, so that a cache with no limit grows."""

from concurrent.futures import ThreadPoolExecutor

import torch

from .common import counter, inputs, subject, way, with_grad


# The lengths are shuffled. If they rose, so would any workspace that is kept for the largest.
@way(most_calls=4000)
def new_shape() -> None:
    """with a new shape at each call"""
    tensors, length = inputs(), 1 + next(counter) * 1543 % 4003
    rows, batch = torch.arange(length) % len(tensors[0]), tensors[0].shape[:1]
    subject(*[x[rows] if x.shape[:1] == batch else x for x in tensors])


@way(needs="scalar=")
def new_scalar() -> None:
    """with a new scalar at each call"""
    subject(*inputs(), scalar=1 / next(counter))


@way(needs="x2")
def new_operand() -> None:
    """with a new number in place of its last input at each call"""
    subject(*inputs()[:-1], 1 / next(counter))


@way()
def new_thread() -> None:
    """in a new thread at each call"""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(subject, *with_grad(inputs())).result()


@way(device="cuda")
def new_stream() -> None:
    """on a new stream at each call"""
    with torch.cuda.stream(torch.cuda.Stream()):
        subject(*inputs())
