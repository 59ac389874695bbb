"""Prints three lines on this Python's torch: its folder, its sibling libraries, and its GPUs."""

from __future__ import annotations

import sys
from pathlib import Path

import torch


def sibling_libraries() -> list[str]:
    """What importing torch loaded from NVIDIA's packages. Its own search path can miss them."""
    packages = tuple(f"{Path(folder, 'nvidia').resolve()}/" for folder in sys.path)
    mappings = Path("/proc/self/maps").read_text().splitlines()
    files = {mapping.split(maxsplit=5)[-1] for mapping in mappings}
    return sorted(file for file in files if file.startswith(packages))


print(Path(torch.__file__).parent)
print(";".join(sibling_libraries()))
print(torch.cuda.device_count())
