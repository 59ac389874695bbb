"""The findings of `memslope.watch`, as data."""

from dataclasses import dataclass
from typing import Literal

__all__ = ["Finding", "Holder", "Line", "Peak", "Tensors", "Trend"]

Trend = Literal["growing", "levels_off", "flat", "inconclusive"]


@dataclass(frozen=True)
class Line:
    """A line that allocates."""

    file: str
    line: int | None
    function: str
    source: str
    cell: str | None  # of a notebook, such as "In[3]"
    share: float  # of the growth or the peak, from 0 to 1
    amount: float | None  # its bytes at a peak


@dataclass(frozen=True)
class Tensors:
    """The tensors of one kind in a holder."""

    count: int
    shape: tuple[int, ...]
    dtype: str
    device: str


@dataclass(frozen=True)
class Holder:
    """A variable that keeps memory."""

    path: str  # such as "__main__.trainer.outputs"
    type: str
    process: str | None
    share: float  # of the growth or the peak, from 0 to 1
    amount: float  # in bytes, unless the finding is of a count
    items: int
    tensors: tuple[Tensors, ...]


@dataclass(frozen=True)
class Finding:
    """One kind of memory that grows. Its lines and holders have the largest first."""

    layer: str
    slope: float
    unit: str  # of the slope: "bytes/step", "bytes/second", "count/step" or "count/second"
    negligible: bool
    cause: str
    process: str | None
    lines: tuple[Line, ...]
    holders: tuple[Holder, ...]


@dataclass(frozen=True)
class Peak:
    """What filled the memory at its highest."""

    amount: float  # in bytes
    seconds: float  # into the block
    gpu: int | None  # None for the host
    lines: tuple[Line, ...]
    holders: tuple[Holder, ...]
