"""What the ways share."""

import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

# The subject's source defines these two.
inputs: Callable[[], list[torch.Tensor]]
subject: Callable[..., Any]
# Its keywords are the fields of `Way`.
way: Callable[..., Callable[[Callable[[], None]], object]]

counter = itertools.count(2)


def with_grad(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    return [x.requires_grad_(x.is_floating_point()) for x in tensors]


def tensors_in(output: Any) -> list[torch.Tensor]:
    return [x for x in tree_leaves(output) if isinstance(x, torch.Tensor)]


def total(output: Any) -> Any:
    return sum(x.sum().real for x in tensors_in(output) if x.requires_grad)
