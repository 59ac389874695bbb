"""What the benchmarks run. MEMSLOPE_BUILD names the build folder."""

import os
import sys
from pathlib import Path

from timing import Command

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["MEMSLOPE_BUILD"])
MEMSLOPE = str(BUILD / "bin/memslope")
PROGRAMS = Path(__file__).resolve().with_name("programs")


def program_names() -> list[str]:
    return sorted(file.stem for file in PROGRAMS.glob("*.*"))


def program(name: str, scale: int = 1) -> Command:
    (file,) = PROGRAMS.glob(f"{name}.*")
    return ["bash" if file.suffix == ".sh" else sys.executable, str(file), str(scale)]


def watched(command: Command, *options: str) -> Command:
    return [MEMSLOPE, "watch", "--pass-status", *options, "--", *command]
