"""The samples of `module_db`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch.testing._internal.common_modules import module_db

from . import IsWanted, Subject
from .samples import Writer, subjects_from


def write(name: str, sample: Any, writer: Writer) -> str:
    made, called = sample.constructor_input, sample.forward_input
    set_up = f"module = torch.{name}({writer.arguments(made.args, made.kwargs, fixed=True)})"
    set_up += "" if writer.device == "cpu" else f".to({writer.device!r})"
    return writer.source(f"module({writer.arguments(called.args, called.kwargs)})", set_up)


def subjects(device: str, is_wanted: IsWanted) -> Iterator[Subject]:
    for module in module_db:
        if is_wanted(module.name):
            samples = partial(module.module_inputs_func, module, "cpu", torch.float32, False, True)
            yield from subjects_from(
                module.name, "module", device, samples, partial(write, module.name)
            )
