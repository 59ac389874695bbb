"""What stands for a marked test in the user's pytest. `_test_runner` is the other side."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest

from ._command import PROGRAM

MARKER = "memslope"
GROWTH_FOUND, BAD_INPUT = 1, 2  # exit statuses of `watch`


def name_in_file(item: pytest.Item) -> list[str]:
    """Unlike its node id, this does not depend on pytest's arguments or on xdist."""
    return [node.name for node in item.listchain() if isinstance(node, pytest.Class | pytest.Item)]


def settings_of(
    max_slope: str | int = "1KiB",
    *,
    repeat: int | None = None,
    max_peak: str | int | None = None,
    max_memory: str | int | None = None,
    allocator: str | None = None,
) -> tuple[list[str], int | None]:
    """Takes the marker's arguments. Returns the options of `watch`, and the repeats."""
    if repeat is not None and not (isinstance(repeat, int) and repeat > 0):
        raise TypeError(f"repeat={repeat!r} is not a positive whole number")
    options = {
        "max-slope": max_slope,
        "max-peak": max_peak,
        "max-memory": max_memory,
        "allocator": allocator,
    }
    return [f"--{name}={value}" for name, value in options.items() if value is not None], repeat


def run_to_the_end(command: list[str | Path], folder: Path) -> tuple[int, str]:
    with subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as watch:
        try:
            output, _ = watch.communicate()
        except BaseException:  # such as a timeout. SIGKILL would leave the test running
            watch.terminate()
            watch.communicate()
            raise
    return watch.returncode, output.strip()


class WatchedTest(pytest.Item):
    """It has the test's id and marks, but no fixtures: those are set up where the test runs."""

    test: pytest.Function

    @classmethod
    def in_place_of(cls, test: pytest.Function) -> WatchedTest:
        assert test.parent is not None
        watched = cls.from_parent(test.parent, name=test.name, nodeid=test.nodeid)
        watched.test = test
        watched.own_markers = test.own_markers
        watched.keywords = test.keywords
        watched.user_properties = test.user_properties
        return watched

    @property
    def obj(self) -> object:
        """A condition of `skipif` that is a string sees this one's globals."""
        return self.test.obj

    def reportinfo(self) -> tuple[Any, int | None, str]:
        return self.test.reportinfo()

    def runtest(self) -> None:
        options, repeat = self._settings()
        with tempfile.TemporaryDirectory(prefix="memslope-") as scratch:
            status, report = self._watch(options, repeat, Path(scratch))
            if status == BAD_INPUT:
                pytest.fail(f"pytest.mark.{MARKER}: {report}", pytrace=False)
            self._end_as_the_test_did(Path(scratch), status, report)
        if status == GROWTH_FOUND:
            pytest.fail(f"Memory passed its bound. {report}", pytrace=False)
        if status != 0:
            pytest.fail(f"Memory could not be judged. {report}", pytrace=False)

    def _settings(self) -> tuple[list[str], int | None]:
        marker = self.get_closest_marker(MARKER)
        try:
            return settings_of(*marker.args, **marker.kwargs) if marker else settings_of()
        except TypeError as error:
            problem = str(error).removeprefix(f"{settings_of.__name__}() ")
        pytest.fail(f"pytest.mark.{MARKER}: {problem}", pytrace=False)

    def _watch(self, options: list[str], repeat: int | None, scratch: Path) -> tuple[int, str]:
        request = {
            "sys_path": [str(entry) for entry in sys.path],
            "arguments": self._arguments(scratch),
            "file": str(self.path),
            "name": name_in_file(self.test),
            "repeat": repeat,
        }
        (scratch / "request.json").write_text(json.dumps(request))
        runner = [sys.executable, "-m", "memslope._test_runner", str(scratch)]
        return run_to_the_end(
            [PROGRAM, "watch", "--explain", "--quiet", *options, "--", *runner],
            self.config.invocation_params.dir,
        )

    def _arguments(self, scratch: Path) -> list[str]:
        """This pytest's own, with what would start workers or overwrite its files turned aside."""
        by_plugin = {
            "cacheprovider": [f"--override-ini=cache_dir={scratch}/cache", "--lfnf=all"],
            "junitxml": [f"--junitxml={scratch}/junit.xml"],
            "logging": ["--log-file=/dev/null"],
            "pytest_cov": ["--no-cov"],
            "xdist": ["--numprocesses=0", "--dist=no"],
        }
        added = ["--capture=fd", f"--basetemp={scratch}/temp"]
        for plugin, options in by_plugin.items():
            added += options if self.config.pluginmanager.has_plugin(plugin) else []
        own = list(self.config.invocation_params.args)
        end = own.index("--") if "--" in own else len(own)
        return own[:end] + added + own[end:]

    def _end_as_the_test_did(self, scratch: Path, status: int, report: str) -> None:
        """Returns if it passed, or was ended for its growth."""
        file = scratch / "outcome.json"
        if not file.exists():
            log = scratch / "pytest.log"
            self.add_report_section(
                "call", "pytest", log.read_text(errors="replace") if log.exists() else ""
            )
            if status != GROWTH_FOUND:
                pytest.fail(f"The test did not finish. {report}", pytrace=False)
            return
        outcome = json.loads(file.read_text())
        sys.stdout.write(outcome["stdout"])
        sys.stderr.write(outcome["stderr"])
        self.user_properties += map(tuple, outcome["properties"])
        if outcome["kind"] == "failed":
            pytest.fail(outcome["why"], pytrace=False)
        if outcome["kind"] == "skipped":
            pytest.skip(outcome["why"])
        if outcome["kind"] == "xfailed":
            pytest.xfail(outcome["why"])
