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


def resets_of(test: pytest.Function) -> list[Callable[[], object]]:
    """Empty the fixtures that keep a history. The body's patches are its own, not its fixtures'."""
    fixtures: dict[str, Any] = test.funcargs
    if "monkeypatch" in fixtures:
        fixtures["monkeypatch"] = pytest.MonkeyPatch()
    if type(fixtures.get("mocker")).__name__ == "MockerFixture":
        fixtures["mocker"] = type(fixtures["mocker"])(test.config)
    methods = {"caplog": "clear", "recwarn": "clear", "monkeypatch": "undo", "mocker": "stopall"}
    resets = [getattr(fixtures.get(name), method, None) for name, method in methods.items()]
    if isinstance(fixtures.get("request"), pytest.FixtureRequest):
        finalizers = ExitStack()
        vars(fixtures["request"])["addfinalizer"] = finalizers.callback
        resets.insert(0, finalizers.close)
    return [reset for reset in resets if reset is not None]


def added_to(items: list[Any]) -> Callable[[], Iterator[Any]]:
    """The function takes out what the list gains from now on, latest first."""
    length = len(items)
    return lambda: (items.pop() for _ in range(len(items) - length))


def saved_random_state() -> Callable[[], object]:
    """The function puts Python's, NumPy's and torch's generators back as they are now."""
    names = {
        "random": ("getstate", "setstate"),
        "numpy.random": ("get_state", "set_state"),
        "torch.random": ("get_rng_state", "set_rng_state"),
    }
    saved = [
        (getattr(module, setter), getattr(module, getter)())
        for name, (getter, setter) in names.items()
        if (module := sys.modules.get(name))
    ]
    return lambda: [restore(state) for restore, state in saved]


class Repeats:
    def __init__(self, test: pytest.Function, repeat: int | None) -> None:
        self.test = test
        self.repeat = repeat
        self.passed = 0
        self.resets = resets_of(test)
        self.needs_first_numbers = False

    @contextmanager
    def one_run(self) -> Iterator[None]:
        """A test that was seeded once may pass only with the random numbers of its first run."""
        try:
            yield
        except (Exception, pytest.fail.Exception):
            if self.passed == 0 or self.needs_first_numbers:
                raise
            self.needs_first_numbers = True

    def turns(self) -> Iterator[None]:
        """Each is a step, unless the body marks its own. Then by default there is one."""
        steps_before = _probe.steps_marked()
        restore_random_state = saved_random_state()
        yield
        properties = added_to(self.test.user_properties)
        captures = [
            each for each in self.test.funcargs.values() if isinstance(each, pytest.CaptureFixture)
        ]
        marks_steps = _probe.steps_marked() > steps_before
        for done in range(self.repeat or (1 if marks_steps else USUAL_REPEATS)):
            if done > 0:
                # The last run's output is left, since a fixture may check it.
                for capture in captures:
                    capture.readouterr()
                if not self.needs_first_numbers:
                    yield
                if self.needs_first_numbers:  # also if that run has just failed
                    restore_random_state()
                    yield
            self.passed += 1
            for reset in self.resets:
                reset()
            list(properties())
            with warnings.catch_warnings():  # makes Python forget which warnings it has given
                gc.collect()
            if done == 0:
                gc.freeze()  # a collection then takes microseconds, and not a tenth of a second
            if not marks_steps:
                _probe.step()

    def repeat_method(self, instance: Any) -> None:
        """Its runtest would call setUp each time, and so hide a leak into what that makes."""
        body = self.test.obj  # The last run's clean-ups are left for after tearDown.

        def repeated() -> None:
            clean_ups = added_to(instance._cleanups)
            for _ in self.turns():
                for function, args, kwargs in clean_ups():
                    function(*args, **kwargs)
                with self.one_run():
                    body()

        async def awaited() -> None:
            clean_ups = added_to(instance._cleanups)
            for _ in self.turns():
                for function, args, kwargs in clean_ups():
                    if inspect.isawaitable(result := function(*args, **kwargs)):
                        await result
                with self.one_run():
                    await body()

        is_async = inspect.iscoroutinefunction(body)
        self.test.obj = functools.wraps(body)(awaited if is_async else repeated)
        setattr(instance, self.test.name, self.test.obj)

    def repeat_function(self) -> None:
        body = self.test.runtest

        def repeated() -> None:
            for _ in self.turns():
                with self.one_run():
                    body()

        vars(self.test).update(runtest=repeated)

    @contextmanager
    def in_place_of_body(self) -> Iterator[None]:
        """Within it, running the test runs its body many times."""
        test = self.test
        instance = test.instance  # pytest 7 takes it from test.obj
        if isinstance(instance, unittest.TestCase):
            self.repeat_method(instance)
        else:
            self.repeat_function()
        vars(test.module)["__fixtures__"] = test.funcargs  # a short name for the census to find
        with printing_instead_of_keeping(test.funcargs), ExitStack() as stack:
            for reset in self.resets:
                stack.callback(reset)
            yield
