"""Runs a marked test under `watch`, from the user's pytest. `_test_runner` is the other side."""

from __future__ import annotations

import ctypes
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest

from ._command import PROGRAM
from ._fork_server import PR_SET_PDEATHSIG
from ._marker import MARKER, Settings
from ._request import leave_request, name_in_file

GROWTH_FOUND, BAD_INPUT = 1, 2  # exit statuses of `watch`


def run_to_the_end(command: list[str], folder: Path) -> tuple[int, str]:
    """`watch` passes SIGTERM on. After SIGKILL it would leave the test running."""
    prctl = ctypes.CDLL(None).prctl
    with subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM),
    ) as watch:
        try:
            output, _ = watch.communicate()
        except BaseException:  # such as a timeout
            watch.terminate()
            watch.communicate()
            raise
    return watch.returncode, output.strip()


def watch(test: pytest.Function, settings: Settings, scratch: Path) -> tuple[int, str]:
    """Returns the exit status and the report."""
    file, name = str(test.path), name_in_file(test)
    leave_request(test.config, scratch, files=[file], file=file, name=name, repeat=settings.repeat)
    options = [f"--{name}={value}" for name, value in settings.options.items()]
    command = [str(PROGRAM), "watch", "--explain", "--quiet", f"--out={scratch}/record", *options]
    runner = [sys.executable, "-m", "memslope._test_runner", str(scratch)]
    return run_to_the_end([*command, "--", *runner], test.config.invocation_params.dir)


def end_as_the_test_did(test: pytest.Function, outcome: dict[str, Any]) -> None:
    """Returns if it passed."""
    sys.stdout.write(outcome["stdout"])
    sys.stderr.write(outcome["stderr"])
    test.user_properties += map(tuple, outcome["properties"])
    if outcome["kind"] == "failed":
        pytest.fail(outcome["why"], pytrace=False)
    if outcome["kind"] == "skipped":
        pytest.skip(outcome["why"])
    if outcome["kind"] == "xfailed":
        pytest.xfail(outcome["why"])


def axis_in(record: Path) -> str:
    return str(json.loads((record / "results.json").read_bytes())["cells"][0]["axis"])


def run_watched(test: pytest.Function, settings: Settings) -> None:
    with tempfile.TemporaryDirectory(prefix="memslope-") as folder:
        scratch = Path(folder)
        status, report = watch(test, settings, scratch)
        if status == BAD_INPUT:
            pytest.fail(f"pytest.mark.{MARKER}: {report}", pytrace=False)
        has_finished = (scratch / "outcome.json").exists()
        if has_finished:
            end_as_the_test_did(test, json.loads((scratch / "outcome.json").read_text()))
        elif (log := scratch / "pytest.log").exists():
            test.add_report_section("call", "pytest", log.read_text(errors="replace"))

        if not has_finished:
            problem = "The test did not finish."
        elif status == GROWTH_FOUND:
            problem = "Memory passed its bound."
        elif status != 0:
            problem = "Memory could not be judged."
        elif axis_in(scratch / "record") != "step":
            problem = "Memory could not be judged by step, as its bound needs."
        else:
            return
    pytest.fail(f"{problem} {report}", pytrace=False)
