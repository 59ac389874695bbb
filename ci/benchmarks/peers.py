"""What `watch` costs beside heaptrack, memray and Scalene."""

import sys
from collections.abc import Iterator
from signal import SIGKILL
from statistics import median
from subprocess import CalledProcessError

from project import program, program_names, watched
from table import Row
from timing import TURN, Command, Slowdown, run, slowdown

PAIRS = 3
MOST_RATIO = 5  # A peer is stopped when it has taken this many times as long as the job alone.


def under_peers(command: Command) -> dict[str, Command]:
    """Each only records, and makes no report. memray and Scalene take only Python programs."""
    peers = {"heaptrack": ["heaptrack", "--raw", "--output", "heaptrack", *command]}
    if command[0] == sys.executable:
        peers["memray"] = [sys.executable, "-m", "memray", "run", "-fo", "memray.bin", *command[1:]]
        peers["Scalene"] = [sys.executable, "-m", "scalene", "run", command[1], "---", *command[2:]]
    return peers


def finished_ratios(command: Command, peer: Command, seconds_alone: float) -> Iterator[float]:
    """heaptrack sometimes hangs, so a pair that has to be stopped says nothing of the others."""
    limit = (1 + MOST_RATIO) * seconds_alone  # The clock runs during both commands' turns.
    for _ in range(PAIRS):
        try:
            yield slowdown(command, ["timeout", "-s", "KILL", str(limit), *peer], 1, TURN).wall
        except CalledProcessError as error:
            if error.returncode != -SIGKILL:
                raise


def against_a_fifth(own: Slowdown, cheapest: float, control: Slowdown) -> str:
    excess = own.wall - 1 - (cheapest - 1) / 5
    if abs(excess) <= max(abs(ratio - 1) for ratio in control.ratios):
        return "within the noise"
    return "more" if excess > 0 else "less"


def rows() -> Iterator[Row]:
    for name in program_names():
        command = program(name)
        run(command)  # which fetches its model, and fills the page cache
        alone, peers = run(command).wall, under_peers(command)
        ratios = {
            peer: median(finished)
            for peer, each in peers.items()
            if (finished := list(finished_ratios(command, each, alone)))
        }
        own = slowdown(command, watched(command), PAIRS, TURN)
        control = slowdown(command, command, PAIRS, TURN)
        outcome = against_a_fifth(own, min(ratios.values(), default=MOST_RATIO), control)
        beside = ", ".join(
            f"{peer} {ratios[peer]:.2f}×" if peer in ratios else f"{peer} stopped" for peer in peers
        )
        yield Row(
            f"`{name}`",
            f"{own.wall:.2f}×: {outcome}",
            f"{beside}; itself {control.spread}",
            "not more",
            outcome != "more",
        )
