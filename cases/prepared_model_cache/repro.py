"""prepare_fx leaves every model in a cache."""

import ctypes
import gc
import sys
from collections.abc import Iterator

import torch
from torch import nn
from torch.ao.quantization import get_default_qconfig_mapping
from torch.ao.quantization.fx.utils import assert_and_get_unique_device
from torch.ao.quantization.quantize_fx import prepare_fx


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "60"} | dict(word.split("=", 1) for word in sys.argv[1:])


def work() -> None:
    model = nn.Sequential(nn.Linear(128, 128), nn.ReLU()).eval()
    prepare_fx(model, get_default_qconfig_mapping("fbgemm"), (torch.ones(1, 128),))
    if run["variant"] == "cache_clear" and hasattr(assert_and_get_unique_device, "cache_clear"):
        assert_and_get_unique_device.cache_clear()


work()  # the first call loads modules
gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    work()
    gc.collect()
