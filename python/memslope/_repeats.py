"""Repeats a test's body, so that what grows is the test's doing and not pytest's."""

import functools
import gc
import inspect
import logging
import sys
import unittest
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pytest

from . import _probe

USUAL_REPEATS = 100


def print_warning(
    message: Warning | str, category: type[Warning], file: str, line: int, *_: Any
) -> None:
    sys.stderr.write(warnings.formatwarning(message, category, file, line))


@contextmanager
def printing_instead_of_keeping(fixtures: dict[str, Any]) -> Iterator[None]:
    """pytest keeps each log record and warning of a test. Only its own fixtures still do."""
    root, printer = logging.getLogger(), logging.StreamHandler()
    asked_for = fixtures["caplog"].handler if "caplog" in fixtures else None
    for handler in list(root.handlers):
        if type(handler).__name__ == "LogCaptureHandler" and handler is not asked_for:
            root.removeHandler(handler)
    with warnings.catch_warnings(), ExitStack() as stack:
        root.addHandler(printer)
        stack.callback(root.removeHandler, printer)
        if "recwarn" not in fixtures:
            warnings.showwarning = print_warning  # type: ignore[assignment]
        yield


def resets_of(test: pytest.Function) -> list[Callable[[], None]]:
    """Empty the fixtures that keep a history. The body's patches are its own, not its fixtures'."""
    fixtures: dict[str, Any] = test.funcargs
    if "monkeypatch" in fixtures:
        fixtures["monkeypatch"] = pytest.MonkeyPatch()
    if type(fixtures.get("mocker")).__name__ == "MockerFixture":
        fixtures["mocker"] = type(fixtures["mocker"])(test.config)
    methods = {"caplog": "clear", "recwarn": "clear", "monkeypatch": "undo", "mocker": "stopall"}
    resets = [getattr(fixtures.get(name), method, None) for name, method in methods.items()]
    return [reset for reset in resets if reset is not None]


def turns(repeat: int | None, resets: list[Callable[[], None]]) -> Iterator[None]:
    """Each is a step, unless the body marks its own. Then by default there is one."""
    steps_before = _probe.steps_marked()
    yield
    marks_steps = _probe.steps_marked() > steps_before
    for done in range(repeat or (1 if marks_steps else USUAL_REPEATS)):
        if done > 0:
            yield
        for reset in resets:
            reset()
        with warnings.catch_warnings():  # makes Python forget which warnings it has given
            gc.collect()
        if done == 0:
            gc.freeze()  # a collection then takes microseconds, and not a tenth of a second
        if not marks_steps:
            _probe.step()


@contextmanager
def repeating(test: pytest.Function, repeat: int | None) -> Iterator[None]:
    """Within it, running the test runs its body many times."""
    resets = resets_of(test)
    # A TestCase's runtest would call setUp each time, and so hide a leak into what that makes.
    instance = test.instance  # pytest 7 takes it from test.obj
    is_method = isinstance(instance, unittest.TestCase)
    body: Callable[[], Any] = test.obj if is_method else test.runtest

    def repeated() -> None:
        for _ in turns(repeat, resets):
            body()

    async def awaited() -> None:
        for _ in turns(repeat, resets):
            await body()

    if is_method:
        test.obj = functools.wraps(body)(awaited if inspect.iscoroutinefunction(body) else repeated)
        setattr(instance, test.name, test.obj)
    else:
        vars(test).update(runtest=repeated)
    vars(test.module)["__fixtures__"] = test.funcargs  # a short name for the census to find
    with printing_instead_of_keeping(test.funcargs), ExitStack() as stack:
        for reset in resets:
            stack.callback(reset)
        yield
