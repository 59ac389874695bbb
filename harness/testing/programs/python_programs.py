"""Usage: python_programs.py PROGRAM steps|time [STEPS]. Users' scripts, for `watch` to diagnose."""

import ctypes
import itertools
import random
import sys
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, RandomSampler, TensorDataset

model = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 1))
optimizer = torch.optim.Adam(model.parameters())


def steps(count: int) -> Iterator[int]:
    """Marks `count` steps, or runs unmarked for some seconds."""
    if sys.argv[2] == "time":
        end = time.monotonic() + 8
        yield from itertools.takewhile(lambda _: time.monotonic() < end, itertools.count())
        return
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count):
        yield step
        mark()


def train(inputs: Tensor) -> Tensor:
    loss: Tensor = model(inputs).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss


class Strings(Dataset[int]):
    def __init__(self) -> None:
        self.names = [f"image_{index:012}.jpg" for index in range(1_500_000)]

    def __getitem__(self, index: int) -> int:
        return len(self.names[random.randrange(len(self.names))])


def healthy() -> None:
    for _ in steps(int(sys.argv[3]) if len(sys.argv) > 3 else 2000):
        train(torch.randn(32, 64))


def kept_batches() -> None:
    batches = []
    for _ in steps(int(sys.argv[3])):
        batches.append(torch.randn(32, 64))
        train(batches[-1])


def lost_blocks() -> None:
    libc = ctypes.CDLL(None)
    for _ in steps(int(sys.argv[3])):
        libc.strdup(b"x" * 8192)
        train(torch.randn(32, 64))


def timed_steps() -> None:
    """Keeps its batches beside 2 GiB of other tensors, and notes its longest step."""
    batches = [torch.ones(16384) for _ in range(32768)]
    train(torch.randn(32, 64))  # the first one loads modules
    moments = []
    for _ in steps(int(sys.argv[3])):
        moments.append(time.perf_counter())
        batches.append(torch.randn(32, 64))
        train(batches[-1])
    longest = max(later - earlier for earlier, later in itertools.pairwise(moments))
    Path("longest_step").write_text(str(longest))


def beside_many_objects() -> None:
    """Keeps its batches beside 15 million objects that do not change, and notes when it ends."""
    table = [{"id": index, "name": str(index)} for index in range(5_000_000)]
    batches = []
    for _ in steps(int(sys.argv[3])):
        batches.append(torch.randn(32, 64))
        train(batches[-1])
    Path("ended").write_text(f"{time.time()} {len(table)}")


def healthy_with_workers() -> None:
    data = TensorDataset(torch.randn(3200, 64))
    loader = DataLoader(data, 32, shuffle=True, num_workers=2, multiprocessing_context="fork")
    batches = (batch for _ in itertools.count() for (batch,) in loader)
    for _ in steps(1200):
        train(next(batches))


def kept_graphs() -> None:
    losses = []
    for _ in steps(300):
        losses.append(model(torch.randn(32, 64)).mean())


def carried_state() -> None:
    """Its time passes inside a call, whose arguments lead to the same graph as the state."""
    counter = steps(200)

    def wait(*_: object) -> None:
        next(counter, None)
        time.sleep(0.01)

    layer, state = nn.Linear(64, 64), torch.zeros(128, 64)
    layer.register_forward_pre_hook(wait)
    for _ in range(201):
        state = layer(state + 1).tanh()


def kept_scalars() -> None:
    clip, scalars = torch.ones(512, 1024), deque[Tensor]()
    for step in steps(150):
        # A hole is pinned only if glibc's thread cache has room for what alignment trims off it.
        # Lists of 4 to 10 parts make room at each of those sizes, however the heap happens to lie.
        frames = torch.cat(clip.tensor_split(4 + step % 4 * 2))
        scalars.append(torch.as_tensor(1.0))
        del frames


def kept_floats() -> None:
    floats: list[float] = []
    for _ in steps(300):
        floats.extend(random.random() for _ in range(5000))


def persistent_workers() -> None:
    loader = DataLoader(
        Strings(),
        32,
        sampler=RandomSampler(range(1600)),
        num_workers=2,
        persistent_workers=True,
        multiprocessing_context="fork",
    )
    batches = (batch for _ in itertools.count() for batch in loader)
    for _ in steps(300):
        next(batches)


globals()[sys.argv[1]]()
