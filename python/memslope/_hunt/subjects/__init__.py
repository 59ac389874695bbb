"""Each family's file has `subjects(device, is_wanted)`.

A subject's source defines `inputs()`, which makes new tensors, and `subject(*tensors)`.
"""

from collections.abc import Callable
from dataclasses import dataclass

IsWanted = Callable[[str], bool]


@dataclass
class Subject:
    name: str
    kind: str  # operator, module, optimizer, example, error, or sample for one that is not the main
    source: str = ""
    error: str = ""  # why it has no source
    registers: bool = False  # an operator or a class, and so asks PyTorch to keep it
