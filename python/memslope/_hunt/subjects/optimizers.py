"""The settings of `optim_db`, each taking a step."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch.testing._internal.common_optimizers import optim_db

from . import IsWanted, Subject
from .samples import Writer, subjects_from

SET_UP = """\
weight = torch.nn.Parameter({weight})
optimizer = torch.{name}({arguments})


def loss_of(batch):
    optimizer.zero_grad()
    loss = (weight * batch.detach()).square().sum()
    loss.backward(){to_sparse}
    return loss"""


def write(name: str, is_sparse: bool, sample: Any, writer: Writer) -> str:
    settings = writer.arguments([], sample.kwargs, fixed=True)
    set_up = SET_UP.format(
        weight=writer.tensor(torch.ones(8, 8)),
        name=name,
        arguments=f"[weight]{settings and ', '}{settings}",
        to_sparse="\n    weight.grad = weight.grad.to_sparse()" if is_sparse else "",
    )
    batch = writer.value(torch.ones(8, 8), fixed=False)
    return writer.source(f"optimizer.step(lambda: loss_of({batch}))", set_up)


def subjects(device: str, is_wanted: IsWanted) -> Iterator[Subject]:
    for optimizer in optim_db:
        if is_wanted(name := f"optim.{optimizer.name}"):
            samples = partial(optimizer.optim_inputs_func, device="cpu")
            writes = partial(write, name, optimizer.only_supports_sparse_grads)
            yield from subjects_from(name, "optimizer", device, samples, writes)
