"""Usage: python -m memslope._test_runner FOLDER. Runs one test of pytest's, under `watch`.

`_watched_test` leaves request.json in the folder, and reads outcome.json and pytest.log.
"""

import json
import os
import sys
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pytest

from ._repeats import repeating
from ._watched_test import RUNNER, name_in_file


@dataclass
class Outcome:
    kind: str = "passed"
    why: str = ""
    stdout: str = ""
    stderr: str = ""
    properties: list[tuple[str, object]] = field(default_factory=list)


class Runner:
    __name__ = RUNNER  # by which the plugin knows to leave the test as it is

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
        # Whatever a plugin that splits tests among jobs has made of this one file.
        items[:] = chosen
        if not chosen:
            why = "memslope: a new process does not find this test. Its id must be the same in each"
            self.outcome = Outcome("failed", why)

    @pytest.hookimpl(hookwrapper=True, trylast=True)  # inside pytest's own capture of logs
    def pytest_runtest_call(self, item: pytest.Function) -> Generator[None, None, None]:
        with repeating(item, self.request["repeat"]):
            yield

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
            crash = getattr(report.longrepr, "reprcrash", None)
            summary = f"In {report.when}: " if report.when != "call" else ""
            summary += crash.message.partition("\n")[0] if crash else ""
            outcome.kind, outcome.why = "failed", f"{summary}\n\n{report.longreprtext}".strip()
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
