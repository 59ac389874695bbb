"""Watches a block of code, and tells memslope where a program's steps and phases are.

When memslope is not watching, steps and phases do nothing.

PYTEST_DONT_REWRITE, or pytest warns wherever this was imported before it.
"""

from collections.abc import Iterable, Iterator
from contextlib import ContextDecorator
from os import PathLike
from typing import TYPE_CHECKING, Generic, TypeVar

from . import _probe

if TYPE_CHECKING:
    from ._run import Run

__all__ = ["Phase", "Steps", "phase", "report_device", "step", "steps", "watch"]

Item = TypeVar("Item")


def watch(
    explain: bool = False,
    *,
    out: str | PathLike[str] | None = None,
    max_slope: str | int | None = None,
    max_peak: str | int | None = None,
) -> "Run":
    """For `with memslope.watch(explain=True) as run:`. After the block, `run` has the report.

    `explain` also finds the variable that holds the memory. `out` is a folder that keeps the
    reports. The bounds, in bytes or as in "1MiB", decide `run.passed`.
    """
    from ._run import Run  # here, so that importing memslope stays cheap

    return Run(explain, out, max_slope, max_peak)


def step() -> None:
    """Marks the end of a step, so that growth is given per step."""
    _probe.step()


class Steps(Generic[Item]):
    """What `steps` returns. Like a DataLoader it has a length, and can be looped over again."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = items

    def __iter__(self) -> Iterator[Item]:
        for item in self._items:
            yield item
            del item  # or it would outlive a `del` in the loop
            _probe.step()

    def __len__(self) -> int:
        return len(self._items)  # type: ignore[arg-type]

    def __bool__(self) -> bool:
        return bool(self._items)


def steps(items: Iterable[Item]) -> Steps[Item]:
    """For `for batch in memslope.steps(loader)`: marks a step after each pass of the loop."""
    return Steps(items)


class Phase(ContextDecorator):
    """What `phase` returns."""

    def __init__(self, name: str) -> None:
        self._name = name.encode(errors="backslashreplace")

    def __enter__(self) -> None:
        _probe.enter_phase(self._name)

    def __exit__(self, *_: object) -> None:
        _probe.leave_phase(self._name)


def phase(name: str) -> Phase:
    """Names a part of the program, as a `with` block or a decorator.

    The report says how much memory each such part added.
    """
    if not isinstance(name, str):
        raise TypeError(f'a phase needs a name, as in memslope.phase("validation"), not {name!r}')
    return Phase(name)


def report_device(allocated: int, reserved: int) -> None:
    """Gives a device's bytes, in place of those that `watch` counts. Call it before `step`."""
    _probe.device(allocated, reserved)
