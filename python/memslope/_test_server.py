"""Usage: python -m memslope._test_server FOLDER. Collects once, and forks for each test."""

import ctypes
import sys
import sysconfig
from contextlib import suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import pytest

from ._fork_server import ForkServer, Message
from ._test_runner import Runner

OMP_PAUSE_HARD = 2
INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def is_installed(module: object) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__") or ""
    return str(file).startswith(INSTALLED) or "-packages/" in str(file)


class Server(Runner):
    def __init__(self, folder: Path) -> None:
        self.server = ForkServer()
        self.imports = folder / "imports"
        self.imports.touch()
        super().__init__(folder)

    def pytest_runtestloop(self) -> bool:
        self.server.serve(self.run_test, self.prepare_for_fork)
        return True

    def prepare_for_fork(self) -> None:
        """Takes over the last test's imports, such as the compiler that an optimizer loads."""
        for name in self.imports.read_text().split():
            with suppress(Exception, pytest.skip.Exception):
                import_module(name)
        self.imports.write_text("")
        with suppress(AttributeError):  # A child would wait for ever for OpenMP's threads.
            ctypes.CDLL(None).omp_pause_resource_all(OMP_PAUSE_HARD)

    def run_test(self, task: Message) -> Message:
        if (item := self.find(task)) is None:
            return {}
        modules = set(sys.modules)
        self.request["repeat"] = task["repeat"]
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
        except KeyboardInterrupt:
            item.config.hook.pytest_runtest_teardown(item=item, nextitem=None)
            raise
        new = [name for name in list(sys.modules) if name not in modules]
        self.imports.write_text(" ".join(name for name in new if is_installed(sys.modules[name])))
        return asdict(self.outcome) if self.outcome else {}


if __name__ == "__main__":
    sys.exit(Server(Path(sys.argv[1])).run_pytest())
