"""The field set: programs whose truth is known, and where their captures lie."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

TESTING = Path(__file__).resolve().parents[2] / "harness/testing"
MACHINES = ("quiet", "busy", "long")


@dataclass(frozen=True)
class Program:
    """One table of a group's truth.toml."""

    group: str
    name: str
    command: str  # a scale, by which it multiplies its work, is appended
    leaks: bool
    explain: bool
    long_scale: int | None  # that makes it run for ten minutes or more
    max_memory: str | None  # that it dies at
    device_mib: int | None  # the size of the stand-in's GPU, which it runs out of
    lines: tuple[int, ...]  # that allocate its growth or its peak

    @property
    def runs_out(self) -> bool:
        return bool(self.max_memory or self.device_mib)

    @property
    def folder(self) -> Path:
        return TESTING / "field" / self.group

    def capture(self, machine: str) -> Path:
        return TESTING / "captures" / self.group / f"{self.name}.{machine}.json.zst"


def programs() -> list[Program]:
    return [
        Program(
            file.parent.name,
            name,
            truth["command"],
            truth["leaks"],
            truth.get("explain", False),
            truth.get("long_scale"),
            truth.get("max_memory"),
            truth.get("device_mib"),
            tuple(truth.get("lines", ())),
        )
        for file in sorted(TESTING.glob("field/*/truth.toml"))
        for name, truth in import_module("tomllib").loads(file.read_text()).items()
    ]
