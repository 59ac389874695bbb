"""Merge adapter weights layer by layer and upload each shard from a background thread.
https://github.com/InternLM/xtuner/pull/1229"""

import hashlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import torch

FIXED = "fixed" in sys.argv[1:]
STEPS = 600
LINK_SECONDS = 0.0135


class Exporter:
    def __init__(self):
        self.pool = ThreadPoolExecutor(max_workers=1)
        self.digest = hashlib.sha1()
        self.last_job = None

    def upload(self, shard):
        self.digest.update(shard.numpy())
        time.sleep(LINK_SECONDS)  # stands in for slow remote storage

    def save(self, shard):
        if FIXED and self.last_job is not None:
            self.last_job.result()
        self.last_job = self.pool.submit(self.upload, shard)


def merge(base, up, down):
    return torch.addmm(base, up, down, alpha=0.1)


def main():
    exporter = Exporter()
    base = torch.randn(256, 256)
    for step in range(STEPS):
        started = time.monotonic()
        up, down = torch.randn(256, 16), torch.randn(16, 256)
        shard = merge(base, up, down)
        time.sleep(max(0, 0.0105 - (time.monotonic() - started)))  # the next layer arrives
        exporter.save(shard)
        print(f"step {step}", flush=True)
    exporter.pool.shutdown()


if __name__ == "__main__":
    main()
