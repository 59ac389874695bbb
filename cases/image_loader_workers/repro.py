"""Host memory grows with loader workers."""

import ctypes
import multiprocessing
import random
import sys
import tempfile
from collections.abc import Iterator

import torch
from PIL import Image
from torch import Tensor, nn
from torch.multiprocessing.reductions import shared_cache
from torch.utils.data import DataLoader, Dataset, SubsetRandomSampler

AS_WRITTEN = "as_written" in sys.argv  # without the change that is marked below


def pss(pid: int | str | None) -> float:
    with open(f"/proc/{pid}/smaps_rollup") as rollup:
        return sum(int(line.split()[1]) for line in rollup if line.startswith("Pss:")) / 1024


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


class Triplets(Dataset[Tensor]):
    def __init__(self, folder: str) -> None:
        for index in range(64):
            size = random.randrange(24, 48), random.randrange(24, 48)
            Image.effect_noise(size, 64).convert("RGB").save(f"{folder}/{index}.jpg")
        # Lists of strings: reading one writes its reference count. The remedy is one flat array.
        self.names = [f"{folder}/{index % 64}.jpg" for index in range(200_000)]
        draw = random.randrange
        self.lines = [f"{draw(200_000)} {draw(200_000)} {draw(200_000)}" for _ in range(400_000)]

    def __getitem__(self, index: int) -> Tensor:
        paths = [self.names[int(name)] for name in self.lines[index].split()]
        pixels = b"".join(Image.open(path).resize((16, 16)).tobytes() for path in paths)
        images = torch.frombuffer(bytearray(pixels), dtype=torch.uint8).view(3, 16, 16, 3)
        return images.permute(0, 3, 1, 2) / 127.5 - 1


model = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.ReLU(), nn.Conv2d(8, 16, 3, 2, 1), nn.ReLU())
model += nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

with tempfile.TemporaryDirectory() as folder:
    sampler = SubsetRandomSampler(random.sample(range(400_000), 720))
    # With persistent_workers=True and fresh samples, memory also rises across epochs.
    loader = DataLoader(
        Triplets(folder), 24, sampler=sampler, num_workers=4, multiprocessing_context="fork"
    )
    batches = (batch for _ in range(4) for batch in loader)
    for _ in steps(120):
        total = pss("self") + sum(pss(child.pid) for child in multiprocessing.active_children())
        print(f"PSS of all processes {total:.1f} MiB", flush=True)
        anchor, far, close = model(next(batches).flatten(0, 1)).view(24, 3, -1).unbind(1)
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.triplet_margin_loss(anchor, close, far))
        optimizer.step()
        # torch keeps a small note of up to 128 past batches, which this run is too short to reach.
        if not AS_WRITTEN:
            shared_cache.free_dead_references()
