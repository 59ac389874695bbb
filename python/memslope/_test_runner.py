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

from ._repeats import Repeats
from ._request import RUNNER, name_in_file


@dataclass
class Outcome:
    kind: str = "passed"
    why: str = ""
    stdout: str = ""
    stderr: str = ""
    properties: list[tuple[str, object]] = field(default_factory=list)


class Runner:
    __name__ = RUNNER  # by which the plugin knows to leave the test as it is

    def __init__(self, folder: Path) -> None:
        self.request = json.loads((folder / "request.json").read_text())
        self.items: dict[tuple[str, ...], pytest.Item] = {}
        self.repeats: Repeats | None = None
        self.outcome: Outcome | None = None

    def run_pytest(self) -> int:
        sys.path[:] = self.request["sys_path"]
        return pytest.main(self.request["arguments"], plugins=[self])

    def find(self, test: dict[str, Any]) -> pytest.Item | None:
        return self.items.get((test["file"], *test["name"]))

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.args[:] = self.request["files"]
        config.option.pyargs = config.option.usepdb = config.option.trace = False

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """Before a plugin that splits tests among jobs can leave it out."""
        self.items.setdefault((str(item.path), *name_in_file(item)), item)

    def pytest_runtestloop(self) -> bool:
        if item := self.find(self.request):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
        else:
            why = "memslope: a new process does not find this test. Its id must be the same in each"
            self.outcome = Outcome("failed", why)
        return True

    @pytest.hookimpl(hookwrapper=True, trylast=True)  # inside pytest's own capture of logs
    def pytest_runtest_call(self, item: pytest.Function) -> Generator[None, None, None]:
        self.repeats = Repeats(item, self.request["repeat"])
        with self.repeats.in_place_of_body():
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
            if report.when == "call" and self.repeats and self.repeats.passed > 0:
                summary = f"It cannot be repeated. In run {self.repeats.passed + 1}: "
            summary += crash.message.partition("\n")[0] if crash else ""
            outcome.kind, outcome.why = "failed", f"{summary}\n\n{report.longreprtext}".strip()
        elif hasattr(report, "wasxfail"):
            outcome.kind, outcome.why = "xfailed", report.wasxfail.removeprefix("reason: ")
        elif isinstance(report.longrepr, tuple):
            outcome.kind, outcome.why = "skipped", report.longrepr[2].removeprefix("Skipped: ")


def main(folder: Path) -> None:
    with open(folder / "pytest.log", "w") as log:  # what is left on standard output is the report
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    runner = Runner(folder)
    status = runner.run_pytest()
    if runner.outcome is None or status in (
        pytest.ExitCode.INTERRUPTED,
        pytest.ExitCode.INTERNAL_ERROR,
    ):
        sys.exit(status)
    (folder / "outcome.json").write_text(json.dumps(asdict(runner.outcome), default=str))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
