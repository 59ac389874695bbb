"""The samples and the wrong inputs of `op_db`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db

from . import IsWanted, Subject
from .samples import Writer, subjects_from


def write(name: str, sample: Any, writer: Writer) -> str:
    sample = getattr(sample, "sample_input", sample)  # that of a wrong input
    name = name.removeprefix("torch.").removeprefix("ops.aten.")
    first = writer.value(sample.input, fixed=False)
    rest = writer.arguments(sample.args, sample.kwargs)
    for owner, prefix in ((torch, "torch"), (torch.Tensor, ""), (torch.ops.aten, "torch.ops.aten")):
        found: Any = owner
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is not None and not prefix:
            first = first if first.isidentifier() else f"({first})"
            return writer.source(f"{first}.{name}" + (f"({rest})" if callable(found) else ""))
        if callable(found):
            return writer.source(f"{prefix}.{name}({first}{rest and ', '}{rest})")
    raise TypeError("torch has no function of this name")


def subjects(device: str, is_wanted: IsWanted) -> Iterator[Subject]:
    for operator in op_db:
        name = ".".join(filter(None, [operator.name, operator.variant_test_name]))
        if not is_wanted(name):
            continue
        dtypes = sorted(operator.supported_dtypes(device), key=str)
        dtype = next(
            each for each in [torch.float32, torch.int64, *dtypes] if each in dtypes or not dtypes
        )
        writes = partial(write, operator.name)
        samples = partial(operator.sample_inputs, "cpu", dtype)
        yield from subjects_from(name, "operator", device, samples, writes)
        if operator.error_inputs_func is not None:
            errors = partial(operator.error_inputs, "cpu")
            yield from subjects_from(name, "error", device, errors, writes)
