"""Tells `memslope watch` where a program's steps and phases are.

When memslope is not watching, all of this does nothing.

PYTEST_DONT_REWRITE, or pytest warns wherever this was imported before it.
"""

from collections.abc import Iterable, Iterator
from contextlib import ContextDecorator
from typing import Generic, TypeVar

from . import _probe

__all__ = ["Phase", "Steps", "phase", "report_device", "step", "steps"]

Item = TypeVar("Item")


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
