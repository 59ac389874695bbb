"""What the other ways to watch cost: `--step`, `--pid`, the `with` block and the pytest plugin."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from project import BUILD, MEMSLOPE, ROOT, program, watched
from table import Row
from timing import Command, slowdown

IN_A_BLOCK = """
import memslope, runpy, sys
del sys.argv[0]
with memslope.watch() as run:
    runpy.run_path(sys.argv[0], run_name="__main__")
run.trend
"""
TESTS = """
import pytest, torch

@pytest.mark.parametrize("width", range(1, 1 + {}))
def test_step(width):
    torch.nn.Linear(width, width)(torch.ones(width)).sum().backward()
"""


def provide_package() -> None:
    """Lays the package out as a wheel does, around this build."""
    package = Path("site/memslope").resolve()
    package.mkdir(parents=True)
    for part in (
        *(ROOT / "python/memslope").iterdir(),
        BUILD / "bin",
        BUILD / "lib",
        BUILD / "share",
    ):
        (package / part.name).symlink_to(part)
    os.environ["PYTHONPATH"] = str(package.parent)


def attached(command: Command) -> Command:
    """The command fails unless memslope got in, without which it does not count the heap."""
    script = '"$@" & "$0" watch --details --pid $! >report; wait $! && grep -q "^ *heap " report'
    return ["bash", "-c", script, MEMSLOPE, *command]


def cost(what: str, alone: Command, other: Command, turn: float | None = None) -> Row:
    own = slowdown(alone, other, 5, turn)
    return Row(f"{what}, {own.alone:.1f} s", str(own))


def rows() -> Iterator[Row]:
    provide_package()
    loop = [str(BUILD / "tests/training_loop"), "steps=12000"]
    yield cost("`watch` on a C++ loop of tiny tensors", loop, watched(loop), 0.1)
    for name in ("train_cnn", "much_output"):
        command = program(name)
        yield cost(f"`--step` on `{name}`", command, watched(command, "--step", r"step \d+"), 0.1)
    for name in ("train_tiny", "large_heap"):
        command = program(name)
        yield cost(f"`--pid` on `{name}`", command, attached(command))
        in_a_block = [sys.executable, "-c", IN_A_BLOCK, *command[1:]]
        yield cost(f"`with memslope.watch()` around `{name}`", command, in_a_block)
    for count in (1, 200):
        Path("test_steps.py").write_text(TESTS.format(count))
        tests = [sys.executable, "-m", "pytest", "-p", "memslope._pytest_plugin", "test_steps.py"]
        what = f"`pytest --memslope`, which runs each test 100 times, on {count}"
        yield cost(what, tests, [*tests, "--memslope"])
    del os.environ["PYTHONPATH"]
