"""What `watch` costs beside heaptrack, memray and Scalene, with every run straight through."""

import subprocess
import sys
from collections.abc import Iterator

from project import program, program_names, watched
from table import Row
from timing import Command, Slowdown, Time, run, slowdown_in


def under_peers(command: Command) -> dict[str, Command]:
    """Each only records, and makes no report. memray and Scalene take only Python programs."""
    peers = {"heaptrack": ["heaptrack", "--raw", "--output", "heaptrack", *command]}
    if command[0] == sys.executable:
        peers["memray"] = [sys.executable, "-m", "memray", "run", "-fo", "memray.bin", *command[1:]]
        peers["Scalene"] = [sys.executable, "-m", "scalene", "run", command[1], "---", *command[2:]]
    return {name: ["timeout", "-k", "5", "120", *under] for name, under in peers.items()}


def straight_through(command: Command, others: dict[str, Command]) -> dict[str, Slowdown]:
    """One that fails is left out."""
    pairs: dict[str, list[list[Time]]] = {name: [] for name in others}
    for _ in range(3):
        alone = run(command)
        for name in list(pairs):
            try:
                pairs[name].append([alone, run(others[name])])
            except subprocess.CalledProcessError:
                del pairs[name]
    return {name: slowdown_in(some) for name, some in pairs.items()}


def against_a_fifth(straight: dict[str, Slowdown]) -> str:
    peers = [each.wall for name, each in straight.items() if name not in ("memslope", "itself")]
    if not peers:
        return "no peer"
    excess = straight["memslope"].wall - 1 - (min(peers) - 1) / 5
    if abs(excess) <= max(abs(ratio - 1) for ratio in straight["itself"].ratios):
        return "within the noise"
    return "more" if excess > 0 else "less"


def rows() -> Iterator[Row]:
    outcomes = {}
    for name in program_names():
        command = program(name)
        run(command)  # which fetches its model, and fills the page cache
        peers = under_peers(command)
        straight = straight_through(
            command, {"itself": command, "memslope": watched(command), **peers}
        )
        outcomes[name] = against_a_fifth(straight)
        beside = ", ".join(
            f"{peer} {straight[peer].wall:.2f}×" if peer in straight else f"{peer} failed"
            for peer in peers
        )
        yield Row(
            f"`{name}`",
            f"{straight['memslope'].wall:.2f}×: {outcomes[name]}",
            f"{beside}; itself {straight['itself'].spread}",
            "not more",
            outcomes[name] != "more",
        )
