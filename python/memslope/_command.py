"""The `memslope` command, which hands over to the compiled program in this package."""

import os
import signal
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

PROGRAM = Path(__file__).parent / "bin/memslope"


def variables_as_started() -> dict[str, str]:
    """Python may have set LC_CTYPE since, which the watched program must not inherit."""
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry[1:])


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    program, arguments, variables = PROGRAM, sys.argv[1:], variables_as_started()
    if arguments[:1] in (["run"], ["hunt"]) and find_spec("torch") is not None:
        variables.setdefault("PYTHON", sys.executable)
    if arguments[:1] == ["run"]:
        program, arguments = PROGRAM.with_name("memslope-torch"), arguments[1:]
        # Where pip puts CMake and Ninja, also in an environment that is not activated.
        variables["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    os.execve(program, [str(program), *arguments], variables)
