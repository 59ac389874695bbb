"""The pytest plugin. A marked test runs in a process of its own, which `memslope watch` judges."""

from __future__ import annotations  # it loads with every pytest, also one that lacks these names

import pytest

from ._watched_test import MARKER, RUNNER, run_watched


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


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    config = item.config
    is_marked = item.get_closest_marker(MARKER) or config.getoption("--memslope")
    if (
        is_marked
        and isinstance(item, pytest.Function)
        and not config.pluginmanager.has_plugin(RUNNER)
    ):
        # Its fixtures are set up where it runs. It stays the same item, for other plugins' sake.
        vars(item).update(
            setup=lambda: None, runtest=lambda: run_watched(item), teardown=lambda: None
        )
