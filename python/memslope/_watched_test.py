"""Runs a marked test under `watch`, from the user's pytest. `_test_runner` is the other side."""

from __future__ import annotations

import ctypes
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ._command import PROGRAM

MARKER = "memslope"
RUNNER = "memslope_runner"  # the plugin on the other side
GROWTH_FOUND, BAD_INPUT = 1, 2  # exit statuses of `watch`
PR_SET_PDEATHSIG = 1


def name_in_file(item: pytest.Item) -> list[str]:
    """Unlike its node id, this does not depend on pytest's arguments or on xdist."""
    return [node.name for node in item.listchain() if isinstance(node, pytest.Class | pytest.Item)]


def marker_arguments(
    max_slope: str | int = "1KiB",
    *,
    repeat: int | None = None,
    max_peak: str | int | None = None,
    max_memory: str | int | None = None,
    allocator: str | None = None,
) -> tuple[list[str], int | None]:
    """Returns the options of `watch`, and the repeats."""
    if repeat is not None and not (isinstance(repeat, int) and repeat > 0):
        raise TypeError(f"repeat={repeat!r} is not a positive whole number")
    options = {
        "max-slope": max_slope,
        "max-peak": max_peak,
        "max-memory": max_memory,
        "allocator": allocator,
    }
    return [f"--{name}={value}" for name, value in options.items() if value is not None], repeat


def settings_of(test: pytest.Function) -> tuple[list[str], int | None]:
    marker = test.get_closest_marker(MARKER)
    try:
        return marker_arguments(*marker.args, **marker.kwargs) if marker else marker_arguments()
    except TypeError as error:
        problem = str(error).removeprefix(f"{marker_arguments.__name__}() ")
    pytest.fail(f"pytest.mark.{MARKER}: {problem}", pytrace=False)


def pytest_arguments(config: pytest.Config, scratch: Path) -> list[str]:
    """This pytest's own, with what would start workers or overwrite its files turned aside."""
    by_plugin = {
        "cacheprovider": [f"--override-ini=cache_dir={scratch}/cache", "--lfnf=all"],
        "junitxml": [f"--junitxml={scratch}/junit.xml"],
        "logging": ["--log-file=/dev/null"],
        "pytest_cov": ["--no-cov"],
        "tmpdir": [f"--basetemp={scratch}/temp"],
        "xdist": ["--numprocesses=0", "--dist=no"],
    }
    added = ["--capture=fd"]
    for plugin, options in by_plugin.items():
        added += options if config.pluginmanager.has_plugin(plugin) else []
    own = list(config.invocation_params.args)
    end = own.index("--") if "--" in own else len(own)
    return own[:end] + added + own[end:]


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


def watch(test: pytest.Function, scratch: Path) -> tuple[int, str]:
    """Returns the exit status and the report."""
    options, repeat = settings_of(test)
    request = {
        "sys_path": [str(entry) for entry in sys.path],
        "arguments": pytest_arguments(test.config, scratch),
        "file": str(test.path),
        "name": name_in_file(test),
        "repeat": repeat,
    }
    (scratch / "request.json").write_text(json.dumps(request))
    command = [str(PROGRAM), "watch", "--explain", "--quiet", f"--out={scratch}/record", *options]
    runner = [sys.executable, "-m", "memslope._test_runner", str(scratch)]
    return run_to_the_end([*command, "--", *runner], test.config.invocation_params.dir)


def end_as_the_test_did(test: pytest.Function, outcome_file: Path) -> None:
    """Returns if it passed."""
    outcome = json.loads(outcome_file.read_text())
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


def run_watched(test: pytest.Function) -> None:
    with tempfile.TemporaryDirectory(prefix="memslope-") as folder:
        scratch = Path(folder)
        status, report = watch(test, scratch)
        if status == BAD_INPUT:
            pytest.fail(f"pytest.mark.{MARKER}: {report}", pytrace=False)
        has_finished = (scratch / "outcome.json").exists()
        if has_finished:
            end_as_the_test_did(test, scratch / "outcome.json")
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
