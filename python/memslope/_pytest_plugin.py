"""The pytest plugin. A marked test is screened in a fork. If memory rises, `watch` judges it."""

from __future__ import annotations  # it loads with every pytest, also one that lacks these names

from pathlib import Path

import pytest

from ._marker import MARKER, is_marked, settings_of
from ._request import RUNNER
from ._screened_test import Screens
from ._watched_test import end_as_the_test_did, run_watched


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("memslope").addoption(
        "--memslope", action="store_true", help="Treat every test as marked with memslope"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{MARKER}(max_slope='1KiB', *, repeat, max_peak, max_memory, allocator): "
        "fail the test if its memory grows by more than max_slope a step",
    )
    if not config.pluginmanager.has_plugin(RUNNER):
        config.pluginmanager.register(MarkedTests())


class MarkedTests:
    def __init__(self) -> None:
        self._screens = Screens()
        self._files: list[Path] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if is_marked(item) and isinstance(item, pytest.Function):
            # Its fixtures are set up where it runs. It stays the same item, for other plugins.
            vars(item).update(
                setup=lambda: None, runtest=lambda: self._run(item), teardown=lambda: None
            )

    def pytest_unconfigure(self) -> None:
        self._screens.close()

    def _run(self, test: pytest.Function) -> None:
        settings = settings_of(test)
        self._files = self._files or list(
            dict.fromkeys(item.path for item in test.session.items if is_marked(item))
        )
        # The other options are about a whole process.
        if list(settings.options) == ["max-slope"]:
            max_slope = settings.options["max-slope"]
            if outcome := self._screens.outcome_of(test, self._files, max_slope, settings.repeat):
                return end_as_the_test_did(test, outcome)
        run_watched(test, settings)
