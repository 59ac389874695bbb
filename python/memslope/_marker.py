"""The marker, and what its arguments mean."""

from __future__ import annotations

from typing import NamedTuple

import pytest

MARKER = "memslope"


class Settings(NamedTuple):
    options: dict[str, str]  # of `watch`
    repeat: int | None


def marker_arguments(
    max_slope: str | int = "1KiB",
    *,
    repeat: int | None = None,
    max_peak: str | int | None = None,
    max_memory: str | int | None = None,
    allocator: str | None = None,
) -> Settings:
    if repeat is not None and not (isinstance(repeat, int) and repeat > 0):
        raise TypeError(f"repeat={repeat!r} is not a positive whole number")
    options = {
        "max-slope": max_slope,
        "max-peak": max_peak,
        "max-memory": max_memory,
        "allocator": allocator,
    }
    given = {name: str(value) for name, value in options.items() if value is not None}
    return Settings(given, repeat)


def is_marked(item: pytest.Item) -> bool:
    return bool(item.get_closest_marker(MARKER) or item.config.getoption("--memslope"))


def settings_of(test: pytest.Function) -> Settings:
    marker = test.get_closest_marker(MARKER)
    try:
        return marker_arguments(*marker.args, **marker.kwargs) if marker else marker_arguments()
    except TypeError as error:
        problem = str(error).removeprefix(f"{marker_arguments.__name__}() ")
    pytest.fail(f"pytest.mark.{MARKER}: {problem}", pytrace=False)
