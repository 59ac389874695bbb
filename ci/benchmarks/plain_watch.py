"""What `watch` costs on programs that were written without a look at it, beside its peers."""

import subprocess
import sys
from collections.abc import Iterator
from math import inf
from statistics import median

from project import PROGRAMS, program, watched
from table import Row
from timing import Command, Slowdown, Time, run, slowdown, slowdown_in

TURN = 0.1
TRAINING_OR_SERVING = {
    "finetune",
    "generate",
    "image_pipeline",
    "service",
    "train_cnn",
    "train_tiny",
}


def under_peers(command: Command) -> dict[str, Command]:
    """Each only records, and makes no report. memray and Scalene take only Python programs."""
    peers = {"heaptrack": ["heaptrack", "--raw", "--output", "heaptrack", *command]}
    if command[0] == sys.executable:
        peers["memray"] = [sys.executable, "-m", "memray", "run", "-fo", "memray.bin", *command[1:]]
        peers["Scalene"] = [sys.executable, "-m", "scalene", "run", command[1], "---", *command[2:]]
    return peers


def peers_on(command: Command) -> dict[str, Slowdown | None]:
    """A peer that fails, or takes over five minutes, has no figure."""
    peers = under_peers(command)
    pairs: dict[str, list[list[Time]]] = {name: [] for name in peers}
    for _ in range(3):
        alone = run(command)
        for name, under in list(peers.items()):
            try:
                pairs[name].append([alone, run(["timeout", "-k", "5", "300", *under])])
            except subprocess.CalledProcessError:
                del peers[name]
    return {name: slowdown_in(pairs[name]) if name in peers else None for name in pairs}


def rows() -> Iterator[Row]:
    ratios, shares = {}, {}
    for name in sorted(file.stem for file in PROGRAMS.glob("*.*")):
        command = program(name)
        run(command)  # which fetches its model, and fills the page cache
        own = slowdown(command, watched(command), 5, TURN)
        control = slowdown(command, command, 3, TURN)
        peers = peers_on(command)
        ratios[name] = own.wall
        noise = max(abs(ratio - 1) for ratio in control.ratios)
        allowed = (min((peer.wall for peer in peers.values() if peer), default=inf) - 1) / 5
        if abs(own.wall - 1 - allowed) > noise:
            shares[name] = own.wall - 1 < allowed
        beside = [
            f"{peer} {f'{each.wall:.2f}×' if each else 'failed'}" for peer, each in peers.items()
        ]
        most = 1.05 if name in TRAINING_OR_SERVING else 1.3
        yield Row(
            f"`{name}`, {own.alone:.1f} s",
            str(own),
            f"{', '.join(beside)}; itself {control.spread}",
            f"{most}×",
            own.wall <= most,
        )
    middle = median(ratios.values())
    yield Row("The median of these", f"{middle:.3f}×", "", "1.03×", middle <= 1.03)
    above = [f"`{name}`" for name, is_met in shares.items() if not is_met]
    yield Row(
        "Added time, against a fifth of the cheapest peer's",
        f"less on {len(shares) - len(above)}, more on {len(above)}, "
        f"within the noise on {len(ratios) - len(shares)}",
        f"more on {', '.join(above)}" if above else "",
        "more on none",
        not above,
    )
