"""The table of docs/speed.md. Its rows come in parts, each of which can be measured by itself."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/speed.md"
HEADER = "| What | Measured | Beside it | Target |\n|---|---|---|---|\n"


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    beside: str = ""
    target: str = ""
    is_met: bool = True

    def __str__(self) -> str:
        target = self.target if self.is_met else f"{self.target}: **missed**"
        return f"| {self.what} | {self.measured} | {self.beside} | {target} |\n"


def published_parts() -> dict[str, str]:
    """Returns the text of each part as it stands in the page, by name."""
    parts = re.finditer(r"^\| \*\*(\w+)\*\*.*\n(\| [^*].*\n)*", PAGE.read_text(), re.MULTILINE)
    return {part[1]: part[0] for part in parts}


def part_text(name: str, title: str, rows: list[Row]) -> str:
    return f"| **{name}**: {title} | | | |\n" + "".join(map(str, rows))


def shown(row: Row) -> Row:
    print(row, end="", file=sys.stderr, flush=True)
    return row
