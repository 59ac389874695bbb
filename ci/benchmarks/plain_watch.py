"""What `watch` costs on programs that were written without a look at it."""

from collections.abc import Iterator
from statistics import median

from project import program, program_names, watched
from table import Row
from timing import TURN, run, slowdown

TRAINING_OR_SERVING = {
    "finetune",
    "generate",
    "image_pipeline",
    "service",
    "train_cnn",
    "train_tiny",
}


def rows() -> Iterator[Row]:
    ratios = []
    for name in program_names():
        command = program(name)
        run(command)  # which fetches its model, and fills the page cache
        own = slowdown(command, watched(command), 5, TURN)
        control = slowdown(command, command, 3, TURN)
        ratios.append(own.wall)
        most = 1.05 if name in TRAINING_OR_SERVING else 1.3
        what = f"`{name}`, {own.alone:.1f} s"
        yield Row(what, str(own), f"itself {control.spread}", f"{most}×", own.wall <= most)
    yield Row("The median of these", f"{median(ratios):.3f}×", "", "1.03×", median(ratios) <= 1.03)
