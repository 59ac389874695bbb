"""Usage: gpu_shortages.py NAME SCALE. Each runs out of a GPU of 1 GiB for its own reason."""

import ctypes
import sys
import time

import torch


def mebibytes(count):
    time.sleep(0.01)
    return torch.empty(count << 20, dtype=torch.uint8, device="cuda")


def pinned_holes():
    mebibytes(400)
    return [mebibytes(size) for size in (30, 370)][0]


def activations(batch):
    layers = [torch.nn.Sequential(torch.nn.Linear(2048, 2048), torch.nn.GELU()) for _ in range(6)]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    for size in [16] * 150 + [batch]:
        hidden = torch.randn(size, 2048, device="cuda")
        for layer in model:
            hidden = layer(hidden)
        hidden.sum().backward()
        optimizer.step()
        time.sleep(0.01)


def tensors():
    activations(12288)


def caught():
    try:
        activations(12288)
    except torch.OutOfMemoryError:
        pass
    activations(16)


def fragmentation():
    kept = [pinned_holes(), mebibytes(500)]
    del kept[1]
    kept += [mebibytes(380), mebibytes(30)]
    del kept[1]
    mebibytes(700)


def other_streams():
    with torch.cuda.stream(torch.cuda.Stream()):
        mebibytes(800)
        kept = mebibytes(30)
    mebibytes(300).copy_(kept[0])


def graph_pools():
    graphs = [torch.cuda.CUDAGraph() for _ in range(4)]
    for number, graph in enumerate(graphs):
        with torch.cuda.graph(graph):
            mebibytes(200 + 2 * number)
    mebibytes(300)


def outside():
    torch.cuda.init()
    block = ctypes.c_void_p()
    ctypes.CDLL(None).cudaMalloc(ctypes.byref(block), ctypes.c_size_t(800 << 20))
    mebibytes(300)


def fraction():
    torch.cuda.set_per_process_memory_fraction(0.25)
    mebibytes(300)


def leak():
    kept = []
    while True:
        kept.append(mebibytes(4))


globals()[sys.argv[1]]()
