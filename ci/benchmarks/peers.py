"""What `watch` costs beside heaptrack, memray and Scalene, with every run straight through."""

import sys
from collections.abc import Iterator
from signal import SIGKILL

from project import program, program_names, watched
from table import Row
from timing import Command, Slowdown, Time, run, slowdown_in

MOST_RATIO = 5  # A peer is stopped when it has taken this many times as long as the job alone.


def under_peers(command: Command) -> dict[str, Command]:
    """Each only records, and makes no report. memray and Scalene take only Python programs."""
    peers = {"heaptrack": ["heaptrack", "--raw", "--output", "heaptrack", *command]}
    if command[0] == sys.executable:
        peers["memray"] = [sys.executable, "-m", "memray", "run", "-fo", "memray.bin", *command[1:]]
        peers["Scalene"] = [sys.executable, "-m", "scalene", "run", command[1], "---", *command[2:]]
    return peers


def straight_through(command: Command, others: dict[str, Command]) -> dict[str, Slowdown]:
    """One that had to be stopped is not run again."""
    pairs: dict[str, list[list[Time]]] = {name: [] for name in others}
    stopped = set()
    for _ in range(3):
        alone = run(command)
        limit = MOST_RATIO * alone.wall
        for name in (name for name in others if name not in stopped):
            taken = run(["timeout", "-s", "KILL", str(limit), *others[name]], (0, -SIGKILL))
            pairs[name].append([alone, taken])
            if taken.wall >= limit:
                stopped.add(name)
    return {name: slowdown_in(some) for name, some in pairs.items()}


def ratio_text(peer: Slowdown) -> str:
    return f"{peer.wall:.2f}×" if peer.wall < MOST_RATIO else f"over {MOST_RATIO}×"


def against_a_fifth(straight: dict[str, Slowdown]) -> str:
    peers = [each.wall for name, each in straight.items() if name not in ("memslope", "itself")]
    excess = straight["memslope"].wall - 1 - (min(peers) - 1) / 5
    if abs(excess) <= max(abs(ratio - 1) for ratio in straight["itself"].ratios):
        return "within the noise"
    return "more" if excess > 0 else "less"


def rows() -> Iterator[Row]:
    for name in program_names():
        command = program(name)
        run(command)  # which fetches its model, and fills the page cache
        peers = under_peers(command)
        straight = straight_through(
            command, {"itself": command, "memslope": watched(command), **peers}
        )
        outcome = against_a_fifth(straight)
        beside = ", ".join(f"{peer} {ratio_text(straight[peer])}" for peer in peers)
        yield Row(
            f"`{name}`",
            f"{straight['memslope'].wall:.2f}×: {outcome}",
            f"{beside}; itself {straight['itself'].spread}",
            "not more",
            outcome != "more",
        )
