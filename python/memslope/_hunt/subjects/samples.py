"""Writes PyTorch's samples as source, so that a finding needs nothing but torch."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

import torch

from . import Subject

Sample = TypeVar("Sample")
MOST_LITERAL_VALUES = 32
MOST_SAMPLES_READ = 24
MOST_SAMPLES_KEPT = 4


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


class Writer:
    """The tensors of a call become the subject's parameters, and so does its first float."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.inputs: list[torch.Tensor] = []
        self.scalar = ""

    def arguments(self, args: Iterable[Any], kwargs: dict[str, Any], fixed: bool = False) -> str:
        words = [self.value(value, fixed) for value in args]
        for name, value in kwargs.items():
            words.append(f"{name}={self.value(self.device if name == 'device' else value, fixed)}")
        return ", ".join(words)

    def value(self, value: Any, fixed: bool) -> str:
        match value:
            case torch.Tensor() if fixed:
                return self.tensor(value)
            case torch.Tensor():
                self.inputs.append(value)
                return f"x{len(self.inputs)}"
            case float() if not math.isfinite(value):
                return f"float('{value}')"
            case float() if not fixed and not self.scalar:
                self.scalar = f"scalar={float(value)}"
                return "scalar"
            case list():
                return f"[{self.arguments(value, {}, fixed)}]"
            case tuple():
                return f"({self.arguments(value, {}, fixed)}{',' * (len(value) == 1)})"
            case None | int() | float() | complex() | str() | slice() | range():
                return repr(value)
            case torch.dtype() | torch.layout() | torch.memory_format():
                return str(value)
        raise TypeError(f"a {type(value).__name__} cannot be written as source")

    def tensor(self, tensor: torch.Tensor) -> str:
        if tensor.layout != torch.strided:
            return f"{self.tensor(tensor.to_dense())}.to_sparse(layout={tensor.layout})"
        options = "" if tensor.dtype == torch.float32 else f", dtype={tensor.dtype}"
        options += "" if self.device == "cpu" else f", device={self.device!r}"
        is_whole = not tensor.is_floating_point() and not tensor.is_complex()
        if 0 < tensor.numel() <= MOST_LITERAL_VALUES:
            values = (
                tensor if is_whole else tensor.real.detach().double().nan_to_num().apply_(rounded)
            )
            return f"torch.tensor({values.tolist()}{options})"
        if not is_whole:
            return f"torch.rand({tuple(tensor.shape)}{options})"
        low, high = (int(tensor.min()), int(tensor.max())) if tensor.numel() else (0, 0)
        return f"torch.randint({low}, {high + 1}, {tuple(tensor.shape)}{options})"

    def source(self, expression: str, set_up: str = "") -> str:
        parameters = [f"x{number + 1}" for number in range(len(self.inputs))]
        parameters += [self.scalar] if self.scalar else []
        return (
            f"{set_up}\n\n\ndef inputs():\n    return [{', '.join(map(self.tensor, self.inputs))}]"
            f"\n\n\ndef subject({', '.join(parameters)}):\n    return {expression}"
        ).strip()

    def rank(self) -> tuple[int, ...]:
        """Most ways need matrices with values, and of one shape. The lowest rank is the best."""
        sizes = [tensor.numel() for tensor in self.inputs]
        is_matrix = bool(sizes) and self.inputs[0].dim() == 2 and sizes[0] > 1
        shapes = len({tensor.shape for tensor in self.inputs})
        return min(sizes, default=0) == 0, not is_matrix, -min(len(sizes), 3), shapes, sum(sizes)


def subjects_from(
    name: str,
    kind: str,
    device: str,
    samples: Callable[[], Iterable[Sample]],
    write: Callable[[Sample, Writer], str],
) -> Iterator[Subject]:
    """The best sample stands for its subject in every way. A few others are called in a few."""
    ranks, error = {}, "it has no samples"
    torch.manual_seed(0)
    try:
        for sample in islice(samples(), MOST_SAMPLES_READ):
            try:
                source = write(sample, writer := Writer(device))
                ranks[source] = writer.rank()
            except TypeError as unwritable:
                error = str(unwritable)
    except Exception as failure:
        error = repr(failure)
    if not ranks and kind != "error":
        yield Subject(name, kind, error=error)
    sources = sorted(ranks, key=ranks.__getitem__)
    if kind != "error":
        sources = sources[:: math.ceil(len(sources) / MOST_SAMPLES_KEPT) or 1]
    for number, source in enumerate(sources):
        if kind == "error":
            yield Subject(f"{name}:error{number + 1}", kind, source)
        elif number == 0:
            yield Subject(name, kind, source)
        else:
            yield Subject(f"{name}:{number + 1}", "sample", source)
