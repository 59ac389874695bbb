"""Usage: python -m memslope._test_runner FOLDER. Runs one test of pytest's, under `watch`.

`_watched_test` leaves request.json in the folder, and reads outcome.json and pytest.log.
"""

import gc
import json
import logging
import os
import sys
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pytest

from . import _probe
from ._watched_test import name_in_file

USUAL_REPEATS = 100


@dataclass
class Outcome:
    kind: str = "passed"
    why: str = ""
    stdout: str = ""
    stderr: str = ""
    properties: list[tuple[str, object]] = field(default_factory=list)


def print_warning(
    message: Warning | str, category: type[Warning], file: str, line: int, *_: Any
) -> None:
    sys.stderr.write(warnings.formatwarning(message, category, file, line))


@contextmanager
def pytest_keeping_nothing(test: pytest.Function) -> Iterator[Callable[[], None]]:
    """pytest keeps each log record and warning of a test, which would look like its leak.

    They are printed instead, unless the test asks for them. Then what this yields forgets them.
    """
    asked: list[Any] = [
        test.funcargs[name] for name in ("caplog", "recwarn") if name in test.funcargs
    ]
    caplog: Any = test.funcargs.get("caplog")
    root, printer = logging.getLogger(), logging.StreamHandler()
    for handler in list(root.handlers):
        if type(handler).__name__ == "LogCaptureHandler" and not (
            caplog and handler is caplog.handler
        ):
            root.removeHandler(handler)
    root.addHandler(printer)

    def forget() -> None:
        for fixture in asked:
            fixture.clear()
        with warnings.catch_warnings():  # and Python forgets which warnings it has given
            pass

    with warnings.catch_warnings():
        if "recwarn" not in test.funcargs:
            warnings.showwarning = print_warning  # type: ignore[assignment]
        try:
            yield forget
        finally:
            root.removeHandler(printer)


def run_in_steps(test: pytest.Function, body: Callable[[], None], repeat: int | None) -> None:
    """Each run of the body is a step, unless it marks its own. Then by default it runs once."""
    with pytest_keeping_nothing(test) as forget:
        steps_before = _probe.steps_marked()
        body()
        marks_steps = _probe.steps_marked() > steps_before
        gc.collect()
        gc.freeze()  # a collection then takes microseconds, and not a tenth of a second
        for _ in range((repeat or (1 if marks_steps else USUAL_REPEATS)) - 1):
            forget()
            gc.collect()
            if not marks_steps:
                _probe.step()
            body()
        if not marks_steps:
            forget()
            gc.collect()
            _probe.step()


class Runner:
    __name__ = "memslope_runner"  # by which the plugin knows to leave the test as it is

    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.outcome: Outcome | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.args[:] = [self.request["file"]]
        config.option.pyargs = config.option.usepdb = config.option.trace = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        chosen = [item for item in items if name_in_file(item) == self.request["name"]][:1]
        yield
        items[:] = (
            chosen  # whatever a plugin that splits tests among jobs has made of this one file
        )
        if not chosen:
            why = "memslope: a new process does not find this test. Its id must be the same in each"
            self.outcome = Outcome("failed", why)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Function) -> None:
        body = item.runtest
        item.runtest = lambda: run_in_steps(item, body, self.request["repeat"])  # type: ignore[method-assign]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        outcome = self.outcome = self.outcome or Outcome()
        outcome.stdout, outcome.stderr = report.capstdout, report.capstderr
        outcome.properties = report.user_properties
        # Whether a test that is expected to fail has passed depends on its memory too.
        if (
            report.passed
            or outcome.kind == "failed"
            or report.longreprtext.startswith("[XPASS(strict)]")
        ):
            return
        if report.failed:
            outcome.kind, outcome.why = "failed", report.longreprtext
        elif hasattr(report, "wasxfail"):
            outcome.kind, outcome.why = "xfailed", report.wasxfail.removeprefix("reason: ")
        elif isinstance(report.longrepr, tuple):
            outcome.kind, outcome.why = "skipped", report.longrepr[2].removeprefix("Skipped: ")


def main(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_text())
    with open(folder / "pytest.log", "w") as log:  # what is left on standard output is the report
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    sys.path[:] = request["sys_path"]
    runner = Runner(request)
    status = pytest.main(request["arguments"], plugins=[runner])
    if runner.outcome is None or status in (
        pytest.ExitCode.INTERRUPTED,
        pytest.ExitCode.INTERNAL_ERROR,
    ):
        sys.exit(status)
    (folder / "outcome.json").write_text(json.dumps(asdict(runner.outcome), default=str))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
