"""What a fresh clone takes, with the environment there already and an empty compiler cache."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from project import ROOT
from table import Row
from timing import Command, Time, run


def in_clone(name: str, *command: str) -> Time:
    clone = Path(name).resolve()
    if not clone.exists():
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    inside: Command = ["env", f"--chdir={clone}", f"CCACHE_DIR={clone}.cache", *command]
    return run(inside)


def rows() -> Iterator[Row]:
    first = in_clone("first", "./memslope", "run", "loss_accumulation")
    yield Row("`./memslope run loss_accumulation`", str(first), "", "75 s", first.wall <= 75)
    second = in_clone("first", "./memslope", "run", "rnn_hidden_state")
    yield Row("Then `./memslope run rnn_hidden_state`", str(second))
    yield Row(
        "`./memslope watch -- true`",
        str(in_clone("watch", "./memslope", "watch", "--pass-status", "--", "true")),
    )
    whole = in_clone("whole", "ci/build")
    what = "`ci/build`, which builds every case and test"
    yield Row(what, str(whole), "", "CPU 339 s", whole.cpu <= 339)
