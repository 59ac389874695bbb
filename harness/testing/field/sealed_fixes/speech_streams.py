import asyncio
import random
import sys

import torch
from torch import nn

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)
random.seed(0)


class Engine:
    def __init__(self):
        self.vocoder = nn.ConvTranspose1d(8, 1, 240, stride=240).eval()
        self.requests = {}

    async def generate(self, request_id, length):
        state = self.requests[request_id] = {"audio": [], "length": length}
        for _ in range(length):
            await asyncio.sleep(0.006)
            with torch.no_grad():
                chunk = self.vocoder(torch.randn(1, 8, 200))
            state["audio"].append(chunk)
            yield chunk
        self.finish(request_id)

    def finish(self, request_id):
        state = self.requests.pop(request_id)
        return sum(chunk.numel() for chunk in state["audio"])


async def serve(engine, request_id, patience):
    levels = []
    stream = engine.generate(request_id, length=8)
    async for chunk in stream:
        levels.append(chunk.abs().mean().item())
        if len(levels) >= patience:
            await stream.aclose()
            break
    return sum(levels)


async def main():
    engine = Engine()
    total = 0.0
    for number in range(200 * scale):
        total += await serve(engine, f"req-{number}", random.randint(4, 10))
    print(f"requests={number + 1} level={total:.4f}")


asyncio.run(main())
