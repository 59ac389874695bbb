"""record_stream defers every free until a capture ends. Needs a GPU."""

import ctypes
import sys
from collections.abc import Iterator

import torch


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "24"} | dict(word.split("=", 1) for word in sys.argv[1:])
side = torch.cuda.Stream()
for _ in steps(int(run["steps"])):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        main = torch.cuda.current_stream()
        for _ in range(16):
            tensor = torch.ones(32 << 20, dtype=torch.uint8, device="cuda")
            side.wait_stream(main)
            with torch.cuda.stream(side):
                tensor.add_(1)
            if run["variant"] == "reported":
                tensor.record_stream(side)
            main.wait_stream(side)
            del tensor
